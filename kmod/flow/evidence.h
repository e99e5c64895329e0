/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What becomes of new flows, kept on their backend for the operator. A flow is on
 * trial from its first packet until it is answered or refused. The sweep finds those
 * that have waited too long, so a SYN pays at most for a look at the clock.
 * A flow counts as a failure at most once.
 */
#ifndef _RINGLB_EVIDENCE_H
#define _RINGLB_EVIDENCE_H

#include <linux/sched/clock.h>

#include "flow/flow.h"

u32 ringlb_evidence_weigh_locked(struct ringlb_flow *flow, u32 flags);
void ringlb_evidence_sweep(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_evidence_rejected(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_evidence_handshake(const struct ringlb_flow *flow);
enum ringlb_failure ringlb_evidence_latest(const struct ringlb_backend *backend, u32 *age);

/* A tick is about a microsecond. */
#define RINGLB_TICK_SHIFT	10
/* The clock would add a fiftieth to a SYN's cost, so a busy CPU times only a sample. */
#define RINGLB_TIMED_AT_ONCE	64	/* in two jiffies, the grain of a flow's "used" */

struct ringlb_timed {
	u32 used;
	u32 count;
};

DECLARE_PER_CPU(struct ringlb_timed, ringlb_timed);

/*
 * Until a NAT backend answers, it has no sequence number, and the field has the SYN's
 * time. It is 0 if the handshake is not timed.
 */
static inline void ringlb_evidence_start_clock(struct ringlb_flow *flow)
{
	struct ringlb_timed *timed = this_cpu_ptr(&ringlb_timed);

	if (timed->used != flow->used)
		*timed = (struct ringlb_timed){ .used = flow->used };
	flow->sender[RINGLB_REPLY].end = 0;
	if (timed->count++ < RINGLB_TIMED_AT_ONCE)
		flow->sender[RINGLB_REPLY].end = local_clock() >> RINGLB_TICK_SHIFT;
}

/* Would these new @flags end the flow's wait for an answer? */
static inline bool ringlb_evidence_is_in(const struct ringlb_flow *flow, u32 flags)
{
	return flags & (RINGLB_ON_TRIAL | RINGLB_FAILED) &&
	       flags & ~flow->flags & (RINGLB_ANSWERED | RINGLB_REFUSED | RINGLB_REJECTED);
}

#endif /* _RINGLB_EVIDENCE_H */
