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
	rn->unsent = kcalloc(BIT(RINGLB_UNSENT_BITS), sizeof(*rn->unsent), GFP_KERNEL);
	if (!rn->shards || !rn->unsent || rhashtable_init(&rn->flows, &ringlb_key_params)) {
		kfree(rn->unsent);
		kfree(rn->shards);
		return -ENOMEM;
	}

	rn->shard_mask = count - 1;
	for (i = 0; i < count; i++) {
		spin_lock_init(&rn->shards[i].lock);
		for (rank = 0; rank < RINGLB_RANK_PROTECTED; rank++)
			INIT_LIST_HEAD(&rn->shards[i].oldest[rank]);
	}
	return 0;
}

void ringlb_flows_free(struct ringlb_net *rn)
{
	rhashtable_destroy(&rn->flows);
	kfree(rn->unsent);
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

static void flow_free_rcu(struct rcu_head *rcu)
{
	struct ringlb_flow *flow = container_of(rcu, struct ringlb_flow, rcu);

	if (!flow->is_direct) {
		dst_release(rcu_dereference_raw(flow->shortcuts.dst[RINGLB_REQUEST]));
		dst_release(rcu_dereference_raw(flow->shortcuts.dst[RINGLB_REPLY]));
	} else if (flow->direct.former.backend) {
		ringlb_backend_put(flow->direct.former.backend);
	}
	ringlb_backend_put(flow->backend);
	kfree(flow);
}

/* Once the packets that may have found it are done. */
void ringlb_flow_free(struct ringlb_flow *flow)
{
	call_rcu(&flow->rcu, flow_free_rcu);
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
