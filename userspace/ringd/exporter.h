/* SPDX-License-Identifier: GPL-2.0 */
/* Serves /metrics, from a thread of its own so that a scrape delays no check. */
#ifndef RINGD_EXPORTER_H
#define RINGD_EXPORTER_H

#include "syntax/address.h"

int exporter_start(const struct endpoint *at, struct error *err);

#endif
