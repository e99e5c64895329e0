/* SPDX-License-Identifier: GPL-2.0 */
/* What a picture is of: each backend's colour and shares, and the part that shows those. */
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
	struct mapping mapping[SIDES];
	struct movement movement;
	struct entry *entries;	/* by address */
	size_t count;
	size_t named;
	size_t parties;		/* the first colours: those not named only for their load */
	u16 port;		/* of the service, before the change */
	bool compares;		/* or else there is only an after */
};

extern const char *const palette[COLOURS];

void legend_make(struct legend *legend, const struct change *change, bool compares);
void legend_free(struct legend *legend);
/* -1 for nobody. */
int legend_colour(const struct legend *legend, const struct backend *backend);
/* Of at most @length characters. */
struct text entry_label(const struct entry *entry, size_t length);
/* Returns the y below it. */
int legend_draw(FILE *out, const struct legend *legend, int top);

#endif
