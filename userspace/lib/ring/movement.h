/* SPDX-License-Identifier: GPL-2.0 */
/* How much of the hash space a change gives to another backend. */
#ifndef RINGLB_MOVEMENT_H
#define RINGLB_MOVEMENT_H

#include "model/plan.h"
#include "ring/mapping.h"

struct transfer {
	const struct backend *from;
	const struct backend *to;
	double share;
};

struct movement {
	double moved;
	double between_unchanged;
	/* What moves flows between unchanged backends, such as "seed"; or NULL. */
	const char *cause;
	/* Flows get new points, so the figures are expectations, not arcs. */
	bool rehashed;
	/* Largest first. None for a service that gains its first backends, or loses all. */
	struct transfer *transfers;
	size_t count;
};

/* Points that have one owner before a change and one owner after it. */
struct overlap {
	u64 start;
	u64 end;
	struct arc before;
	struct arc after;
};

#define for_each_overlap(item, before, after) \
	for (struct overlap item = {}; overlap_next(before, after, &(item));)

bool overlap_next(const struct mapping *before, const struct mapping *after,
		  struct overlap *overlap);

/*
 * True if all that the change moves is what one backend gains or loses. Gives it as it is
 * and as it will be, with weight 0 where it takes no flows.
 */
bool movement_is_of_one(const struct change *change, struct backend *before, struct backend *after);

/* Lists up to @most transfers. Builds no ring where the answer is plain. */
void movement_measure(struct movement *movement, const struct change *change, size_t most);
void movement_free(struct movement *movement);

#endif
