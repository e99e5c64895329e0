// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <net/dst.h>

#include "flow/table.h"

#define SHARDS_PER_CPU	4

int ringlb_flows_init(struct ringlb_net *rn)
{
	u32 i, rank, count;

	count = min_t(u32, roundup_pow_of_two(SHARDS_PER_CPU * num_possible_cpus()),
		      BIT(RINGLB_SHARD_BITS));
	rn->shards = kcalloc(count, sizeof(*rn->shards), GFP_KERNEL);
	if (!rn->shards)
		return -ENOMEM;
	rn->shard_mask = count - 1;
	for (i = 0; i < count; i++) {
		spin_lock_init(&rn->shards[i].lock);
		for (rank = 0; rank < RINGLB_RANK_PROTECTED; rank++)
			INIT_LIST_HEAD(&rn->shards[i].oldest[rank]);
	}

	if (rhashtable_init(&rn->flows, &ringlb_key_params)) {
		kfree(rn->shards);
		return -ENOMEM;
	}
	return 0;
}

void ringlb_flows_free(struct ringlb_net *rn)
{
	rhashtable_destroy(&rn->flows);
	kfree(rn->shards);
}

struct ringlb_key *ringlb_key_find(struct ringlb_net *rn, const struct ringlb_tuple *t)
{
	return __ringlb_key_find(rn, t);
}

/* Returns NULL, the key that already has the tuple, or an error pointer. */
struct ringlb_key *ringlb_key_insert(struct ringlb_net *rn, struct ringlb_key *key)
{
	return rhashtable_lookup_get_insert_key(&rn->flows, &key->tuple, &key->node,
						ringlb_key_params);
}

void ringlb_key_remove(struct ringlb_net *rn, struct ringlb_key *key)
{
	rhashtable_remove_fast(&rn->flows, &key->node, ringlb_key_params);
}

/*
 * Forged packets get replies too, so only a TCP client that has acknowledged
 * the backend's sequence number proves that it is real.
 */
static enum ringlb_rank flow_rank(const struct ringlb_flow *flow)
{
	if (!(flow->flags & (RINGLB_ANSWERED | RINGLB_PINNED)))
		return RINGLB_RANK_UNANSWERED;
	if (!(flow->flags & RINGLB_CONFIRMED) || !(flow->flags & RINGLB_OPEN))
		return RINGLB_RANK_ANSWERED;
	if (!ringlb_flow_is_tcp(flow) || ringlb_flow_is_direct(flow))
		return RINGLB_RANK_ACTIVE;
	return RINGLB_RANK_PROTECTED;
}

void ringlb_flow_enlist(struct ringlb_shard *shard, struct ringlb_flow *flow)
{
	enum ringlb_rank rank = flow_rank(flow);

	if (rank == RINGLB_RANK_PROTECTED)
		return;
	list_add_tail(&flow->rank_node, &shard->oldest[rank]);
	WRITE_ONCE(shard->count[rank], shard->count[rank] + 1);
}

static void flow_delist(struct ringlb_shard *shard, struct ringlb_flow *flow)
{
	enum ringlb_rank rank = flow_rank(flow);

	if (rank == RINGLB_RANK_PROTECTED)
		return;
	list_del(&flow->rank_node);
	WRITE_ONCE(shard->count[rank], shard->count[rank] - 1);
}

static void flow_set_flags(struct ringlb_shard *shard, struct ringlb_flow *flow,
			   u16 flags)
{
	if (flags & RINGLB_CLIENT_FIN && flags & RINGLB_BACKEND_FIN)
		flags |= RINGLB_CLOSED;
	if (flags & RINGLB_CLOSED && flags & RINGLB_OPEN) {
		flags &= ~RINGLB_OPEN;
		ringlb_backend_close(flow->backend);
	}
	flow_delist(shard, flow);
	WRITE_ONCE(flow->flags, flags);
	ringlb_flow_enlist(shard, flow);
}

static void flow_free_rcu(struct rcu_head *rcu)
{
	struct ringlb_flow *flow = container_of(rcu, struct ringlb_flow, rcu);

	dst_release(rcu_dereference_raw(flow->shortcut[RINGLB_REQUEST].dst));
	dst_release(rcu_dereference_raw(flow->shortcut[RINGLB_REPLY].dst));
	ringlb_backend_put(flow->backend);
	kfree(flow);
}

/* Ends a flow that has no key in the table and is on no list. */
void ringlb_flow_release(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	if (flow->flags & RINGLB_OPEN)
		ringlb_backend_close(flow->backend);
	WRITE_ONCE(flow->flags, (flow->flags & ~RINGLB_OPEN) | RINGLB_REMOVED);
	atomic_dec(&rn->entries);
	call_rcu(&flow->rcu, flow_free_rcu);
}

void ringlb_flow_remove_locked(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	enum ringlb_kind kind;

	if (flow->flags & RINGLB_REMOVED)
		return;
	for (kind = 0; kind < flow->nr_keys; kind++)
		if (kind != RINGLB_KEY_REQUEST || !(flow->flags & RINGLB_DETACHED))
			ringlb_key_remove(rn, ringlb_flow_key(flow, kind));
	flow_delist(ringlb_flow_shard(rn, flow), flow);
	ringlb_flow_release(rn, flow);
}

void ringlb_flow_remove(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	ringlb_flow_remove_locked(rn, flow);
	spin_unlock(&shard->lock);
}

void ringlb_flow_mark(struct ringlb_net *rn, struct ringlb_flow *flow, u16 flags)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	if (!(flow->flags & RINGLB_REMOVED))
		flow_set_flags(shard, flow, flow->flags | flags);
	spin_unlock(&shard->lock);
}

/* Frees the client's tuple for a new flow, but stays to catch late replies. */
void ringlb_flow_retire(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	if (ringlb_flow_is_direct(flow)) {
		ringlb_flow_remove_locked(rn, flow);
	} else if (!(flow->flags & (RINGLB_REMOVED | RINGLB_DETACHED))) {
		ringlb_key_remove(rn, ringlb_flow_key(flow, RINGLB_KEY_REQUEST));
		WRITE_ONCE(flow->used, (u32)jiffies);
		flow_set_flags(shard, flow, flow->flags | RINGLB_DETACHED |
					    RINGLB_CUT | RINGLB_CLOSED);
	}
	spin_unlock(&shard->lock);
}

/* Makes a candidate the client's flow. False if another was first. */
bool ringlb_flow_promote(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	const u16 waiting = RINGLB_CANDIDATE | RINGLB_DETACHED | RINGLB_CLOSED;
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);
	bool won;

	spin_lock(&shard->lock);
	if ((flow->flags & (RINGLB_CANDIDATE | RINGLB_REMOVED)) == RINGLB_CANDIDATE &&
	    !ringlb_key_insert(rn, ringlb_flow_key(flow, RINGLB_KEY_REQUEST))) {
		ringlb_backend_open(flow->backend);
		flow_set_flags(shard, flow, (flow->flags & ~waiting) | RINGLB_OPEN);
		ringlb_stats_inc(flow->backend->stats, RINGLB_STAT_PLACED);
		ringlb_count(rn, RINGLB_COUNT_ADOPTED);
	}
	won = !(flow->flags & RINGLB_CANDIDATE);
	spin_unlock(&shard->lock);
	return won;
}

/* Older kernels keep, across a resize, a pointer to a key that may have been freed. */
void ringlb_flow_walk_start(struct rhashtable_iter *iter) __acquires(RCU)
{
	if (rhashtable_walk_start_check(iter))
		iter->p = NULL;
}

/* The next flow of a started walk. A resize makes it start again. */
struct ringlb_flow *ringlb_flow_walk(struct rhashtable_iter *iter)
{
	const struct ringlb_key *key;

	while ((key = rhashtable_walk_next(iter))) {
		/* The last key is the one that every flow has in the table. */
		if (!IS_ERR(key) &&
		    key->tuple.kind == ringlb_flow_last(ringlb_key_flow(key)))
			return ringlb_key_flow(key);
	}
	return NULL;
}
