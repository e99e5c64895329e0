/* SPDX-License-Identifier: GPL-2.0 */
/* Standard error, behind a buffer and a thread, so that a stalled reader stalls no check. */
#ifndef RINGD_SPOOL_H
#define RINGD_SPOOL_H

#include "util/base.h"

/* Until this is called, lines are written at once. */
int spool_start(struct error *err);
/* Never waits. A line that finds the buffer full is counted and lost. */
void spool_write(const char *line);

#endif
