// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "flow/ranking.h"

#define MIN_SETS	64U
#define MAX_SETS	8192U	/* 1.75 MiB */

/* For about this many flows. Free it with kvfree(). */
struct ringlb_ranking *ringlb_ranking_new(u32 flows)
{
	u32 sets = roundup_pow_of_two(clamp(flows, MIN_SETS, MAX_SETS));
	struct ringlb_ranking *ranking;

	ranking = kvzalloc(struct_size(ranking, slots, sets * RINGLB_RANKING_WAYS), GFP_KERNEL);
	if (ranking) {
		ranking->sets = sets;
		ranking->seed = get_random_u32();
	}
	return ranking;
}

/* Counts one flow. */
void ringlb_ranking_add(struct ringlb_ranking *ranking, const __be32 *client, unsigned int words)
{
	u32 set = jhash2((__force const u32 *)client, words, ranking->seed) & (ranking->sets - 1);
	struct ringlb_client *first = &ranking->slots[set * RINGLB_RANKING_WAYS];
	struct ringlb_client *slot, *spare = NULL;

	for (slot = first; slot < first + RINGLB_RANKING_WAYS; slot++) {
		if (slot->addr.words == words &&
		    ringlb_words_equal(slot->addr.word, client, words)) {
			slot->flows++;
			slot->credit++;
			return;
		}
		if (!slot->credit && (!spare || slot->flows < spare->flows))
			spare = slot;
	}
	if (spare) {
		*spare = (struct ringlb_client){ .addr.words = words, .flows = 1, .credit = 1 };
		ringlb_words_copy(spare->addr.word, client, words);
		return;
	}
	ranking->crowded = true;
	for (slot = first; slot < first + RINGLB_RANKING_WAYS; slot++)
		slot->credit--;
}

/* Ties go by address, so that a list that is shown again and again keeps still. */
static bool outranks(const struct ringlb_client *a, const struct ringlb_client *b)
{
	return a->flows != b->flows ? a->flows > b->flows : ringlb_addr_cmp(&a->addr, &b->addr) < 0;
}

/* Ends the counting: up to @most clients go to the first slots, in order. Returns how many. */
u32 ringlb_ranking_sort(struct ringlb_ranking *ranking, u32 most)
{
	struct ringlb_client *slots = ranking->slots;
	u32 i, at, count = 0;

	for (i = 0; i < ranking->sets * RINGLB_RANKING_WAYS; i++) {
		struct ringlb_client client = slots[i];

		if (!client.flows)
			continue;
		for (at = count; at && outranks(&client, &slots[at - 1]); at--)
			slots[at] = slots[at - 1];
		slots[at] = client;
		count = min(count + 1, most);
	}
	return count;
}
