// SPDX-License-Identifier: GPL-2.0
#include "flow/evict.h"
#include "flow/evidence.h"
#include "flow/expire.h"
#include "flow/former.h"
#include "flow/sharing.h"
#include "flow/tie.h"

#define HALF_OPEN_TIMEOUT	(30 * HZ)
#define CLOSED_TIMEOUT		(60 * HZ)	/* a backend's TIME-WAIT */
#define SWEEP_PER_SECOND	65536
#define LONGEST_PAUSE		4	/* seconds, between two sweeps */

/* A connection that we ended must not be adopted again, however late its client speaks. */
static u32 cut_timeout(const struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = rcu_dereference(flow->backend->service->lineup);

	if (!lineup || !(ringlb_flow_flags(flow) & RINGLB_SEVERED))
		return CLOSED_TIMEOUT;
	return max_t(u32, ringlb_flow_idle_limit(flow, lineup), CLOSED_TIMEOUT);
}

/* How long it lasts without a packet. @lineup is its ringlb_flow_lineup(). */
u32 ringlb_flow_timeout(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup)
{
	u32 flags = ringlb_flow_flags(flow);
	u32 timeout = U32_MAX;

	if (!lineup)
		return cut_timeout(flow);
	/* Its owner may have been about to announce it again. */
	if (flags & RINGLB_HINT)
		return ringlb_flow_idle_limit(flow, lineup) + ringlb_sharing_period(flow, lineup);
	if (flags & RINGLB_CLOSED)
		timeout = CLOSED_TIMEOUT;
	else if (flags & RINGLB_CLIENT_FIN && flow->is_direct)
		timeout = RINGLB_DIRECT_FIN_TIMEOUT;
	else if (flags & RINGLB_PINNED || (flow->is_connection && !(flags & RINGLB_CONFIRMED)))
		timeout = HALF_OPEN_TIMEOUT;

	if (ringlb_former_is_alive(flow))
		timeout = max_t(u32, timeout, RINGLB_DIRECT_FIN_TIMEOUT);
	return min(timeout, ringlb_flow_idle_limit(flow, lineup));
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

static void age_tie(struct ringlb_net *rn, struct ringlb_flow *tie)
{
	if (ringlb_tie_has_lapsed(rn, tie))
		ringlb_flow_remove(rn, tie);
	else if (ringlb_sharing_matters(rn, tie))
		ringlb_sharing_sweep(rn, tie);
}

/* Does what time has made due. Returns true if the flow's two ends should be reset. */
bool ringlb_flow_age(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	bool reset = false;

	if (lineup && lineup->persist && !ringlb_flow_is_tie(flow))
		ringlb_tie_review(rn, flow, lineup);

	if (ringlb_flow_is_tie(flow)) {
		age_tie(rn, flow);
	} else if (!lineup && !(ringlb_flow_flags(flow) & RINGLB_CUT)) {
		reset = !ringlb_flow_remove_hint(rn, flow) && ringlb_flow_cut(rn, flow);
	} else if (ringlb_flow_idle(flow) >= ringlb_flow_timeout(flow, lineup)) {
		ringlb_flow_remove(rn, flow);
		ringlb_count(rn, RINGLB_COUNT_EXPIRED);
	} else {
		if (ringlb_flow_flags(flow) & RINGLB_ON_TRIAL)
			ringlb_evidence_sweep(rn, flow);
		mark_idleness(rn, flow);
		ringlb_former_age(flow);
		if (ringlb_sharing_matters(rn, flow))
			ringlb_sharing_sweep(rn, flow);
	}

	/* The operator has lowered max-flows. */
	if (atomic_read(&rn->entries) > READ_ONCE(rn->max_flows) &&
	    ringlb_entries(rn) > READ_ONCE(rn->max_flows))
		ringlb_evict(rn);
	return reset;
}

void ringlb_flows_sweep(struct ringlb_net *rn, ringlb_visit_fn *visit)
{
	struct ringlb_walk walk = {};

	rn->sweep_began[1] = rn->sweep_began[0];
	rn->sweep_began[0] = get_jiffies_64();
	if (ringlb_entries(rn))
		while (ringlb_walk_batch(rn, &walk, visit, NULL))
			;
	ringlb_table_fit(rn);
}

/* A larger table is swept less often, as far as that keeps timeouts about right. */
void ringlb_expire_start(struct ringlb_net *rn)
{
	u32 pause = min(1 + atomic_read(&rn->entries) / SWEEP_PER_SECOND, LONGEST_PAUSE);

	queue_delayed_work(system_dfl_wq, &rn->expire_work, pause * HZ);
}

/* Has the flows of backends that have just gone cut at once. */
void ringlb_expire_now(struct ringlb_net *rn)
{
	mod_delayed_work(system_dfl_wq, &rn->expire_work, 0);
}

static bool remove_flow(struct ringlb_net *rn, struct ringlb_flow *flow, void *arg)
{
	ringlb_flow_remove(rn, flow);
	return false;
}

/* No hook may be running. */
void ringlb_flows_flush(struct ringlb_net *rn)
{
	struct ringlb_walk walk = {};

	while (ringlb_entries(rn) && ringlb_walk_batch(rn, &walk, remove_flow, NULL))
		;
	ringlb_table_fit(rn);
}
