// SPDX-License-Identifier: GPL-2.0
#include "service/place.h"

/*
 * After this many vnodes a walk leaves the ring and tries each backend once.
 * State and health never take it that far: when most backends are out, it
 * walks the spare ring first.
 */
#define WALK_VNODES	1024U

struct walk {
	const struct ringlb_lineup *lineup;
	const struct ringlb_ring *ring;
	u32 point;
	u32 vnode;
	u32 vnodes_left;
	u32 members_left;
	u32 position;	/* of the last step's vnode; off the ring, of the last one */
};

static __always_inline void walk_start(struct walk *walk,
				       const struct ringlb_lineup *lineup,
				       const struct ringlb_ring *ring, u32 point)
{
	walk->lineup = lineup;
	walk->ring = ring;
	walk->point = point;
	walk->vnode = ringlb_ring_find(ring, point);
	walk->vnodes_left = min(ring->count, WALK_VNODES);
	walk->members_left = lineup->count;
	walk->position = point;
}

static __always_inline const struct ringlb_member *walk_next(struct walk *walk)
{
	const struct ringlb_lineup *lineup = walk->lineup;
	const struct ringlb_member *member;

	if (unlikely(!walk->vnodes_left) && lineup->spare && walk->ring != lineup->spare)
		walk_start(walk, lineup, lineup->spare, walk->point);
	if (likely(walk->vnodes_left)) {
		member = &lineup->members[walk->ring->owner[walk->vnode]];
		walk->position = walk->ring->position[walk->vnode];
		walk->vnode = ringlb_ring_next(walk->ring, walk->vnode);
		walk->vnodes_left--;
		return member;
	}
	while (walk->members_left) {
		u32 i = walk->point % lineup->count + --walk->members_left;

		member = &lineup->members[i % lineup->count];
		if (member->weight)
			return member;
	}
	return NULL;
}

static noinline u32 point_of_prefix(const struct ringlb_options *opts, const struct ringlb_tuple *t)
{
	return ringlb_client_point(t->addr, t->words, opts->host_bits, opts->seed);
}

static __always_inline u32 point_of(const struct ringlb_lineup *lineup,
				    const struct ringlb_tuple *t, unsigned int words)
{
	const struct ringlb_options *opts = &lineup->opts;

	if (lineup->by_source)
		return unlikely(opts->host_bits) ? point_of_prefix(opts, t) :
						   ringlb_source_point(t->addr, words, opts->seed);
	return ringlb_flow_point(t->addr, t->addr + words, words, ntohs(t->port[RINGLB_SRC]),
				 ntohs(t->port[RINGLB_DST]), t->protocol, opts->seed);
}

/* Apart, so that IPv4 can keep its four words in registers. */
static noinline u32 point_of_ipv6(const struct ringlb_lineup *lineup, const struct ringlb_tuple *t)
{
	return point_of(lineup, t, RINGLB_IPV6_WORDS);
}

u32 ringlb_point(const struct ringlb_lineup *lineup, const struct ringlb_tuple *t)
{
	return ringlb_is_ipv4(t->words) ? point_of(lineup, t, RINGLB_IPV4_WORDS) :
					  point_of_ipv6(lineup, t);
}

/* Each flow draws a fixed lot, so as warmth rises flows only ever come. */
static bool too_cold(const struct ringlb_lineup *lineup,
		     const struct ringlb_member *member, u32 point)
{
	return READ_ONCE(member->backend->warming) &&
	       jhash_2words(point, member->claim.digest[0], 0) % RINGLB_WARM >=
	       ringlb_backend_warmth(lineup, member->backend);
}

/* open >= ceil(F * weight / total weight * (all open + 1)), with no division */
static bool at_bound(const struct ringlb_lineup *lineup,
		     const struct ringlb_member *member)
{
	u64 open, all;

	if (!lineup->opts.bound)
		return false;
	open = atomic_read(&member->backend->open);
	all = ringlb_gauge_read(&lineup->service->open) + 1;
	return open * lineup->usable_weight * RINGLB_BOUND_UNIT >=
	       all * member->weight * lineup->opts.bound;
}

static bool at_cap(const struct ringlb_member *member)
{
	return member->max_flows && atomic_read(&member->backend->open) >= member->max_flows;
}

static enum ringlb_verdict why_unusable(const struct ringlb_member *member)
{
	if (member->draining)
		return RINGLB_VERDICT_DRAINING;
	if (member->health == RINGLB_HEALTH_CHECKING)
		return RINGLB_VERDICT_CHECKING;
	return member->backup && member->health == RINGLB_HEALTH_UP ? RINGLB_VERDICT_STANDBY :
								      RINGLB_VERDICT_DOWN;
}

enum ringlb_verdict ringlb_verdict(const struct ringlb_lineup *lineup,
				   const struct ringlb_member *member, u32 point)
{
	if (!member->usable)
		return why_unusable(member);
	if (at_cap(member))
		return RINGLB_VERDICT_FULL;
	if (too_cold(lineup, member, point))
		return RINGLB_VERDICT_WARMING;
	if (at_bound(lineup, member))
		return RINGLB_VERDICT_FULL;
	return RINGLB_VERDICT_TAKES;
}

/*
 * The backend for a new flow, or NULL if none is usable and under its max-flows.
 * Someone is always under the bound, but may be too cold or at that cap: then the
 * bound gives way, and last of all the slow start.
 */
const struct ringlb_member *ringlb_choose(const struct ringlb_lineup *lineup,
					  u32 point, bool *overflow)
{
	const struct ringlb_member *member, *full = NULL, *cold = NULL;
	struct walk walk;

	*overflow = false;
	if (!lineup->usable_weight)
		return NULL;

	walk_start(&walk, lineup, lineup->spare ?: lineup->ring, point);
	while ((member = walk_next(&walk))) {
		enum ringlb_verdict verdict = ringlb_verdict(lineup, member, point);

		if (likely(verdict == RINGLB_VERDICT_TAKES)) {
			*overflow = full;
			return member;
		}
		if (verdict == RINGLB_VERDICT_FULL && !full && !at_cap(member))
			full = member;
		if (verdict == RINGLB_VERDICT_WARMING && !cold)
			cold = member;
	}
	return full ?: cold;
}

static struct ringlb_backend *open_on(const struct ringlb_member *member)
{
	if (!member)
		return NULL;
	ringlb_backend_open(member->backend);
	return member->backend;
}

static noinline struct ringlb_backend *place_by_walk(const struct ringlb_lineup *lineup, u32 point)
{
	struct ringlb_service *service = lineup->service;
	struct ringlb_backend *backend;
	bool overflow;

	if (!lineup->heeds_load)
		return open_on(ringlb_choose(lineup, point, &overflow));

	spin_lock(&service->bound_lock);
	backend = open_on(ringlb_choose(lineup, point, &overflow));
	service->overflows += overflow;
	spin_unlock(&service->bound_lock);
	return backend;
}

/* Chooses a backend for a new flow, and counts the flow as open on it. */
struct ringlb_backend *ringlb_place(const struct ringlb_lineup *lineup, u32 point)
{
	const struct ringlb_ring *ring = lineup->ring;
	const struct ringlb_member *owner;

	/* Mostly no rule applies, and the walk would end at its first step. */
	if (likely(ring->count && !lineup->heeds_load)) {
		owner = &lineup->members[ring->owner[ringlb_ring_find(ring, point)]];
		if (likely(owner->usable && !READ_ONCE(owner->backend->warming)))
			return open_on(owner);
	}
	return place_by_walk(lineup, point);
}

/* With no entry to remember it, the choice must not depend on load or time. */
struct ringlb_backend *ringlb_place_stateless(const struct ringlb_lineup *lineup,
					      u32 point)
{
	const struct ringlb_member *member;
	struct walk walk;

	walk_start(&walk, lineup, lineup->spare ?: lineup->ring, point);
	while ((member = walk_next(&walk)))
		if (member->usable)
			return member->backend;
	return NULL;
}

/* A flow in mid-stream may be older than a drain, a warm-up or the load. */
static bool may_adopt(const struct ringlb_lineup *lineup, const struct ringlb_member *member)
{
	return !ringlb_member_is_out(lineup, member) && ringlb_backend_lineup(member->backend);
}

static unsigned int collect(const struct ringlb_lineup *lineup, u32 point,
			    struct ringlb_preference *list, unsigned int max,
			    bool adopters_only)
{
	const struct ringlb_member *member;
	unsigned int i, n = 0;
	struct walk walk;

	max = min(max, lineup->claimants);
	walk_start(&walk, lineup, lineup->ring, point);
	while (n < max && (member = walk_next(&walk))) {
		for (i = 0; i < n && list[i].member != member; i++)
			;
		if (i == n && (!adopters_only || may_adopt(lineup, member)))
			list[n++] = (struct ringlb_preference){ member, walk.position };
	}
	return n;
}

/* The first @max distinct backends clockwise from @point; returns how many. */
unsigned int ringlb_preferences(const struct ringlb_lineup *lineup, u32 point,
				struct ringlb_preference *list, unsigned int max)
{
	return collect(lineup, point, list, max, false);
}

/* The same, of those that could hold a flow that this host has not seen. */
unsigned int ringlb_adopters(const struct ringlb_lineup *lineup, u32 point,
			     struct ringlb_preference *list, unsigned int max)
{
	return collect(lineup, point, list, max, true);
}

/*
 * The usable backend that follows @backend in the preference list, which goes round at its
 * end; or NULL. @untried says whether a flow that has moved @moves times has yet to meet it.
 * Warmth and the bound do not count: a backend that has crashed is the only one under that.
 */
struct ringlb_backend *ringlb_place_after(const struct ringlb_lineup *lineup, u32 point,
					  const struct ringlb_backend *backend, u32 moves,
					  bool *untried)
{
	struct ringlb_backend *before[RINGLB_PROBES] = {};
	const struct ringlb_member *member;
	bool passed = false;
	struct walk walk;
	u32 i, n = 0;

	*untried = true;
	walk_start(&walk, lineup, lineup->ring, point);
	while (n < ARRAY_SIZE(before) && (member = walk_next(&walk))) {
		passed |= member->backend == backend;
		for (i = 0; i < n && before[i] != member->backend; i++)
			;
		if (i < n || !member->usable || member->backend == backend || at_cap(member))
			continue;
		if (passed)
			return member->backend;
		before[n++] = member->backend;
	}
	*untried = moves < n;
	return before[0];
}
