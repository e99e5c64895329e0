/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which flows peers are told of: the exceptions, which they could not rebuild from
 * the next packet. A flow is reviewed when its state changes and at every sweep, and
 * the news gets a record whenever the answer changes. Under RCU, with BH off.
 */
#ifndef _RINGLB_SHARING_H
#define _RINGLB_SHARING_H

#include "flow/flow.h"

bool ringlb_flow_is_exception(const struct ringlb_flow *flow);
void __ringlb_sharing_review_locked(struct ringlb_net *rn, struct ringlb_flow *flow, bool again);
void ringlb_sharing_review(struct ringlb_net *rn, struct ringlb_flow *flow, bool again);
void ringlb_sharing_sweep(struct ringlb_net *rn, struct ringlb_flow *flow);
u32 ringlb_hints(const struct ringlb_net *rn);

static inline bool ringlb_sharing_matters(const struct ringlb_net *rn,
					  const struct ringlb_flow *flow)
{
	return unlikely(READ_ONCE(rn->sharing) || ringlb_flow_flags(flow) & RINGLB_SHARED);
}

/* With @again, a flow that stays shared is announced once more. */
static inline void ringlb_sharing_review_locked(struct ringlb_net *rn, struct ringlb_flow *flow,
						bool again)
{
	if (ringlb_sharing_matters(rn, flow))
		__ringlb_sharing_review_locked(rn, flow, again);
}

/* A shared flow is announced this often, so that its peers know that it lives. */
static inline u32 ringlb_sharing_period(const struct ringlb_flow *flow,
					const struct ringlb_lineup *lineup)
{
	return ringlb_flow_idle_limit(flow, lineup) / 4 + 1;
}

#endif /* _RINGLB_SHARING_H */
