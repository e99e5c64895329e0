// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "service/backend.h"
#include "service/derive.h"
#include "service/memory.h"

/* With less than this part of the ring usable, walks would grow long. */
#define SPARE_BELOW	8
/* A vnode that a merge adds or drops costs about as much as this many that are built afresh. */
#define EDIT_COST	6

static struct ringlb_ring *alloc_ring(u32 vnodes)
{
	size_t size = ringlb_ring_size(vnodes);

	if (!ringlb_memory_allows(0, size))
		return NULL;
	/* kvmalloc() would round up to a power of two. */
	return size > PAGE_SIZE ? __vmalloc(size, RINGLB_GFP) : kmalloc(size, RINGLB_GFP);
}

static bool is_any(const struct ringlb_member *member)
{
	return true;
}

static bool is_usable(const struct ringlb_member *member)
{
	return member->usable;
}

static bool is_fresh(const struct ringlb_member *member)
{
	return !member->is_heir;
}

/* Of the running lineup. */
static bool has_no_heir(const struct ringlb_member *member)
{
	return !member->backend->next || !member->backend->next->is_heir;
}

/* For the caller to kvfree(). */
struct ringlb_ring *ringlb_ring_of(const struct ringlb_claim *claims, u32 count, u32 vnodes)
{
	struct ringlb_ring *ring = alloc_ring(vnodes);
	u32 *scratch = NULL;

	if (ring && ringlb_memory_allows(0, (u64)vnodes * sizeof(*scratch)))
		scratch = kvmalloc_array(vnodes, sizeof(*scratch), RINGLB_GFP);
	if (!scratch) {
		kvfree(ring);
		return NULL;
	}
	ringlb_ring_build(ring, claims, count, scratch);
	kvfree(scratch);
	return ring;
}

static struct ringlb_ring *build_ring(const struct ringlb_lineup *lineup,
				      bool (*included)(const struct ringlb_member *member))
{
	struct ringlb_claim *claims;
	struct ringlb_ring *ring;
	u32 i, vnodes = 0;

	claims = kvmalloc_array(lineup->count, sizeof(*claims), RINGLB_GFP);
	if (!claims)
		return NULL;
	for (i = 0; i < lineup->count; i++) {
		claims[i] = lineup->members[i].claim;
		if (!included(&lineup->members[i]))
			claims[i].vnodes = 0;
		vnodes += claims[i].vnodes;
	}
	ring = ringlb_ring_of(claims, lineup->count, vnodes);
	kvfree(claims);
	return ring;
}

static bool same_claim(const struct ringlb_member *a, const struct ringlb_member *b)
{
	return !memcmp(&a->claim, &b->claim, sizeof(a->claim));
}

/* Marks the members whose vnodes are in @old's ring already, and counts those. */
static u32 find_heirs(struct ringlb_lineup *lineup, const struct ringlb_lineup *old, u16 *heirs)
{
	struct ringlb_member *member;
	u32 vnodes = 0;

	memset16(heirs, RINGLB_NO_HEIR, old->count);
	ringlb_for_each_member(member, lineup) {
		const struct ringlb_member *was = member->backend->member;

		member->is_heir = was && same_claim(was, member) &&
				  !strcmp(was->identity, member->identity);
		if (!member->is_heir)
			continue;
		heirs[was - old->members] = member - lineup->members;
		vnodes += member->claim.vnodes;
	}
	return vnodes;
}

static struct ringlb_ring *merge_ring(const struct ringlb_lineup *lineup,
				      const struct ringlb_lineup *old, const u16 *heirs)
{
	struct ringlb_ring_edit edit = {
		.gone = build_ring(old, has_no_heir),
		.fresh = build_ring(lineup, is_fresh),
		.heirs = heirs,
	};
	struct ringlb_ring *ring = edit.gone && edit.fresh ? alloc_ring(lineup->vnodes) : NULL;
	u32 i;

	for (i = 0; i < old->count; i++)
		edit.renumbers |= heirs[i] != i && heirs[i] != RINGLB_NO_HEIR;
	if (ring)
		ringlb_ring_merge(ring, old->ring, &edit);
	kvfree(edit.gone);
	kvfree(edit.fresh);
	return ring;
}

static struct ringlb_ring *rebuild_ring(struct ringlb_lineup *lineup,
					const struct ringlb_lineup *old)
{
	u16 *heirs = kvmalloc_array(old->count, sizeof(*heirs), RINGLB_GFP);
	struct ringlb_ring *ring;
	u32 edited;

	if (!heirs)
		return NULL;
	edited = old->vnodes + lineup->vnodes - 2 * find_heirs(lineup, old, heirs);
	if (edited < lineup->vnodes / EDIT_COST && ringlb_ring_can_merge(old->ring, lineup->vnodes))
		ring = merge_ring(lineup, old, heirs);
	else
		ring = build_ring(lineup, is_any);
	kvfree(heirs);
	return ring;
}

static bool same_ring(const struct ringlb_lineup *a, const struct ringlb_lineup *b)
{
	u32 i;

	if (a->count != b->count)
		return false;
	for (i = 0; i < a->count; i++)
		if (!same_claim(&a->members[i], &b->members[i]))
			return false;
	return true;
}

static void find_usable(struct ringlb_lineup *lineup, const struct ringlb_lineup *old)
{
	struct ringlb_census census = {};
	struct ringlb_member *member;

	ringlb_for_each_member(member, lineup)
		ringlb_census_add(&census, ringlb_member_standing(member));
	lineup->tier = ringlb_serving_tier(&census, lineup->opts.all_down,
					   old ? old->tier : (struct ringlb_tier){});

	lineup->heeds_load = lineup->opts.bound;
	ringlb_for_each_member(member, lineup) {
		lineup->heeds_load |= !!member->max_flows;
		member->usable = ringlb_is_usable(ringlb_member_standing(member), lineup->tier);
		if (member->usable)
			lineup->usable_weight += member->weight;
		lineup->claimants += !!member->weight;
	}
}

/* Derives all that placement reads. The members must be final, and sorted. */
int ringlb_lineup_build(struct ringlb_lineup *lineup)
{
	const struct ringlb_lineup *old = ringlb_service_lineup(lineup->service);
	u32 usable;

	find_usable(lineup, old);

	if (old && same_ring(old, lineup)) {
		lineup->ring = old->ring;
	} else {
		lineup->ring = old ? rebuild_ring(lineup, old) : build_ring(lineup, is_any);
		lineup->owns_ring = true;
		if (!lineup->ring)
			return -ENOMEM;
	}

	usable = lineup->usable_weight * lineup->opts.vnodes;
	if (usable && usable < lineup->vnodes / SPARE_BELOW) {
		lineup->spare = build_ring(lineup, is_usable);
		if (!lineup->spare)
			return -ENOMEM;
	}
	return 0;
}

/* The bytes that ringlb_lineup_build() has allocated. */
size_t ringlb_lineup_built_size(const struct ringlb_lineup *lineup)
{
	return (lineup->owns_ring ? ringlb_ring_size(lineup->vnodes) : 0) +
	       (lineup->spare ? ringlb_ring_size(lineup->spare->count) : 0);
}
