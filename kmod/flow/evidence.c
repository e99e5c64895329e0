// SPDX-License-Identifier: GPL-2.0
#include "flow/evidence.h"
#include "flow/state.h"

/* How long a flow may wait. A little less than a client does before it sends its SYN again. */
#define PATIENCE	(HZ * 7 / 8)

DEFINE_PER_CPU(struct ringlb_timed, ringlb_timed);

static enum ringlb_failure silence_of(u32 flags)
{
	return flags & RINGLB_UNSENT ? RINGLB_FAILURE_UNSENT : RINGLB_FAILURE_UNANSWERED;
}

/*
 * A failure dates from the flow's last packet, not from when it is noticed. So the
 * flows from before a mend do not outweigh an answer that came after it.
 */
static void note_failure(const struct ringlb_flow *flow, enum ringlb_failure failure, u32 idle)
{
	struct ringlb_setback *latest = &flow->backend->setback;
	u64 when = get_jiffies_64() - idle;

	if (when <= READ_ONCE(latest->when))
		return;
	WRITE_ONCE(latest->when, when);
	WRITE_ONCE(latest->failure, failure);
	WRITE_ONCE(latest->protocol, ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST)->protocol);
	WRITE_ONCE(latest->ifindex, flow->is_local ? 0 : ringlb_flow_ifindex(flow));
}

static void count_failure(const struct ringlb_flow *flow, enum ringlb_failure failure)
{
	if (!(ringlb_flow_flags(flow) & RINGLB_FAILED))
		ringlb_stats_inc(flow->backend->stats,
				 RINGLB_STAT_REFUSED + failure - RINGLB_FAILURE_REFUSED);
}

/* For @flags of which ringlb_evidence_is_in() is true. Returns those that the flow should get. */
u32 ringlb_evidence_weigh_locked(struct ringlb_flow *flow, u32 flags)
{
	enum ringlb_failure failure = RINGLB_FAILURE_REFUSED;

	flags &= ~RINGLB_ON_TRIAL;
	if (flags & RINGLB_ANSWERED && !(flags & RINGLB_CLOSED)) {
		ringlb_stats_set(flow->backend->stats, RINGLB_STAT_ANSWERED_AT, get_jiffies_64());
		return flags;
	}
	if (!(flow->flags & RINGLB_ON_TRIAL))
		return flags;
	/* Then it was this host that said no. */
	if (flags & RINGLB_UNSENT)
		failure = RINGLB_FAILURE_UNSENT;
	/* Under "retry", an ICMP error from a router on the way. */
	else if (!(flags & (RINGLB_CLOSED | RINGLB_REJECTED)))
		failure = RINGLB_FAILURE_UNANSWERED;
	count_failure(flow, failure);
	note_failure(flow, failure, 0);
	return flags | RINGLB_FAILED;
}

/* A reset or an ICMP error has come from the backend, or from this host in its name. */
void ringlb_evidence_rejected(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	if (ringlb_flow_flags(flow) & RINGLB_ON_TRIAL)
		ringlb_flow_update(rn, flow, RINGLB_REJECTED, 0);
}

/* For a flow on trial. One whose client keeps sending is never idle, so it gets two visits. */
void ringlb_evidence_sweep(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	u32 flags = ringlb_flow_flags(flow), idle = ringlb_flow_idle(flow);
	/* "retry" has given up on it, a second after its SYN. */
	bool abandoned = flags & RINGLB_DETACHED && flags & RINGLB_MAY_MOVE;

	if ((flags & RINGLB_CLOSED && !abandoned) || (flow->is_direct && !flow->is_connection))
		return;
	if (!(flags & RINGLB_FAILED)) {
		if (idle < PATIENCE && !(flags & RINGLB_WAITED &&
					 rn->sweep_began[0] - rn->sweep_began[1] >= PATIENCE)) {
			ringlb_flow_update(rn, flow, RINGLB_WAITED, 0);
			return;
		}
		count_failure(flow, silence_of(flags));
		ringlb_flow_update(rn, flow, RINGLB_FAILED, 0);
	}
	/* The low bit of a flow's time of use has another meaning. */
	note_failure(flow, silence_of(flags), idle - !!idle);
}

/* For a SYN-ACK, before the tracker takes its numbers. */
void ringlb_evidence_handshake(const struct ringlb_flow *flow)
{
	static const u32 bounds[RINGLB_HANDSHAKE_BUCKETS - 1] = RINGLB_HANDSHAKE_BOUNDS;
	u32 flags = ringlb_flow_flags(flow), began = flow->sender[RINGLB_REPLY].end;
	unsigned int bucket = 0;
	s32 ticks;
	u32 time;

	if (flags & RINGLB_ANSWERED || !(flags & (RINGLB_ON_TRIAL | RINGLB_FAILED)) || !began)
		return;
	ticks = (u32)(local_clock() >> RINGLB_TICK_SHIFT) - began;
	/* Another CPU's clock may be a little ahead. */
	time = div_u64((u64)max(ticks, 0) << RINGLB_TICK_SHIFT, NSEC_PER_USEC);
	while (bucket < ARRAY_SIZE(bounds) && time > bounds[bucket])
		bucket++;
	ringlb_stats_inc(flow->backend->stats, RINGLB_STAT_HANDSHAKES + bucket);
	ringlb_stats_add(flow->backend->stats, RINGLB_STAT_HANDSHAKE_TIME, time);
}

/* The backend's last failure, if it is recent and no new flow was answered since. In jiffies. */
enum ringlb_failure ringlb_evidence_latest(const struct ringlb_backend *backend, u32 *age)
{
	u64 when = READ_ONCE(backend->setback.when), since = get_jiffies_64() - when;

	if (!when || since > RINGLB_FAILURE_LASTS / MSEC_PER_SEC * HZ ||
	    ringlb_stats_max(backend->stats, RINGLB_STAT_ANSWERED_AT) > when)
		return RINGLB_FAILURE_NONE;
	*age = since;
	return READ_ONCE(backend->setback.failure);
}
