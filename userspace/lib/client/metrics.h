/* SPDX-License-Identifier: GPL-2.0 */
/* The Prometheus text format, for 'ringctl metrics' and for ringd. */
#ifndef RINGLB_METRICS_H
#define RINGLB_METRICS_H

#include "client/client.h"

/* Builds no ring, so it costs little more than reading the snapshot did. */
void metrics_write(FILE *out, const struct snapshot *snapshot);

#endif
