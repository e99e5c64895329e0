/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_TRACK_H
#define _RINGLB_TRACK_H

#include "flow/flow.h"
#include "packet/packet.h"

void ringlb_track_start(struct ringlb_sender sender[2], const struct ringlb_segment *seg,
			enum ringlb_dir dir);
u16 ringlb_track_tcp(struct ringlb_flow *flow, const struct ringlb_segment *seg,
		     enum ringlb_dir dir);
bool ringlb_syn_supersedes(const struct ringlb_flow *flow, const struct ringlb_segment *syn);
bool ringlb_is_other_connection(const struct ringlb_flow *flow,
				const struct ringlb_segment *seg, enum ringlb_dir dir);

/* Notes one packet of the flow, and counts it on the backend. */
static __always_inline void ringlb_track(const struct ringlb_packet *pkt,
					 struct ringlb_flow *flow, enum ringlb_dir dir)
{
	u16 learned, flags = ringlb_flow_flags(flow);
	u32 now = (u32)jiffies;

	if (READ_ONCE(flow->used) != now)
		WRITE_ONCE(flow->used, now);

	if (pkt->tuple.protocol == IPPROTO_TCP)
		learned = ringlb_track_tcp(flow, &pkt->tcp, dir);
	else if (dir == RINGLB_REPLY)
		learned = RINGLB_ANSWERED;
	else
		learned = flags & RINGLB_ANSWERED ? RINGLB_CONFIRMED : 0;
	if (unlikely(learned & ~flags))
		ringlb_flow_mark(pkt->rn, flow, learned);

	if (likely(!(flags & RINGLB_PINNED)))
		ringlb_backend_account(flow->backend, dir, ringlb_segments(pkt->skb), pkt->skb->len);
}

/* Does this request start a new flow on the tuple of @flow? */
static __always_inline bool ringlb_supersedes(const struct ringlb_packet *pkt,
					      const struct ringlb_flow *flow,
					      const struct ringlb_lineup *lineup)
{
	if (pkt->tuple.protocol == IPPROTO_TCP)
		return ringlb_is_syn(pkt) && ringlb_syn_supersedes(flow, &pkt->tcp);
	if (unlikely(READ_ONCE(flow->backend->down)))
		return !(ringlb_flow_flags(flow) & RINGLB_PINNED);
	return ringlb_flow_idle(flow) >= lineup->idle;
}

#endif /* _RINGLB_TRACK_H */
