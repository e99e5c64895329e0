// SPDX-License-Identifier: GPL-2.0
#include "flow/state.h"

/*
 * Forged packets get replies too, so only a TCP client that has acknowledged
 * the backend's sequence number proves that it is real.
 */
static enum ringlb_rank rank_of(const struct ringlb_flow *flow, u32 flags)
{
	if (flags & RINGLB_CUT)
		return RINGLB_RANK_CUT;
	if (!(flags & (RINGLB_ANSWERED | RINGLB_PINNED)))
		return RINGLB_RANK_UNANSWERED;
	if (!(flags & RINGLB_CONFIRMED) || !(flags & RINGLB_OPEN))
		return RINGLB_RANK_ANSWERED;
	if (!flow->is_connection || flow->is_direct)
		return RINGLB_RANK_ACTIVE;
	if (flags & RINGLB_STALLED)
		return RINGLB_RANK_STALLED;
	return flags & RINGLB_DORMANT ? RINGLB_RANK_DORMANT : RINGLB_RANK_PROTECTED;
}

enum ringlb_rank ringlb_flow_rank(const struct ringlb_flow *flow)
{
	return rank_of(flow, ringlb_flow_flags(flow));
}

/* Which of RINGLB_STALLED and RINGLB_DORMANT an established connection deserves now. */
u32 ringlb_flow_idleness(const struct ringlb_flow *flow)
{
	u32 idle = ringlb_flow_idle(flow);

	if (idle >= RINGLB_IDLE_TIME &&
	    (ringlb_flow_flags(flow) & (RINGLB_CLIENT_FIN | RINGLB_BACKEND_FIN) ||
	     READ_ONCE(flow->backend->down)))
		return RINGLB_STALLED;
	return idle >= RINGLB_DORMANT_TIME ? RINGLB_DORMANT : 0;
}

static void enlist(struct ringlb_shard *shard, struct ringlb_flow *flow, enum ringlb_rank rank)
{
	if (rank == RINGLB_RANK_PROTECTED)
		return;
	list_add_tail(&flow->rank_node, &shard->oldest[rank]);
	WRITE_ONCE(shard->count[rank], shard->count[rank] + 1);
}

static void delist(struct ringlb_shard *shard, struct ringlb_flow *flow, enum ringlb_rank rank)
{
	if (rank == RINGLB_RANK_PROTECTED)
		return;
	list_del(&flow->rank_node);
	WRITE_ONCE(shard->count[rank], shard->count[rank] - 1);
}

static atomic_t *unsent_of(const struct ringlb_net *rn, const struct ringlb_flow *flow)
{
	const struct ringlb_tuple *request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);

	return ringlb_unsent(rn, request->addr, request->words);
}

/* The one place where flags change, so that the lists and the counts follow them. */
static void set_flags(struct ringlb_net *rn, struct ringlb_flow *flow, u32 flags)
{
	enum ringlb_rank was = ringlb_flow_rank(flow), rank;
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	lockdep_assert_held(&shard->lock);
	if (flags & RINGLB_CLIENT_FIN && flags & RINGLB_BACKEND_FIN)
		flags |= RINGLB_CLOSED;
	/* A direct flow never shows the backend's FIN. */
	if (flags & RINGLB_CLOSED || (flags & RINGLB_CLIENT_FIN && flow->is_direct))
		flags &= ~RINGLB_OPEN;
	if (flow->flags & ~flags & RINGLB_OPEN)
		ringlb_backend_close(flow->backend);
	if (flow->flags & ~flags & RINGLB_UNSENT)
		atomic_dec(unsent_of(rn, flow));

	WRITE_ONCE(flow->flags, flags);
	rank = rank_of(flow, flags);
	if (rank != was) {
		delist(shard, flow, was);
		enlist(shard, flow, rank);
	}
}

/* For a new flow whose keys are in the table. */
void ringlb_flow_enter_locked(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	if (flow->flags & RINGLB_UNSENT)
		atomic_inc(unsent_of(rn, flow));
	enlist(ringlb_flow_shard(rn, flow), flow, ringlb_flow_rank(flow));
}

void ringlb_flow_update(struct ringlb_net *rn, struct ringlb_flow *flow, u32 set, u32 clear)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	if (!(flow->flags & RINGLB_REMOVED))
		set_flags(rn, flow, (flow->flags & ~clear) | set);
	spin_unlock(&shard->lock);
}

/* Ends a flow that has no key in the table and is on no list. Its shard is locked. */
void ringlb_flow_release(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	if (flow->flags & RINGLB_OPEN)
		ringlb_backend_close(flow->backend);
	WRITE_ONCE(flow->flags, (flow->flags & ~RINGLB_OPEN) | RINGLB_REMOVED);
	atomic_dec(&rn->entries);
	ringlb_flow_free(flow);
}

void ringlb_flow_remove_locked(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	enum ringlb_kind kind;

	if (flow->flags & RINGLB_REMOVED)
		return;
	for (kind = 0; kind < flow->nr_keys; kind++)
		if (kind != RINGLB_KEY_REQUEST || !(flow->flags & RINGLB_DETACHED))
			ringlb_key_remove(rn, ringlb_flow_key(flow, kind));
	if (flow->flags & RINGLB_UNSENT)
		atomic_dec(unsent_of(rn, flow));
	delist(ringlb_flow_shard(rn, flow), flow, ringlb_flow_rank(flow));
	ringlb_flow_release(rn, flow);
}

void ringlb_flow_remove(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	ringlb_flow_remove_locked(rn, flow);
	spin_unlock(&shard->lock);
}

/* Frees the client's tuple for a new flow. If replies may yet come, it stays to drop them. */
void ringlb_flow_retire(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	if (flow->is_direct || flow->flags & RINGLB_UNSENT) {
		ringlb_flow_remove_locked(rn, flow);
	} else if (!(flow->flags & (RINGLB_REMOVED | RINGLB_DETACHED))) {
		ringlb_key_remove(rn, ringlb_flow_key(flow, RINGLB_KEY_REQUEST));
		ringlb_flow_touch(flow);
		set_flags(rn, flow, (flow->flags & ~RINGLB_SEVERED) |
				    RINGLB_DETACHED | RINGLB_CUT | RINGLB_CLOSED);
	}
	spin_unlock(&shard->lock);
}

/*
 * For a flow that has lost its backend. Returns true if that ends a connection
 * whose sequence numbers are known, so that its ends can be reset. A service that
 * is deleted whole ends none: it may be added again, and adopt them.
 */
bool ringlb_flow_cut(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);
	bool severed = false, confirmed;

	spin_lock(&shard->lock);
	confirmed = flow->flags & RINGLB_CONFIRMED;
	if (!(flow->flags & (RINGLB_REMOVED | RINGLB_CUT))) {
		severed = flow->is_connection && flow->flags & RINGLB_OPEN &&
			  (confirmed || flow->is_adopted) && !(flow->flags & RINGLB_UNSENT) &&
			  rcu_access_pointer(flow->backend->service->lineup);
		/* However long it was idle, its backend may yet speak. */
		WRITE_ONCE(flow->used, (u32)jiffies & ~RINGLB_REFERENCED);
		set_flags(rn, flow, flow->flags | RINGLB_CUT | RINGLB_CLOSED |
				    (severed ? RINGLB_SEVERED : 0));
	}
	spin_unlock(&shard->lock);
	return severed && confirmed;
}

/* Makes a candidate the client's flow. False if another was first. */
bool ringlb_flow_promote(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	const u32 waiting = RINGLB_CANDIDATE | RINGLB_DETACHED | RINGLB_CLOSED;
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);
	bool won;

	spin_lock(&shard->lock);
	if ((flow->flags & (RINGLB_CANDIDATE | RINGLB_REMOVED)) == RINGLB_CANDIDATE &&
	    !ringlb_key_insert(rn, ringlb_flow_key(flow, RINGLB_KEY_REQUEST))) {
		ringlb_backend_open(flow->backend);
		set_flags(rn, flow, (flow->flags & ~waiting) | RINGLB_OPEN);
		ringlb_stats_inc(flow->backend->stats, RINGLB_STAT_PLACED);
		ringlb_count(rn, RINGLB_COUNT_ADOPTED);
	}
	won = !(flow->flags & RINGLB_CANDIDATE);
	spin_unlock(&shard->lock);
	return won;
}

/* As the operator sees it. */
enum ringlb_flow_state ringlb_flow_state(const struct ringlb_flow *flow)
{
	u32 flags = ringlb_flow_flags(flow);

	if (flags & RINGLB_CLOSED || !ringlb_flow_lineup(flow))
		return RINGLB_FLOW_CLOSED;
	if (flags & (RINGLB_CLIENT_FIN | RINGLB_BACKEND_FIN))
		return flow->is_direct ? RINGLB_FLOW_CLOSED : RINGLB_FLOW_CLOSING;
	if (flags & RINGLB_CONFIRMED)
		return RINGLB_FLOW_ESTABLISHED;
	return flags & RINGLB_ANSWERED ? RINGLB_FLOW_ANSWERED : RINGLB_FLOW_UNANSWERED;
}
