/* SPDX-License-Identifier: GPL-2.0 */
/*
 * "retry": a refusal is kept from the client, and when it sends its SYN again, that
 * opens a flow on the next backend. The old flow stays, to drop a late answer.
 *
 * No request may run twice. Nothing moves once a backend has answered. A SYN can carry
 * a request (Fast Open), so after one with data only a valid refusal moves the flow.
 */
#ifndef _RINGLB_RETRY_H
#define _RINGLB_RETRY_H

#include "flow/flow.h"
#include "packet/segment.h"

#define RINGLB_MAX_MOVES	2

void ringlb_retry_start(struct ringlb_flow *flow, const struct ringlb_segment *syn,
			const struct ringlb_flow *abandoned);
bool ringlb_retry_hides_reset(struct ringlb_net *rn, struct ringlb_flow *flow,
			      const struct ringlb_lineup *lineup, const struct ringlb_segment *seg);
bool ringlb_retry_hides_error(struct ringlb_net *rn, struct ringlb_flow *flow,
			      const struct ringlb_lineup *lineup);
struct ringlb_backend *ringlb_retry(struct ringlb_net *rn, struct ringlb_flow *flow,
				    const struct ringlb_lineup *lineup,
				    const struct ringlb_segment *syn);

static inline bool ringlb_retry_applies(const struct ringlb_flow *flow)
{
	const u32 settled = RINGLB_ANSWERED | RINGLB_CLOSED;

	return (ringlb_flow_flags(flow) & (RINGLB_MAY_MOVE | settled)) == RINGLB_MAY_MOVE;
}

static inline bool ringlb_flow_was_abandoned(const struct ringlb_flow *flow)
{
	return ringlb_flow_flags(flow) & (RINGLB_DETACHED | RINGLB_REMOVED);
}

#endif /* _RINGLB_RETRY_H */
