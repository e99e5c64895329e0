/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration file leaves out of a drain: its deadline, and whether a deletion follows. */
#ifndef RINGLB_DRAINS_H
#define RINGLB_DRAINS_H

#include "model/config.h"

/* @now is in ms, on a clock that both calls share, so the time between them counts. */
void drains_write(FILE *out, const struct config *config, u64 now);
/* Puts them into @config, which must have the services and backends that were written. */
int drains_read(FILE *in, struct config *config, u64 now, struct error *err);

#endif
