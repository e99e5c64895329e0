// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <net/dst.h>

#include "flow/table.h"

int ringlb_flows_init(struct ringlb_net *rn)
{
	u32 i, rank, count;

	count = min_t(u32, roundup_pow_of_two(RINGLB_SHARDS_PER_CPU * nr_cpu_ids),
		      RINGLB_MAX_SHARDS);
	rn->shards = kcalloc(count, sizeof(*rn->shards), GFP_KERNEL);
	rn->unsent = kcalloc(BIT(RINGLB_UNSENT_BITS), sizeof(*rn->unsent), GFP_KERNEL);
	if (!rn->shards || !rn->unsent || ringlb_table_init(rn)) {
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
	ringlb_table_free(rn);
	kfree(rn->unsent);
	kfree(rn->shards);
}

struct ringlb_key *ringlb_key_find(struct ringlb_net *rn, const struct ringlb_tuple *t)
{
	return __ringlb_key_find(rn, t, t->words);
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
