/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the clients that have the most flows, in one pass and bounded memory.
 *
 * A client hashes to one set of a few slots, and each set is a Misra-Gries summary:
 * a client that finds no room takes one credit from each slot, and a slot with none
 * left is free. So a client with more than a ninth of its set's flows has a slot at
 * the end, and it has been counted since it last got one.
 */
#ifndef _RINGLB_RANKING_H
#define _RINGLB_RANKING_H

#include "shared/addr.h"

#define RINGLB_RANKING_WAYS	8

struct ringlb_client {
	struct ringlb_addr addr;
	u32 flows;
	u32 credit;
};

struct ringlb_ranking {
	u32 sets;	/* a power of two */
	u32 seed;
	bool crowded;	/* some client found no room, so the counts may be too low */
	struct ringlb_client slots[];
};

struct ringlb_ranking *ringlb_ranking_new(u32 flows);
void ringlb_ranking_add(struct ringlb_ranking *ranking, const __be32 *client, unsigned int words);
u32 ringlb_ranking_sort(struct ringlb_ranking *ranking, u32 most);

#endif /* _RINGLB_RANKING_H */
