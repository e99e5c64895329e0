// SPDX-License-Identifier: GPL-2.0
#include "flow/former.h"

static bool may_go_on(const struct ringlb_flow *old)
{
	u32 flags = ringlb_flow_flags(old);

	return old->is_connection && !(flags & (RINGLB_CLOSED | RINGLB_PINNED)) &&
	       (flags & RINGLB_CONFIRMED || old->is_adopted);
}

/*
 * For a direct flow, not yet in the table, that takes the tuple of @old. There is
 * room for one earlier connection. The oldest stays, so that more forged packets
 * do not push it out, unless only the newer one needs another backend.
 */
void ringlb_former_inherit(struct ringlb_flow *flow, const struct ringlb_flow *old)
{
	struct ringlb_direct *direct = &flow->direct;

	if (ringlb_former_is_alive(old) &&
	    (!may_go_on(old) || old->backend == flow->backend ||
	     old->direct.former.backend != flow->backend)) {
		direct->former = old->direct.former;
		direct->former_used = READ_ONCE(old->direct.former_used);
	} else if (may_go_on(old)) {
		direct->former.backend = old->backend;
		direct->former.client = old->sender[RINGLB_REQUEST];
		direct->former_used = ringlb_moment();
	} else {
		return;
	}
	ringlb_backend_get(direct->former.backend);
}

/* A client's sequence numbers on one tuple lie close together, so the backend's decide. */
bool __ringlb_former_owns(const struct ringlb_flow *flow, const struct ringlb_segment *seg)
{
	const struct ringlb_sender *then = &flow->direct.former.client;
	const struct ringlb_sender *now = &flow->sender[RINGLB_REQUEST];
	u32 distance = ringlb_seq_distance(seg->ack, then->ack);

	if (seg->flags & TCPHDR_SYN || seg->seq == now->end)
		return false;
	if (!(seg->flags & TCPHDR_ACK))
		return seg->seq == then->end;
	return ringlb_seq_distance(seg->seq, then->end) < RINGLB_SEQ_NEAR &&
	       distance < RINGLB_ACK_NEAR && distance < ringlb_seq_distance(seg->ack, now->ack);
}

/* Notes a request that the earlier connection owns, and returns its backend. */
struct ringlb_backend *ringlb_former_track(struct ringlb_flow *flow,
					   const struct ringlb_segment *seg)
{
	struct ringlb_sender *then = &flow->direct.former.client;

	ringlb_flow_touch(flow);
	WRITE_ONCE(flow->direct.former_used, ringlb_moment());
	if (after(seg->end, then->end))
		then->end = seg->end;
	if (seg->flags & TCPHDR_ACK && after(seg->ack, then->ack))
		then->ack = seg->ack;
	return flow->direct.former.backend;
}
