/* SPDX-License-Identifier: GPL-2.0 */
/* Gives each backend of a picture its colour, and charts the loads. */
#ifndef RINGCTL_LEGEND_H
#define RINGCTL_LEGEND_H

#include "ring/movement.h"

/* Backends that are named get a strong colour; any others share the pale ones. */
#define STRONG_COLOURS	10
#define COLOURS		(2 * STRONG_COLOURS)

enum side {
	BEFORE,
	AFTER,
	SIDES
};

struct entry {
	const struct backend *backend[SIDES];
	double share[SIDES];
	double ideal;		/* after */
	bool changed;
	int colour;
};

struct legend {
	struct entry *entries;	/* by address */
	size_t count;
	size_t named;
	u16 port;		/* of the service, before the change */
	bool compares;		/* or else there is only an after */
};

extern const char *const palette[COLOURS];

void legend_make(struct legend *legend, const struct change *change,
		 const struct mapping mapping[SIDES]);
int legend_colour(const struct legend *legend, const struct backend *backend);
int legend_height(const struct legend *legend);
void legend_draw(FILE *out, const struct legend *legend, int top);

#endif
