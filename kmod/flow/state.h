/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flow's state: what may be asked of it, and every way in which it changes.
 * All of these run under RCU with BH off, and take the shard's lock themselves
 * unless their name says "locked".
 */
#ifndef _RINGLB_STATE_H
#define _RINGLB_STATE_H

#include "flow/flow.h"

/* How long an established connection must be quiet before it can count as idle. */
#define RINGLB_IDLE_TIME	(3 * HZ)
#define RINGLB_DORMANT_TIME	(15 * 60 * HZ)

/* For the rest of flow/. */
void ringlb_flow_enter_locked(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_release(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_remove_locked(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_update(struct ringlb_net *rn, struct ringlb_flow *flow, u32 set, u32 clear);
u32 ringlb_flow_idleness(const struct ringlb_flow *flow);
enum ringlb_rank ringlb_flow_rank(const struct ringlb_flow *flow);

void ringlb_flow_remove(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_retire(struct ringlb_net *rn, struct ringlb_flow *flow);
bool ringlb_flow_abandon(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_claim_hint(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_renew_hint(struct ringlb_net *rn, struct ringlb_flow *flow, u32 flags, u32 idle);
bool ringlb_flow_remove_hint(struct ringlb_net *rn, struct ringlb_flow *flow);
bool ringlb_flow_cut(struct ringlb_net *rn, struct ringlb_flow *flow);
bool ringlb_flow_promote(struct ringlb_net *rn, struct ringlb_flow *flow);
enum ringlb_flow_state ringlb_flow_state(const struct ringlb_flow *flow);

static inline bool ringlb_flow_is_open(const struct ringlb_flow *flow)
{
	return ringlb_flow_flags(flow) & RINGLB_OPEN;
}

/* Both ends have shown that they know of it, and it has not closed. */
static inline bool ringlb_flow_is_proven(const struct ringlb_flow *flow)
{
	return !(~ringlb_flow_flags(flow) & (RINGLB_OPEN | RINGLB_CONFIRMED));
}

/* Not one of a flood of SYNs. A direct UDP flow has nothing to prove itself by. */
static inline bool ringlb_flow_is_real(const struct ringlb_flow *flow)
{
	if (flow->is_connection)
		return ringlb_flow_flags(flow) & RINGLB_CONFIRMED;
	return flow->is_direct || ringlb_flow_flags(flow) & RINGLB_ANSWERED;
}

/*
 * A NAT flow opens before routing, and the host may then reject its packet. Until
 * one gets through, a packet that has its REPLY key is some other connection's.
 */
static inline bool ringlb_flow_is_unsent(const struct ringlb_flow *flow)
{
	return ringlb_flow_flags(flow) & RINGLB_UNSENT;
}

/* It only catches its backend's packets: another flow may have the client's tuple. */
static inline bool ringlb_flow_is_detached(const struct ringlb_flow *flow)
{
	return ringlb_flow_flags(flow) & RINGLB_DETACHED;
}

static inline bool ringlb_flow_is_candidate(const struct ringlb_flow *flow)
{
	return (ringlb_flow_flags(flow) & (RINGLB_CANDIDATE | RINGLB_CUT)) == RINGLB_CANDIDATE;
}

/* Another host's flow. It becomes this host's when a packet is tracked. */
static inline bool ringlb_flow_is_hint(const struct ringlb_flow *flow)
{
	return ringlb_flow_flags(flow) & RINGLB_HINT;
}

static inline bool ringlb_flow_is_closed(const struct ringlb_flow *flow)
{
	return ringlb_flow_flags(flow) & RINGLB_CLOSED;
}

static inline bool ringlb_flow_is_in_conntrack(const struct ringlb_flow *flow)
{
	return ringlb_flow_flags(flow) & RINGLB_TRACKED;
}

/* Should an operator see it? Checks, leftovers and hints are not this host's clients. */
static inline bool ringlb_flow_is_shown(const struct ringlb_flow *flow)
{
	return !(ringlb_flow_flags(flow) & (RINGLB_DETACHED | RINGLB_PINNED | RINGLB_HINT));
}

/* It is counted on its backend, and the host has let a request of it through. */
static inline bool ringlb_flow_is_under_way(const struct ringlb_flow *flow)
{
	const u32 unsettled = RINGLB_UNSENT | RINGLB_UNSYNCED | RINGLB_HINT;

	return (ringlb_flow_flags(flow) & (RINGLB_OPEN | unsettled)) == RINGLB_OPEN;
}

/* Neither opening nor closing, which a firewall must see. */
static inline bool ringlb_flow_is_steady(const struct ringlb_flow *flow)
{
	const u32 unsteady = RINGLB_UNSENT | RINGLB_UNSYNCED | RINGLB_CLOSING;
	u32 needed = RINGLB_OPEN | (flow->is_connection ? RINGLB_CONFIRMED : 0);

	return (ringlb_flow_flags(flow) & (needed | unsteady)) == needed;
}

/* Has the fast path what it needs to take a direction, if the service asks for that? */
static inline bool ringlb_flow_is_fast(const struct ringlb_flow *flow)
{
	if (!ringlb_flow_is_steady(flow))
		return false;
	if (flow->is_direct)
		return !flow->is_local && READ_ONCE(flow->ifindex) > 0;
	return READ_ONCE(flow->shortcuts.cookie[RINGLB_REQUEST]) ||
	       READ_ONCE(flow->shortcuts.cookie[RINGLB_REPLY]);
}

/* The device that the client's packets come in by, or for a local client leave by. */
static inline int ringlb_flow_ifindex(const struct ringlb_flow *flow)
{
	return abs(READ_ONCE(flow->ifindex));
}

/* One of its requests has got past routing, IPsec policy and the firewall. */
static inline void ringlb_flow_sent(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	if (ringlb_flow_is_unsent(flow))
		ringlb_flow_update(rn, flow, 0, RINGLB_UNSENT);
}

static inline void ringlb_flow_met_conntrack(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	if (!ringlb_flow_is_in_conntrack(flow))
		ringlb_flow_update(rn, flow, RINGLB_TRACKED, 0);
}

static inline void ringlb_flow_close(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	ringlb_flow_update(rn, flow, RINGLB_CLOSED, 0);
}

#endif /* _RINGLB_STATE_H */
