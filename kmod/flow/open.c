// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "flow/evict.h"
#include "flow/evidence.h"
#include "flow/former.h"
#include "flow/open.h"
#include "flow/retry.h"
#include "flow/table.h"
#include "flow/track.h"
#include "shared/mode.h"
#include "shared/protocol.h"

static const u32 first_flags[] = {
	[RINGLB_ORIGIN_PLACED]		= RINGLB_OPEN | RINGLB_UNSENT | RINGLB_ON_TRIAL,
	[RINGLB_ORIGIN_ADOPTED]		= RINGLB_OPEN | RINGLB_UNSENT,
	[RINGLB_ORIGIN_LEARNED]		= RINGLB_OPEN | RINGLB_ANSWERED,
	[RINGLB_ORIGIN_CANDIDATE]	= RINGLB_CANDIDATE | RINGLB_DETACHED | RINGLB_UNSENT,
	[RINGLB_ORIGIN_PINNED]		= RINGLB_PINNED,
	[RINGLB_ORIGIN_RECORD]		= 0,
};

/* The backend already knows its source, so that cannot be rewritten. */
static bool is_midstream(const struct ringlb_opening *o)
{
	return o->origin != RINGLB_ORIGIN_PLACED && o->origin != RINGLB_ORIGIN_PINNED;
}

/* With snat, only this host sees the port of the REPLY key. */
static bool can_remap(const struct ringlb_opening *o)
{
	return !is_midstream(o) || o->snat;
}

static bool is_hint(const struct ringlb_opening *o)
{
	return unlikely(o->record) && o->record->hint;
}

/* A peer's record takes no key from a flow that this host is opening, or from a check. */
static u32 spared_by(const struct ringlb_opening *o)
{
	return is_hint(o) ? RINGLB_UNSENT | RINGLB_PINNED : 0;
}

/* Another flow from this client port reaches the same backend, so this one gets a new port. */
static noinline int remap_reply_key(struct ringlb_net *rn, struct ringlb_shard *shard,
				    struct ringlb_key *key)
{
	struct ringlb_pool client = { .addrs = 1 };
	int err;

	ringlb_words_copy(client.first, ringlb_tuple_addr(&key->tuple, RINGLB_DST),
			  key->tuple.words);
	err = ringlb_pool_allot(rn, shard, key, &client, RINGLB_HINT);
	if (!err)
		ringlb_count(rn, RINGLB_COUNT_REMAPPED);
	return err;
}

/*
 * Has @holder give up the REPLY key if it may. Returns false if it is this very flow,
 * which another CPU has opened since the caller looked. That CPU holds the lock until
 * all the keys are in.
 */
static bool contest(struct ringlb_net *rn, struct ringlb_flow *holder,
		    const struct ringlb_opening *o)
{
	struct ringlb_shard *theirs = ringlb_flow_shard(rn, holder);
	/* A flow that can have another port leaves the key to one that may be live. */
	u32 spared = can_remap(o) ? RINGLB_UNSENT | RINGLB_HINT : 0;
	bool opened;

	spin_lock(&theirs->lock);
	opened = ringlb_key_find(rn, o->request);
	if (!opened)
		ringlb_flow_displace_locked(rn, holder, spared | spared_by(o));
	spin_unlock(&theirs->lock);
	return !opened;
}

/* None of the flow's keys is in the table yet, so its shard can be unlocked for a while. */
static noinline int contest_reply_key(struct ringlb_net *rn, struct ringlb_shard *shard,
				      struct ringlb_key *key, struct ringlb_key *holder,
				      const struct ringlb_opening *o)
	__must_hold(&shard->lock)
{
	bool wanted;
	int rounds;

	/* The second round is for another CPU that took the key for this flow after the first. */
	for (rounds = 2; rounds && holder; rounds--) {
		spin_unlock(&shard->lock);
		wanted = contest(rn, ringlb_key_flow(holder), o);
		spin_lock(&shard->lock);
		if (!wanted)
			return -EEXIST;
		holder = ringlb_key_insert(rn, key);
	}
	if (!holder)
		return 0;
	return can_remap(o) ? remap_reply_key(rn, shard, key) : -EADDRINUSE;
}

static int insert_key(struct ringlb_net *rn, struct ringlb_key *key)
{
	return unlikely(ringlb_key_insert(rn, key)) ? -EEXIST : 0;
}

/* The REQUEST key goes in last: no request is sent on before replies can return. */
static int insert_keys(struct ringlb_net *rn, struct ringlb_shard *shard,
		       struct ringlb_flow *flow, const struct ringlb_opening *o)
{
	struct ringlb_key *request = ringlb_flow_key(flow, RINGLB_KEY_REQUEST);
	struct ringlb_key *reply = ringlb_flow_key(flow, RINGLB_KEY_REPLY);
	struct ringlb_key *holder;
	int err;

	if (flow->is_direct)
		return insert_key(rn, request);

	holder = ringlb_key_insert(rn, reply);
	err = unlikely(holder) ? contest_reply_key(rn, shard, reply, holder, o) : 0;
	if (unlikely(err))
		return err;

	if (o->snat) {
		err = ringlb_pool_allot(rn, shard, ringlb_flow_key(flow, RINGLB_KEY_RETURN),
					o->snat, spared_by(o));
		if (err)
			goto remove_reply;
	}

	err = flow->flags & RINGLB_UNKEYED ? 0 : insert_key(rn, request);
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

/* For what no packet opens: a check, or a record. */
static noinline void flow_init_given(struct ringlb_flow *flow, const struct ringlb_opening *o)
{
	enum ringlb_kind kind;

	for (kind = RINGLB_KEY_REPLY; kind < flow->nr_keys; kind++) {
		__be16 *port = ringlb_flow_tuple(flow, kind)->port;

		port[RINGLB_SRC] = o->backend_port ?: port[RINGLB_SRC];
		port[RINGLB_DST] = o->client_port ?: port[RINGLB_DST];
	}
	if (!o->record)
		return;
	flow->is_adopted = false;
	flow->used = (flow->used - o->record->idle) & ~RINGLB_REFERENCED;
	flow->flags = ringlb_record_flags(o->record, flow->is_direct);
	if (flow->flags & RINGLB_OPEN)
		ringlb_backend_open(flow->backend);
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
	flow->flags = first_flags[o->origin] & ~(direct || o->local || o->sent ? RINGLB_UNSENT : 0);
	if (unlikely(!o->seg)) {
		flow_init_given(flow, o);
	} else if (flow->is_connection) {
		ringlb_track_start(flow->sender, o->seg, dir);
		if (!direct && o->origin == RINGLB_ORIGIN_PLACED && !ringlb_flow_is_sctp(flow))
			ringlb_evidence_start_clock(flow);
		if (o->lineup->opts.retry && o->origin == RINGLB_ORIGIN_PLACED)
			ringlb_retry_start(flow, o->seg, o->abandoned);
	} else if (unlikely(o->datagrams)) {
		flow->flags |= RINGLB_ONE_PACKET;
		flow->awaited = o->datagrams;
	}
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
	o->failure = err == -EADDRINUSE ? RINGLB_COUNT_DROP_NOT_ADOPTED : RINGLB_COUNT_DROP_NO_PORT;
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

	if (unlikely(o->origin >= ARRAY_SIZE(counter))) {
		if (o->record && !o->record->hint)
			ringlb_count(rn, RINGLB_COUNT_RESTORED);
		return;
	}
	ringlb_stats_inc(o->backend->stats, RINGLB_STAT_PLACED);
	ringlb_count(rn, counter[o->origin]);
}

/* A reply or a record shows a connection that exists already, and a check must always run. */
static noinline bool service_has_room(struct ringlb_net *rn, const struct ringlb_opening *o,
				      u32 shard)
{
	const struct ringlb_service *service = o->lineup->service;
	u32 uncounted = o->origin == RINGLB_ORIGIN_CANDIDATE;

	if (o->origin == RINGLB_ORIGIN_LEARNED || o->origin >= RINGLB_ORIGIN_PINNED)
		return true;
	while (ringlb_gauge_read(&service->open) + uncounted > o->lineup->opts.max_flows)
		if (!ringlb_evict_unsent(rn, service, shard))
			return false;
	return true;
}

/* One of this CPU's own. But the candidates for one tuple must share a lock. */
static u32 choose_shard(const struct ringlb_net *rn, const struct ringlb_opening *o)
{
	u32 index = ringlb_shard_of_tuple(rn, o->request);

	if (unlikely(o->origin == RINGLB_ORIGIN_CANDIDATE))
		return index;
	return (smp_processor_id() * RINGLB_SHARDS_PER_CPU + index % RINGLB_SHARDS_PER_CPU) &
	       rn->shard_mask;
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
	u32 index = choose_shard(rn, o);
	struct ringlb_shard *shard = &rn->shards[index];
	struct ringlb_flow *flow;
	int err;

	if (o->snat && is_midstream(o) && !o->record)
		return ringlb_opening_fail(o, RINGLB_COUNT_DROP_NOT_ADOPTED);
	if (o->lineup->opts.max_flows && !service_has_room(rn, o, index))
		return ringlb_opening_fail(o, RINGLB_COUNT_DROP_SERVICE_FULL);
	if (unlikely(o->former))
		ringlb_flow_retire(rn, o->former);
	/* A peer's record never pushes out a flow of this host. */
	if (unlikely(is_hint(o) ? !ringlb_entry_take_free(rn, index) :
				  !ringlb_entry_reserve(rn, o->lineup, index)))
		return ringlb_opening_fail(o, RINGLB_COUNT_DROP_TABLE_FULL);

	/* The commonest kinds get code with their sizes known. */
	if (!o->snat && ringlb_is_ipv4(o->request->words))
		flow = direct ? flow_alloc(o, 1, RINGLB_IPV4_WORDS) :
				flow_alloc(o, 2, RINGLB_IPV4_WORDS);
	else
		flow = flow_alloc(o, direct ? 1 : o->snat ? 3 : 2, o->request->words);
	if (!flow) {
		atomic_dec(&rn->entries);
		return ringlb_opening_fail(o, RINGLB_COUNT_DROP_NO_MEMORY);
	}
	flow_init(flow, o, direct);
	flow->shard = index;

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

/*
 * For a health check. In a direct mode, sends the next connection with this tuple to
 * @backend. With @snat, the tuple goes to the backend already, and gets a new source.
 */
int ringlb_pin(struct ringlb_net *rn, struct ringlb_backend *backend,
	       const struct ringlb_tuple *request, const struct ringlb_pool *snat)
{
	struct ringlb_opening o = {
		.lineup = ringlb_service_lineup(backend->service),
		.backend = backend,
		.request = request,
		.snat = snat,
		.backend_port = request->port[RINGLB_DST],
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
