// SPDX-License-Identifier: GPL-2.0
/* How flows leave the table: by age, by eviction, or all at once. */
#include "flow/expire.h"

#define HALF_OPEN_TIMEOUT	(30 * HZ)
#define CLOSED_TIMEOUT		(60 * HZ)	/* a backend's TIME-WAIT */
#define BACKEND_FIN_TIMEOUT	(120 * HZ)
#define ANSWER_TIME		HZ
#define UNANSWERED_RESERVE	8	/* one for this many answered flows */
#define NEAR_SHARDS		8U
#define SWEEP_PER_SECOND	65536

u32 ringlb_flow_timeout(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup)
{
	u16 flags = ringlb_flow_flags(flow);
	u32 timeout = U32_MAX;

	if (!lineup)
		return CLOSED_TIMEOUT;
	if (flags & RINGLB_CLOSED)
		timeout = CLOSED_TIMEOUT;
	else if (flags & RINGLB_BACKEND_FIN)
		timeout = BACKEND_FIN_TIMEOUT;
	else if (flags & RINGLB_PINNED ||
		 (ringlb_flow_is_tcp(flow) && !(flags & RINGLB_CONFIRMED)))
		timeout = HALF_OPEN_TIMEOUT;
	return min(timeout, lineup->idle);
}

/*
 * When answered flows fill the table, the one unanswered flow is a real client
 * waiting for its SYN-ACK. So a few are given the time to be answered.
 */
static bool deserves_time(const struct ringlb_shard *shard, const struct ringlb_flow *flow)
{
	return shard->count[RINGLB_RANK_UNANSWERED] * UNANSWERED_RESERVE <=
	       shard->count[RINGLB_RANK_ANSWERED] &&
	       ringlb_flow_idle(flow) < ANSWER_TIME;
}

static bool evict_from(struct ringlb_net *rn, struct ringlb_shard *shard,
		       enum ringlb_rank rank, bool patient)
{
	struct ringlb_flow *flow;

	if (!READ_ONCE(shard->count[rank]))
		return false;

	spin_lock(&shard->lock);
	flow = list_first_entry_or_null(&shard->oldest[rank], struct ringlb_flow,
					rank_node);
	if (flow && patient && deserves_time(shard, flow))
		flow = NULL;
	if (flow)
		ringlb_flow_remove_locked(rn, flow);
	spin_unlock(&shard->lock);
	return flow;
}

static bool evict_rank(struct ringlb_net *rn, u32 first, enum ringlb_rank rank,
		       bool patient)
{
	static const enum ringlb_counter counter[] = {
		[RINGLB_RANK_UNANSWERED]	= RINGLB_COUNT_EVICT_UNANSWERED,
		[RINGLB_RANK_ANSWERED]		= RINGLB_COUNT_EVICT_ANSWERED,
		[RINGLB_RANK_ACTIVE]		= RINGLB_COUNT_EVICT_ACTIVE,
	};
	u32 i, shards = rn->shard_mask + 1;

	for (i = 0; i < (patient ? min(shards, NEAR_SHARDS) : shards); i++) {
		if (evict_from(rn, &rn->shards[(first + i) & rn->shard_mask], rank, patient)) {
			ringlb_count(rn, counter[rank]);
			return true;
		}
	}
	return false;
}

/* Removes one unprotected flow, if there is one. No shard may be locked. */
bool ringlb_evict(struct ringlb_net *rn, u32 first_shard, bool spare_active)
{
	return evict_rank(rn, first_shard, RINGLB_RANK_UNANSWERED, true) ||
	       evict_rank(rn, first_shard, RINGLB_RANK_ANSWERED, false) ||
	       evict_rank(rn, first_shard, RINGLB_RANK_UNANSWERED, false) ||
	       (!spare_active && evict_rank(rn, first_shard, RINGLB_RANK_ACTIVE, false));
}

static void age_flow(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);

	if (!lineup && !(ringlb_flow_flags(flow) & RINGLB_CUT)) {
		/* However long it was idle, its backend may yet speak. */
		WRITE_ONCE(flow->used, (u32)jiffies);
		ringlb_flow_mark(rn, flow, RINGLB_CUT | RINGLB_CLOSED);
	} else if (ringlb_flow_idle(flow) >= ringlb_flow_timeout(flow, lineup)) {
		ringlb_flow_remove(rn, flow);
		ringlb_count(rn, RINGLB_COUNT_EXPIRED);
	}

	/* The operator has lowered max-flows. */
	if (atomic_read(&rn->entries) > READ_ONCE(rn->max_flows))
		ringlb_evict(rn, get_random_u32(), false);
}

/* In short batches, so that packets never wait long for the CPU. */
static void sweep(struct ringlb_net *rn,
		  void (*visit)(struct ringlb_net *rn, struct ringlb_flow *flow))
{
	struct rhashtable_iter iter;
	struct ringlb_flow *flow;

	rhashtable_walk_enter(&rn->flows, &iter);
	do {
		int batch = RINGLB_WALK_BATCH;

		ringlb_flow_walk_start(&iter);
		local_bh_disable();
		while (batch-- && (flow = ringlb_flow_walk(&iter)))
			visit(rn, flow);
		local_bh_enable();
		rhashtable_walk_stop(&iter);
		cond_resched();
	} while (flow);
	rhashtable_walk_exit(&iter);
}

/* A larger table is swept less often, which keeps the sweep's share of a CPU. */
void ringlb_expire_start(struct ringlb_net *rn)
{
	queue_delayed_work(system_unbound_wq, &rn->expire_work,
			   (1 + atomic_read(&rn->entries) / SWEEP_PER_SECOND) * HZ);
}

void ringlb_expire_work(struct work_struct *work)
{
	struct ringlb_net *rn = container_of(work, struct ringlb_net, expire_work.work);

	if (atomic_read(&rn->entries))
		sweep(rn, age_flow);
	if (READ_ONCE(rn->hooked))
		ringlb_expire_start(rn);
}

/* No hook may be running. A walk can pass flows over, hence the loop. */
void ringlb_flows_flush(struct ringlb_net *rn)
{
	while (atomic_read(&rn->entries))
		sweep(rn, ringlb_flow_remove);
}
