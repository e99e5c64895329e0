/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a picture that shows what moves, as bands from those who give to those who take. */
#ifndef RINGCTL_MOVES_H
#define RINGCTL_MOVES_H

#include "output/legend.h"

/* Returns the y below it. */
int moves_draw(FILE *out, const struct legend *legend, int top);

#endif
