// SPDX-License-Identifier: GPL-2.0
#include "flow/evidence.h"
#include "flow/sharing.h"
#include "flow/state.h"
#include "flow/table.h"

/*
 * Forged packets get replies too, so only a TCP client that has acknowledged
 * the backend's sequence number proves that it is real.
 */
static __always_inline enum ringlb_rank rank_of(const struct ringlb_flow *flow, u32 flags)
{
	if (flags & RINGLB_CUT)
		return RINGLB_RANK_CUT;
	if (flags & RINGLB_HINT)
		return RINGLB_RANK_HINT;
	if (!(flags & (RINGLB_ANSWERED | RINGLB_PINNED)))
		return RINGLB_RANK_UNANSWERED;
	if (!(flags & RINGLB_CONFIRMED) || !(flags & (RINGLB_OPEN | RINGLB_TIE)))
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
	    (ringlb_flow_flags(flow) & RINGLB_CLOSING || READ_ONCE(flow->backend->down)))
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
	bool half_closes = flow->is_direct && flags & ~flow->flags & RINGLB_CLIENT_FIN;
	u32 fins = flags & RINGLB_CLOSING;

	lockdep_assert_held(&shard->lock);
	if (ringlb_evidence_is_in(flow, flags))
		flags = ringlb_evidence_weigh_locked(flow, flags);
	/* Any two of them. */
	if (fins & (fins - 1))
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
	ringlb_sharing_review_locked(rn, flow, half_closes);
}

/* For a new flow whose keys are in the table. */
void ringlb_flow_enter_locked(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	if (flow->flags & RINGLB_UNSENT)
		atomic_inc(unsent_of(rn, flow));
	enlist(ringlb_flow_shard(rn, flow), flow, ringlb_flow_rank(flow));
	ringlb_sharing_review_locked(rn, flow, false);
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
	else if (flow->flags & RINGLB_TIE)
		ringlb_backend_untie(flow->backend);
	WRITE_ONCE(flow->flags, (flow->flags & ~RINGLB_OPEN) | RINGLB_REMOVED);
	ringlb_sharing_review_locked(rn, flow, false);
	atomic_dec(&rn->entries);
	ringlb_flow_free(flow);
}

void ringlb_flow_remove_locked(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	enum ringlb_kind kind;

	if (flow->flags & RINGLB_REMOVED)
		return;
	for (kind = 0; kind < flow->nr_keys; kind++)
		if (kind != RINGLB_KEY_REQUEST || !(flow->flags & RINGLB_UNKEYED))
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

static void retire_locked(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	if (flow->is_direct || flow->flags & (RINGLB_UNSENT | RINGLB_HINT)) {
		ringlb_flow_remove_locked(rn, flow);
	} else if (!(flow->flags & (RINGLB_REMOVED | RINGLB_UNKEYED))) {
		ringlb_key_remove(rn, ringlb_flow_key(flow, RINGLB_KEY_REQUEST));
		ringlb_flow_touch(flow);
		set_flags(rn, flow, (flow->flags & ~RINGLB_SEVERED) |
				    RINGLB_DETACHED | RINGLB_CUT | RINGLB_CLOSED);
	}
}

/* Frees the client's tuple for a new flow. If replies may yet come, it stays to drop them. */
void ringlb_flow_retire(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	retire_locked(rn, flow);
	spin_unlock(&shard->lock);
}

/*
 * The same, unless it has been answered or has ended. An answer that another CPU is
 * forwarding either is seen here, or finds afterwards that the flow is detached.
 */
bool ringlb_flow_abandon(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);
	bool waiting;

	spin_lock(&shard->lock);
	waiting = !(flow->flags & (RINGLB_ANSWERED | RINGLB_CLOSED | RINGLB_REMOVED));
	if (waiting)
		retire_locked(rn, flow);
	spin_unlock(&shard->lock);
	return waiting;
}

/* Gives a hint these flags, which may make it this host's own flow. Its shard is locked. */
static void recast_hint(struct ringlb_net *rn, struct ringlb_flow *flow, u32 flags)
{
	if ((flow->flags & (RINGLB_HINT | RINGLB_REMOVED)) != RINGLB_HINT)
		return;
	if (flags & RINGLB_OPEN)
		ringlb_backend_open(flow->backend);
	if (!(flags & RINGLB_HINT))
		ringlb_count(rn, RINGLB_COUNT_RESTORED);
	set_flags(rn, flow, flags);
}

/* A packet has come for it. */
void ringlb_flow_claim_hint(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);
	u32 open;

	spin_lock(&shard->lock);
	open = flow->flags & (RINGLB_CLIENT_FIN | RINGLB_CLOSED) ? 0 : RINGLB_OPEN;
	recast_hint(rn, flow, (flow->flags & ~RINGLB_HINT) | open);
	spin_unlock(&shard->lock);
}

/* Another record has come for it. Peers pass on each other's, so it may be an older one. */
void ringlb_flow_renew_hint(struct ringlb_net *rn, struct ringlb_flow *flow, u32 flags, u32 idle)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	if (idle < ringlb_flow_idle(flow))
		WRITE_ONCE(flow->used, ((u32)jiffies - idle) & ~RINGLB_REFERENCED);
	recast_hint(rn, flow, flags);
	spin_unlock(&shard->lock);
}

/* False if it is no hint, or no longer. */
bool ringlb_flow_remove_hint(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);
	bool hint;

	spin_lock(&shard->lock);
	hint = flow->flags & RINGLB_HINT;
	if (hint)
		ringlb_flow_remove_locked(rn, flow);
	spin_unlock(&shard->lock);
	return hint;
}

/*
 * For a flow that has lost its backend. Returns true if that ends a connection
 * whose sequence numbers are known, so that its ends can be reset. A service that
 * is deleted whole ends none: it may be added again, and adopt them.
 */
bool ringlb_flow_cut(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);
	bool severed = false, confirmed, synced;

	spin_lock(&shard->lock);
	confirmed = flow->flags & RINGLB_CONFIRMED;
	synced = !(flow->flags & RINGLB_UNSYNCED);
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
	return severed && confirmed && synced;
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

enum ringlb_flow_state ringlb_flow_state(const struct ringlb_flow *flow)
{
	u32 flags = ringlb_flow_flags(flow);

	if (flags & RINGLB_TIE)
		return RINGLB_FLOW_TIE;
	if (flags & RINGLB_CLOSED || !ringlb_flow_lineup(flow))
		return RINGLB_FLOW_CLOSED;
	if (flags & RINGLB_CLOSING)
		return RINGLB_FLOW_CLOSING;
	if (flags & RINGLB_CONFIRMED)
		return RINGLB_FLOW_ESTABLISHED;
	return flags & RINGLB_ANSWERED ? RINGLB_FLOW_ANSWERED : RINGLB_FLOW_UNANSWERED;
}
