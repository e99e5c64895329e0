/* SPDX-License-Identifier: GPL-2.0 */
/* What a flow's packets do to its state. A new protocol's tracker is called from here. */
#ifndef _RINGLB_TRACK_H
#define _RINGLB_TRACK_H

#include "flow/state.h"
#include "packet/segment.h"

void ringlb_track_start(struct ringlb_sender sender[2], const struct ringlb_segment *seg,
			enum ringlb_dir dir);
void ringlb_track_connection(struct ringlb_net *rn, struct ringlb_flow *flow,
			     const struct ringlb_segment *seg, enum ringlb_dir dir);
bool ringlb_track_is_client(struct ringlb_net *rn, struct ringlb_flow *flow);
bool ringlb_track_repeats_syn(const struct ringlb_flow *flow, const struct ringlb_segment *seg);
bool ringlb_tcp_supersedes(struct ringlb_flow *flow, const struct ringlb_segment *seg);
bool ringlb_track_is_answer(const struct ringlb_flow *flow, const struct ringlb_segment *seg);
bool ringlb_track_admits_reply(struct ringlb_net *rn, struct ringlb_flow *flow,
			       const struct ringlb_segment *seg);
bool ringlb_track_ends_leftover(struct ringlb_net *rn, struct ringlb_flow *flow,
				const struct ringlb_segment *seg, enum ringlb_dir dir);

/* Nearly every segment is simply the next one of an established connection. */
static __always_inline bool ringlb_track_next(struct ringlb_flow *flow, u32 flags,
					      const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	struct ringlb_sender *sender = &flow->sender[dir];

	if ((seg->flags & (TCPHDR_SYN | TCPHDR_FIN | TCPHDR_RST | TCPHDR_ACK)) != TCPHDR_ACK ||
	    !(flags & RINGLB_CONFIRMED) || seg->seq != sender->end)
		return false;
	ringlb_flow_touch(flow);
	WRITE_ONCE(flow->strays, 0);
	*sender = (struct ringlb_sender){ seg->end, seg->ack };
	return true;
}

/* Notes one packet of the flow, and counts it on the backend as @packets and @bytes. */
static __always_inline void ringlb_track(struct ringlb_net *rn, struct ringlb_flow *flow,
					 const struct ringlb_segment *seg, enum ringlb_dir dir,
					 u32 packets, u32 bytes)
{
	u32 learned, flags = ringlb_flow_flags(flow);

	if (likely(!(flags & (RINGLB_PINNED | RINGLB_HINT))) || ringlb_track_is_client(rn, flow))
		ringlb_backend_account(flow->backend, dir, packets, bytes);
	if (flow->is_connection) {
		if (unlikely(!ringlb_track_next(flow, flags, seg, dir)))
			ringlb_track_connection(rn, flow, seg, dir);
		return;
	}

	ringlb_flow_touch(flow);
	if (dir == RINGLB_REPLY)
		learned = RINGLB_ANSWERED;
	else
		learned = flags & RINGLB_ANSWERED ? RINGLB_CONFIRMED : 0;
	if (unlikely(learned & ~flags))
		ringlb_flow_update(rn, flow, learned, 0);
}

/* For a flow of datagrams: is its next request to be placed afresh? */
static __always_inline bool ringlb_session_is_over(const struct ringlb_flow *flow,
						   const struct ringlb_lineup *lineup)
{
	if (unlikely(READ_ONCE(flow->backend->down) || ringlb_flow_idle(flow) >= lineup->session))
		return !(ringlb_flow_flags(flow) & RINGLB_PINNED);
	return false;
}

/* Does this request start a new flow on the tuple of @flow? */
static __always_inline bool ringlb_supersedes(struct ringlb_flow *flow,
					      const struct ringlb_segment *seg,
					      const struct ringlb_lineup *lineup)
{
	if (flow->is_connection)
		return unlikely(seg->flags & TCPHDR_SYN || ringlb_flow_is_unsent(flow)) &&
		       ringlb_tcp_supersedes(flow, seg);
	return ringlb_session_is_over(flow, lineup);
}

#endif /* _RINGLB_TRACK_H */
