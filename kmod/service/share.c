// SPDX-License-Identifier: GPL-2.0
/* How much of the hash space one backend would own. Only its own vnodes are visited. */
#include <linux/slab.h>

#include "service/backend.h"
#include "service/derive.h"
#include "service/share.h"

#define HASH_SPACE	BIT_ULL(32)

struct contest {
	const struct ringlb_lineup *lineup;
	const struct ringlb_backend *self;	/* its running vnodes do not count; may be NULL */
	const char *identity;
};

/* The arc that ends at its vnode at @position, if that is shorter than @most. */
static u64 arc_to(const struct contest *contest, u32 position, u64 most)
{
	const struct ringlb_member *members = contest->lineup->members, *rival;
	const struct ringlb_ring *ring = contest->lineup->ring;
	u32 i = ringlb_ring_rank(ring, position);
	u64 end = position;

	while (i < ring->count && ring->position[i] == position &&
	       strcmp(members[ring->owner[i]].identity, contest->identity) < 0)
		i++;
	while (ring->count) {
		end += i ? 0 : HASH_SPACE;
		i = ringlb_ring_prev(ring, i);
		if (end - ring->position[i] >= most)
			break;
		rival = &members[ring->owner[i]];
		if (rival->usable && rival->backend != contest->self)
			return end - ring->position[i];
		cond_resched();
	}
	return most;
}

/*
 * The points that @member would own among the other backends that take new flows.
 * It need not be in @lineup, and replaces one at its address. Fails with -ENOMEM.
 */
s64 ringlb_share(const struct ringlb_lineup *lineup, const struct ringlb_member *member)
{
	const struct contest contest = {
		lineup, ringlb_backend_find(lineup->service, &member->addr, member->port),
		member->identity,
	};
	struct ringlb_ring *own = ringlb_ring_of(&member->claim, 1, member->claim.vnodes);
	u64 points = 0;
	u32 i;

	if (!own)
		return -ENOMEM;
	for (i = 0; i < own->count; i++) {
		u64 end = own->position[i] + (i ? 0 : HASH_SPACE);

		points += arc_to(&contest, own->position[i],
				 end - own->position[ringlb_ring_prev(own, i)]);
		cond_resched();
	}
	kvfree(own);
	return points;
}
