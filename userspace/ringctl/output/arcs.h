/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a picture that shows arcs: a small ring whole, or a stretch of a large one. */
#ifndef RINGCTL_ARCS_H
#define RINGCTL_ARCS_H

#include "output/legend.h"

/* Returns the y below it. */
int arcs_draw(FILE *out, const struct legend *legend, int top);

#endif
