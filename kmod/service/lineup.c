// SPDX-License-Identifier: GPL-2.0
/* Making, copying and freeing lineups. */
#include <linux/bitmap.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "service/backend.h"
#include "service/lineup.h"
#include "service/memory.h"

#define FIRST_ROOM	8

/* Works out, from the options, the fields that packets read. */
void ringlb_lineup_digest(struct ringlb_lineup *lineup)
{
	const struct ringlb_options *opts = &lineup->opts;

	lineup->idle[false] = msecs_to_jiffies(opts->idle_ms ?: RINGLB_DEFAULT_UDP_IDLE);
	lineup->idle[true] = msecs_to_jiffies(opts->idle_ms ?: RINGLB_DEFAULT_TCP_IDLE);
	lineup->request_mark = opts->mark ?: opts->match.fwmark;
	lineup->slow_start = msecs_to_jiffies(opts->slow_start_ms);
	lineup->persist = msecs_to_jiffies(opts->persist_ms);
	lineup->session = opts->one_packet ? 0 : lineup->idle[false];
	lineup->by_source = ringlb_hashes_source(opts);
	lineup->regroups = opts->persist_ms || opts->one_packet;
	lineup->opens_plainly = !opts->bound && !lineup->regroups;
}

struct ringlb_lineup *ringlb_lineup_alloc(const struct ringlb_options *opts)
{
	struct ringlb_lineup *lineup = kzalloc(sizeof(*lineup), RINGLB_GFP);

	if (!lineup)
		return NULL;
	memcpy(&lineup->opts, opts, sizeof(*opts));
	ringlb_lineup_digest(lineup);
	return lineup;
}

/* @words must be empty. */
int ringlb_words_set(struct ringlb_words *words, const void *bytes, u16 length)
{
	if (!length)
		return 0;
	words->bytes = kmemdup(bytes, length, RINGLB_GFP);
	if (!words->bytes)
		return -ENOMEM;
	words->length = length;
	return 0;
}

static struct ringlb_member *alloc_members(u32 room)
{
	if (!ringlb_memory_allows(0, room * sizeof(struct ringlb_member)))
		return NULL;
	return kvmalloc_array(room, sizeof(struct ringlb_member), RINGLB_GFP);
}

static int reserve_members(struct ringlb_lineup *lineup, u32 room)
{
	struct ringlb_member *members = alloc_members(room);

	if (!members)
		return -ENOMEM;
	if (lineup->count)
		memcpy(members, lineup->members, lineup->count * sizeof(*members));
	kvfree(lineup->members);
	lineup->members = members;
	lineup->room = room;
	return 0;
}

int ringlb_lineup_add(struct ringlb_lineup *lineup,
		      const struct ringlb_member *member)
{
	if (lineup->count == lineup->room &&
	    reserve_members(lineup, 2 * lineup->room ?: FIRST_ROOM))
		return -ENOMEM;
	lineup->members[lineup->count++] = *member;
	lineup->vnodes += member->claim.vnodes;
	return 0;
}

static int member_cmp(const void *left, const void *right)
{
	const struct ringlb_member *a = left, *b = right;

	return strcmp(a->identity, b->identity);
}

void ringlb_lineup_sort(struct ringlb_lineup *lineup)
{
	struct ringlb_member *members = lineup->members;
	u32 i = 1;

	while (i < lineup->count && member_cmp(&members[i - 1], &members[i]) <= 0)
		i++;
	if (i < lineup->count)
		sort(members, lineup->count, sizeof(*members), member_cmp, NULL);
}

/* Marks the members of @running that @lineup names. */
static int find_named(const struct ringlb_lineup *lineup, const struct ringlb_lineup *running,
		      unsigned long *named)
{
	const struct ringlb_backend *backend;
	const struct ringlb_member *member;

	ringlb_for_each_member(member, lineup) {
		backend = ringlb_backend_find(running->service, &member->addr, member->port);
		if (!backend && member->deleted)
			return -ENOENT;
		if (backend && __test_and_set_bit(backend->member - running->members, named))
			return -EEXIST;
	}
	return 0;
}

/* As a put would have it that changes nothing. */
static void restage(struct ringlb_member *member)
{
	member->backend = NULL;
	member->state_given = false;
	member->deadline_given = false;
	member->health_given = false;
	member->epoch = 0;
}

static int merge_members(struct ringlb_lineup *lineup, const struct ringlb_lineup *running,
			 const unsigned long *named)
{
	u32 from = 0, kept = 0, staged = lineup->count, room = staged + running->count;
	struct ringlb_member *own = lineup->members, *all = alloc_members(room), *next = all;

	if (!all)
		return -ENOMEM;
	while (from < staged || kept < running->count) {
		if (kept == running->count ||
		    (from < staged && member_cmp(&own[from], &running->members[kept]) < 0)) {
			*next = own[from++];
			next += !next->deleted;
		} else if (!test_bit(kept++, named)) {
			*next = running->members[kept - 1];
			lineup->vnodes += next->claim.vnodes;
			restage(next++);
		}
	}
	kvfree(own);
	lineup->members = all;
	lineup->count = next - all;
	lineup->room = room;
	return 0;
}

/*
 * Makes a partial put whole, with the members of @running that it does not name. Fails
 * with -EEXIST if it names one twice, and with -ENOENT if it deletes one that is not there.
 */
int ringlb_lineup_complete(struct ringlb_lineup *lineup, const struct ringlb_lineup *running)
{
	unsigned long *named = bitmap_zalloc(running->count, RINGLB_GFP);
	int err;

	if (!named)
		return -ENOMEM;
	ringlb_lineup_sort(lineup);
	err = find_named(lineup, running, named) ?: merge_members(lineup, running, named);
	bitmap_free(named);
	return err;
}

/* A lineup with the same settings, and no members. */
struct ringlb_lineup *ringlb_lineup_like(const struct ringlb_lineup *lineup)
{
	const struct ringlb_words *check = &lineup->check, *more = &lineup->check_more;
	struct ringlb_lineup *like = ringlb_lineup_alloc(&lineup->opts);

	if (!like)
		return NULL;
	like->leaving = lineup->leaving;
	like->revision = RINGLB_GENL_VERSION;
	if (!ringlb_words_set(&like->check, check->bytes, check->length) &&
	    !ringlb_words_set(&like->check_more, more->bytes, more->length))
		return like;
	ringlb_lineup_free(like);
	return NULL;
}

/* A successor to a running lineup, with the same members. */
struct ringlb_lineup *ringlb_lineup_clone(const struct ringlb_lineup *lineup)
{
	struct ringlb_lineup *clone = ringlb_lineup_like(lineup);
	const struct ringlb_member *member;

	if (!clone)
		return NULL;
	if (reserve_members(clone, lineup->count)) {
		ringlb_lineup_free(clone);
		return NULL;
	}
	ringlb_for_each_member(member, lineup) {
		ringlb_backend_get(member->backend);
		clone->members[clone->count++] = *member;
	}
	clone->generation = lineup->generation;
	clone->vnodes = lineup->vnodes;
	clone->service = lineup->service;
	refcount_inc(&clone->service->refs);
	return clone;
}

/* No packet may be able to reach @lineup. */
void ringlb_lineup_drop_rings(struct ringlb_lineup *lineup)
{
	if (lineup->owns_ring)
		kvfree(lineup->ring);
	kvfree(lineup->spare);
	lineup->ring = NULL;
	lineup->spare = NULL;
}

static void lineup_destroy(struct ringlb_lineup *lineup)
{
	struct ringlb_member *member;

	ringlb_for_each_member(member, lineup)
		if (member->backend)
			ringlb_backend_put(member->backend);
	if (lineup->service)
		ringlb_service_put(lineup->service);
	ringlb_lineup_drop_rings(lineup);
	kvfree(lineup->members);
	kfree(lineup->check.bytes);
	kfree(lineup->check_more.bytes);
	kfree(lineup);
}

static void lineup_destroy_rcu(struct rcu_head *rcu)
{
	lineup_destroy(container_of(rcu, struct ringlb_lineup, rcu));
}

/* Once it has a service, packets may have seen it or its backends, so it waits for them. */
void ringlb_lineup_free(struct ringlb_lineup *lineup)
{
	if (lineup->service)
		call_rcu(&lineup->rcu, lineup_destroy_rcu);
	else
		lineup_destroy(lineup);
}
