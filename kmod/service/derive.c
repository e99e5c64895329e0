// SPDX-License-Identifier: GPL-2.0
/* What follows from a configuration's members: who is usable, and the rings. */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "service/backend.h"

/* With less than this part of the ring usable, walks would grow long. */
#define SPARE_BELOW	8

static struct ringlb_ring *alloc_ring(u32 vnodes)
{
	size_t size = ringlb_ring_size(vnodes);

	/* kvmalloc() would round up to a power of two. */
	return size > PAGE_SIZE ? __vmalloc(size, GFP_KERNEL | __GFP_NOWARN) :
				  kmalloc(size, GFP_KERNEL);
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

static struct ringlb_ring *build_ring(const struct ringlb_config *config,
				      bool (*included)(const struct ringlb_member *member))
{
	struct ringlb_claim *claims;
	struct ringlb_ring *ring;
	u32 i, vnodes = 0;

	claims = kvmalloc_array(config->count, sizeof(*claims), GFP_KERNEL);
	if (!claims)
		return NULL;
	for (i = 0; i < config->count; i++) {
		claims[i] = config->members[i].claim;
		if (!included(&config->members[i]))
			claims[i].vnodes = 0;
		vnodes += claims[i].vnodes;
	}

	ring = alloc_ring(vnodes);
	if (ring)
		ringlb_ring_build(ring, claims, config->count);
	kvfree(claims);
	return ring;
}

static bool same_claim(const struct ringlb_member *a, const struct ringlb_member *b)
{
	return !memcmp(&a->claim, &b->claim, sizeof(a->claim));
}

/* Marks the members whose vnodes are in @old's ring already, and counts those. */
static u32 find_heirs(struct ringlb_config *config, const struct ringlb_config *old, u16 *heirs)
{
	struct ringlb_member *member;
	u32 vnodes = 0;

	memset16(heirs, RINGLB_NO_HEIR, old->count);
	ringlb_for_each_member(member, config) {
		const struct ringlb_member *was = member->backend->member;

		member->is_heir = was && same_claim(was, member) &&
				  !strcmp(was->identity, member->identity);
		if (!member->is_heir)
			continue;
		heirs[was - old->members] = member - config->members;
		vnodes += member->claim.vnodes;
	}
	return vnodes;
}

static struct ringlb_ring *merge_ring(const struct ringlb_config *config,
				      const struct ringlb_config *old, const u16 *heirs)
{
	struct ringlb_ring *fresh = build_ring(config, is_fresh);
	struct ringlb_ring *ring = fresh ? alloc_ring(config->vnodes) : NULL;

	if (ring)
		ringlb_ring_merge(ring, config->vnodes, old->ring, heirs, fresh);
	kvfree(fresh);
	return ring;
}

/* Copying a vnode costs a tenth of hashing and sorting it. */
static struct ringlb_ring *rebuild_ring(struct ringlb_config *config,
					const struct ringlb_config *old)
{
	u16 *heirs = kvmalloc_array(old->count, sizeof(*heirs), GFP_KERNEL);
	struct ringlb_ring *ring;

	if (!heirs)
		return NULL;
	if (find_heirs(config, old, heirs) > config->vnodes / 2)
		ring = merge_ring(config, old, heirs);
	else
		ring = build_ring(config, is_any);
	kvfree(heirs);
	return ring;
}

static bool same_ring(const struct ringlb_config *a, const struct ringlb_config *b)
{
	u32 i;

	if (a->count != b->count)
		return false;
	for (i = 0; i < a->count; i++)
		if (!same_claim(&a->members[i], &b->members[i]))
			return false;
	return true;
}

/* A wrong check must not take the service down. */
static void find_usable(struct ringlb_config *config)
{
	struct ringlb_member *member;
	bool any = false, up = false;

	ringlb_for_each_member(member, config) {
		member->usable = member->weight && !member->draining;
		any |= member->usable;
		up |= member->usable && !member->down;
		config->claimants += !!member->weight;
	}
	config->health_ignored = any && !up;

	ringlb_for_each_member(member, config) {
		if (member->down && !config->health_ignored)
			member->usable = false;
		if (member->usable)
			config->usable_weight += member->weight;
	}
}

/* Derives all that placement reads. The members must be final, and sorted. */
int ringlb_config_build(struct ringlb_config *config)
{
	const struct ringlb_config *old = ringlb_service_config(config->service);
	u32 usable;

	find_usable(config);

	if (old && same_ring(old, config)) {
		config->ring = old->ring;
	} else {
		config->ring = old ? rebuild_ring(config, old) : build_ring(config, is_any);
		config->owns_ring = true;
		if (!config->ring)
			return -ENOMEM;
	}

	usable = config->usable_weight * config->opts.vnodes;
	if (usable && usable < config->vnodes / SPARE_BELOW) {
		config->spare = build_ring(config, is_usable);
		if (!config->spare)
			return -ENOMEM;
	}
	return 0;
}
