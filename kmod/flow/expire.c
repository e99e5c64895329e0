// SPDX-License-Identifier: GPL-2.0
#include "flow/evict.h"
#include "flow/expire.h"
#include "flow/former.h"

#define HALF_OPEN_TIMEOUT	(30 * HZ)
#define CLOSED_TIMEOUT		(60 * HZ)	/* a backend's TIME-WAIT */
#define SWEEP_PER_SECOND	65536
#define COSTLY_VISIT		32	/* in plain ones */

/* A connection that we ended must not be adopted again, however late its client speaks. */
static u32 cut_timeout(const struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = rcu_dereference(flow->backend->service->lineup);

	if (!lineup || !(ringlb_flow_flags(flow) & RINGLB_SEVERED))
		return CLOSED_TIMEOUT;
	return max_t(u32, lineup->idle, CLOSED_TIMEOUT);
}

/* How long it lasts without a packet. @lineup is its ringlb_flow_lineup(). */
u32 ringlb_flow_timeout(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup)
{
	u32 flags = ringlb_flow_flags(flow);
	u32 timeout = U32_MAX;

	if (!lineup)
		return cut_timeout(flow);
	if (flags & RINGLB_CLOSED)
		timeout = CLOSED_TIMEOUT;
	else if (flags & RINGLB_CLIENT_FIN && flow->is_direct)
		timeout = RINGLB_DIRECT_FIN_TIMEOUT;
	else if (flags & RINGLB_PINNED || (flow->is_connection && !(flags & RINGLB_CONFIRMED)))
		timeout = HALF_OPEN_TIMEOUT;

	if (ringlb_former_is_alive(flow))
		timeout = max_t(u32, timeout, RINGLB_DIRECT_FIN_TIMEOUT);
	return min(timeout, lineup->idle);
}

/* Idle connections go on the eviction lists here, and come off them when they wake. */
static void mark_idleness(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	const u32 marks = RINGLB_STALLED | RINGLB_DORMANT;
	u32 deserved;

	if (ringlb_flow_rank(flow) <= RINGLB_RANK_ACTIVE)
		return;
	deserved = ringlb_flow_idleness(flow);
	if (deserved != (ringlb_flow_flags(flow) & marks))
		ringlb_flow_update(rn, flow, deserved, marks);
}

/* Does what time has made due. Returns true if the flow's two ends should be reset. */
bool ringlb_flow_age(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	bool reset = false;

	if (!lineup && !(ringlb_flow_flags(flow) & RINGLB_CUT)) {
		reset = ringlb_flow_cut(rn, flow);
	} else if (ringlb_flow_idle(flow) >= ringlb_flow_timeout(flow, lineup)) {
		ringlb_flow_remove(rn, flow);
		ringlb_count(rn, RINGLB_COUNT_EXPIRED);
	} else {
		mark_idleness(rn, flow);
	}

	/* The operator has lowered max-flows. */
	if (atomic_read(&rn->entries) > READ_ONCE(rn->max_flows))
		ringlb_evict(rn);
	return reset;
}

/* In short batches, so that packets never wait long for the CPU. */
void ringlb_flows_sweep(struct ringlb_net *rn, ringlb_visit_fn *visit)
{
	struct rhashtable_iter iter;
	struct ringlb_flow *flow;

	rhashtable_walk_enter(&rn->flows, &iter);
	do {
		int batch = RINGLB_WALK_BATCH;

		ringlb_flow_walk_start(&iter);
		local_bh_disable();
		while (batch > 0 && (flow = ringlb_flow_walk(&iter)))
			batch -= visit(rn, flow) ? COSTLY_VISIT : 1;
		local_bh_enable();
		rhashtable_walk_stop(&iter);
		cond_resched();
	} while (flow);
	rhashtable_walk_exit(&iter);
}

/* A larger table is swept less often, so that the sweep takes no larger share of a CPU. */
void ringlb_expire_start(struct ringlb_net *rn)
{
	queue_delayed_work(system_unbound_wq, &rn->expire_work,
			   (1 + atomic_read(&rn->entries) / SWEEP_PER_SECOND) * HZ);
}

/* Has the flows of backends that have just gone cut at once. */
void ringlb_expire_now(struct ringlb_net *rn)
{
	mod_delayed_work(system_unbound_wq, &rn->expire_work, 0);
}

/* The same, and returns when that is done. The sweep does not take the net's lock. */
void ringlb_expire_wait(struct ringlb_net *rn)
{
	ringlb_expire_now(rn);
	flush_delayed_work(&rn->expire_work);
}

static bool remove_flow(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	ringlb_flow_remove(rn, flow);
	return false;
}

/* No hook may be running. A walk can pass flows over, hence the loop. */
void ringlb_flows_flush(struct ringlb_net *rn)
{
	while (atomic_read(&rn->entries))
		ringlb_flows_sweep(rn, remove_flow);
}
