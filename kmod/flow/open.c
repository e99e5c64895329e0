// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "flow/evict.h"
#include "flow/former.h"
#include "flow/open.h"
#include "flow/track.h"
#include "shared/mode.h"
#include "shared/protocol.h"

static const u32 first_flags[] = {
	[RINGLB_ORIGIN_PLACED]		= RINGLB_OPEN | RINGLB_UNSENT,
	[RINGLB_ORIGIN_ADOPTED]		= RINGLB_OPEN | RINGLB_UNSENT,
	[RINGLB_ORIGIN_LEARNED]		= RINGLB_OPEN | RINGLB_ANSWERED,
	[RINGLB_ORIGIN_CANDIDATE]	= RINGLB_CANDIDATE | RINGLB_DETACHED | RINGLB_UNSENT,
	[RINGLB_ORIGIN_PINNED]		= RINGLB_PINNED,
};

/* The backend already knows its source, so that cannot be rewritten. */
static bool is_midstream(const struct ringlb_opening *o)
{
	return o->origin != RINGLB_ORIGIN_PLACED && o->origin != RINGLB_ORIGIN_PINNED;
}

/* Another flow from this client port reaches the same backend, so this one gets a new port. */
static noinline int remap_reply_key(struct ringlb_net *rn, struct ringlb_shard *shard,
				    struct ringlb_key *key)
{
	struct ringlb_pool client = { .addrs = 1 };
	int err;

	ringlb_words_copy(client.first, ringlb_tuple_addr(&key->tuple, RINGLB_DST),
			  key->tuple.words);
	err = ringlb_pool_allot(rn, shard, key, &client);
	if (!err)
		ringlb_count(rn, RINGLB_COUNT_REMAPPED);
	return err;
}

/* Some flow already has the REPLY key. */
static noinline int contest_reply_key(struct ringlb_net *rn, struct ringlb_shard *shard,
				      struct ringlb_key *key, const struct ringlb_opening *o)
{
	struct ringlb_key *holder;

	/* Another CPU may have opened this very flow since the caller looked. */
	if (ringlb_key_find(rn, o->request))
		return -EEXIST;
	holder = ringlb_key_take(rn, shard, key, is_midstream(o));
	if (!holder || IS_ERR(holder))
		return PTR_ERR_OR_ZERO(holder);
	return is_midstream(o) ? -EADDRINUSE : remap_reply_key(rn, shard, key);
}

static int insert_key(struct ringlb_net *rn, struct ringlb_key *key)
{
	struct ringlb_key *holder = ringlb_key_insert(rn, key);

	return likely(!holder) ? 0 : PTR_ERR_OR_ZERO(holder) ?: -EEXIST;
}

/* The REQUEST key goes in last: no request is sent on before replies can return. */
static int insert_keys(struct ringlb_net *rn, struct ringlb_shard *shard,
		       struct ringlb_flow *flow, const struct ringlb_opening *o)
{
	struct ringlb_key *request = ringlb_flow_key(flow, RINGLB_KEY_REQUEST);
	struct ringlb_key *reply = ringlb_flow_key(flow, RINGLB_KEY_REPLY);
	int err;

	if (flow->is_direct)
		return insert_key(rn, request);

	err = insert_key(rn, reply);
	if (unlikely(err == -EEXIST))
		err = contest_reply_key(rn, shard, reply, o);
	if (unlikely(err))
		return err;

	if (o->snat) {
		err = ringlb_pool_allot(rn, shard, ringlb_flow_key(flow, RINGLB_KEY_RETURN),
					o->snat);
		if (err)
			goto remove_reply;
	}

	err = flow->flags & RINGLB_DETACHED ? 0 : insert_key(rn, request);
	if (likely(!err))
		return 0;

	if (o->snat)
		ringlb_key_remove(rn, ringlb_flow_key(flow, RINGLB_KEY_RETURN));
remove_reply:
	ringlb_key_remove(rn, reply);
	return err;
}

static __always_inline struct ringlb_flow *flow_alloc(const struct ringlb_opening *o,
						      u8 nr_keys, unsigned int words)
{
	const struct ringlb_tuple *request = o->request;
	size_t key_size = RINGLB_KEY_SIZE(words);
	struct ringlb_backend *backend = o->backend;
	struct ringlb_flow *flow;
	struct ringlb_key *key;
	enum ringlb_kind kind;

	flow = kzalloc(sizeof(*flow) + nr_keys * key_size, GFP_ATOMIC | __GFP_NOWARN);
	if (!flow)
		return NULL;
	ringlb_backend_get(backend);
	flow->backend = backend;
	flow->nr_keys = nr_keys;

	key = (struct ringlb_key *)flow->keys;
	ringlb_tuple_make(&key->tuple, request->protocol, words,
			  request->addr, request->port[RINGLB_SRC],
			  request->addr + words, request->port[RINGLB_DST]);
	for (kind = RINGLB_KEY_REPLY; kind < nr_keys; kind++) {
		key = (void *)key + key_size;
		ringlb_reply_tuple(&key->tuple, request, backend, words);
		key->tuple.kind = kind;
	}
	return flow;
}

static void flow_init(struct ringlb_flow *flow, const struct ringlb_opening *o, bool direct)
{
	enum ringlb_dir dir = o->origin == RINGLB_ORIGIN_LEARNED ? RINGLB_REPLY : RINGLB_REQUEST;

	flow->used = (u32)jiffies & ~RINGLB_REFERENCED;
	flow->ifindex = o->ifindex;
	flow->is_direct = direct;
	flow->is_connection = ringlb_protocol_has_connections(o->request->protocol);
	flow->is_local = o->local;
	flow->is_adopted = is_midstream(o);
	/* A direct flow has no REPLY key, and a local client's tuple is surely its own. */
	flow->flags = first_flags[o->origin] & ~(direct || o->local ? RINGLB_UNSENT : 0);
	if (flow->is_connection && o->seg)
		ringlb_track_start(flow->sender, o->seg, dir);
	if (unlikely(o->former) && direct)
		ringlb_former_inherit(flow, o->former);
}

/* Gives up before the flow exists. Returns NULL. */
struct ringlb_flow *ringlb_opening_fail(struct ringlb_opening *o, enum ringlb_counter why)
{
	if (first_flags[o->origin] & RINGLB_OPEN)
		ringlb_backend_close(o->backend);
	o->failure = why;
	return NULL;
}

static struct ringlb_flow *fail_late(struct ringlb_net *rn, struct ringlb_opening *o, int err)
{
	if (err == -EADDRINUSE)
		o->failure = RINGLB_COUNT_DROP_NOT_ADOPTED;
	else if (err == -EADDRNOTAVAIL || err == -EEXIST)
		o->failure = RINGLB_COUNT_DROP_NO_PORT;
	else
		o->failure = RINGLB_COUNT_DROP_NO_MEMORY;

	if (o->origin == RINGLB_ORIGIN_CANDIDATE)
		return NULL;
	return ringlb_flow_find(rn, o->request, RINGLB_KEY_REQUEST);
}

static void count_opened(struct ringlb_net *rn, const struct ringlb_opening *o)
{
	static const enum ringlb_counter counter[] = {
		[RINGLB_ORIGIN_PLACED]	= RINGLB_COUNT_PLACED,
		[RINGLB_ORIGIN_ADOPTED]	= RINGLB_COUNT_ADOPTED,
		[RINGLB_ORIGIN_LEARNED]	= RINGLB_COUNT_LEARNED,
	};

	if (o->origin >= ARRAY_SIZE(counter))
		return;
	ringlb_stats_inc(o->backend->stats, RINGLB_STAT_PLACED);
	ringlb_count(rn, counter[o->origin]);
}

/* A reply shows a connection that the backend has already, and a check must always run. */
static noinline bool service_has_room(struct ringlb_net *rn, const struct ringlb_opening *o,
				      u32 shard)
{
	const struct ringlb_service *service = o->lineup->service;
	u32 uncounted = o->origin == RINGLB_ORIGIN_CANDIDATE;

	if (o->origin == RINGLB_ORIGIN_LEARNED || o->origin == RINGLB_ORIGIN_PINNED)
		return true;
	while (atomic_read(&service->open) + uncounted > o->lineup->opts.max_flows)
		if (!ringlb_evict_unsent(rn, service, shard))
			return false;
	return true;
}

/**
 * ringlb_flow_open - enter a flow in the table
 * @rn: the namespace
 * @o: what to open
 *
 * Context: RCU read side, BH off.
 * Return: the flow, which is another CPU's if that was first with the same
 * request; or NULL, with @o->failure set.
 */
struct ringlb_flow *ringlb_flow_open(struct ringlb_net *rn, struct ringlb_opening *o)
{
	bool direct = ringlb_mode_is_direct(o->lineup->opts.mode);
	u32 index = ringlb_shard_index(rn, o->request);
	struct ringlb_shard *shard = &rn->shards[index];
	struct ringlb_flow *flow;
	int err;

	if (o->snat && is_midstream(o))
		return ringlb_opening_fail(o, RINGLB_COUNT_DROP_NOT_ADOPTED);
	if (o->lineup->opts.max_flows && !service_has_room(rn, o, index))
		return ringlb_opening_fail(o, RINGLB_COUNT_DROP_SERVICE_FULL);
	if (unlikely(o->former))
		ringlb_flow_retire(rn, o->former);
	if (!ringlb_entry_reserve(rn, o->lineup, index))
		return ringlb_opening_fail(o, RINGLB_COUNT_DROP_TABLE_FULL);

	/* The commonest kind gets code with its sizes known. */
	if (!direct && !o->snat && ringlb_is_ipv4(o->request->words))
		flow = flow_alloc(o, 2, RINGLB_IPV4_WORDS);
	else
		flow = flow_alloc(o, direct ? 1 : o->snat ? 3 : 2, o->request->words);
	if (!flow) {
		atomic_dec(&rn->entries);
		return ringlb_opening_fail(o, RINGLB_COUNT_DROP_NO_MEMORY);
	}
	flow_init(flow, o, direct);

	spin_lock(&shard->lock);
	err = insert_keys(rn, shard, flow, o);
	if (likely(!err))
		ringlb_flow_enter_locked(rn, flow);
	else
		ringlb_flow_release(rn, flow);
	spin_unlock(&shard->lock);

	if (unlikely(err))
		return fail_late(rn, o, err);
	count_opened(rn, o);
	return flow;
}

/* Sends the next connection with this tuple to @backend, for a health check. */
int ringlb_pin(struct ringlb_net *rn, struct ringlb_backend *backend,
	       const struct ringlb_tuple *request)
{
	struct ringlb_opening o = {
		.lineup = ringlb_service_lineup(backend->service),
		.backend = backend,
		.request = request,
		.origin = RINGLB_ORIGIN_PINNED,
		.local = true,
	};
	struct ringlb_flow *flow;
	bool pinned;

	rcu_read_lock();
	local_bh_disable();
	flow = ringlb_flow_find(rn, request, RINGLB_KEY_REQUEST);
	if (flow)
		ringlb_flow_remove(rn, flow);
	flow = ringlb_flow_open(rn, &o);
	pinned = flow && flow->backend == backend;
	local_bh_enable();
	rcu_read_unlock();
	return pinned ? 0 : -ENOSPC;
}
