// SPDX-License-Identifier: GPL-2.0
/*
 * SCTP state. Every packet is forwarded, but only one with the right verification tag
 * may change the state. A sender's "end" is the tag that its packets bear, or 0 while
 * that is not known.
 *
 * A backend answers each INIT with a new tag and remembers none, so only its COOKIE ACK
 * settles them. Until then, a NAT flow has the last tag offered in the backend's "ack",
 * and that of the COOKIE ECHO in the client's. The same steps follow a restart.
 */
#include "flow/association.h"

/* Does the packet show one of the association's tags? */
bool ringlb_association_owns(const struct ringlb_flow *flow, const struct ringlb_segment *seg,
			     enum ringlb_dir dir)
{
	if (seg->seq)
		return seg->seq == flow->sender[dir].end;
	return seg->ack && seg->ack == flow->sender[!dir].end;
}

static void follow_handshake(struct ringlb_net *rn, struct ringlb_flow *flow,
			     const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	struct ringlb_sender *client = &flow->sender[RINGLB_REQUEST];
	struct ringlb_sender *backend = &flow->sender[RINGLB_REPLY];

	if (dir == RINGLB_REQUEST) {
		/* A forged echo must not replace one that fits the offer. */
		if (seg->flags & RINGLB_SEGMENT_COOKIE &&
		    (!client->ack || client->ack != backend->ack))
			client->ack = seg->seq;
	} else if (seg->flags & TCPHDR_SYN) {
		backend->ack = seg->ack;
	} else if (client->ack) {
		*client = (struct ringlb_sender){ .end = client->ack };
		*backend = (struct ringlb_sender){ .end = seg->seq };
		ringlb_flow_update(rn, flow, RINGLB_ANSWERED | RINGLB_CONFIRMED,
				   RINGLB_CLOSING | RINGLB_UNSYNCED);
	}
}

/*
 * For a flow that has missed its handshake, or cannot see all of it. Returns true once
 * it has the tags that it can have. In NAT, the client's is a guess until the backend speaks.
 */
static bool learn_tag(struct ringlb_flow *flow, const struct ringlb_segment *seg,
		      enum ringlb_dir dir)
{
	struct ringlb_sender *sender = flow->sender;

	if (!seg->seq || seg->flags & (TCPHDR_SYN | TCPHDR_RST))
		return false;
	if (!sender[dir].end || flow->is_direct || !sender[!dir].end)
		sender[dir].end = seg->seq;
	return flow->is_direct || sender[!dir].end;
}

static u32 flags_earned(const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	u32 learned = dir == RINGLB_REPLY ? RINGLB_ANSWERED : 0;

	if (seg->flags & TCPHDR_RST)
		return learned | RINGLB_CLOSED;
	if (seg->flags & TCPHDR_FIN)
		return learned | (dir == RINGLB_REQUEST ? RINGLB_CLIENT_FIN : RINGLB_BACKEND_FIN);
	return learned;
}

/* For any packet but an INIT. Returns false if it is a stray. */
bool ringlb_association_track(struct ringlb_net *rn, struct ringlb_flow *flow,
			      const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	u32 learned, flags = ringlb_flow_flags(flow);
	bool unsynced = flags & RINGLB_UNSYNCED;

	if (!flow->is_direct && seg->flags & (TCPHDR_SYN | RINGLB_SEGMENT_COOKIE))
		follow_handshake(rn, flow, seg, dir);
	if (unsynced || (!(flags & RINGLB_CONFIRMED) && (flow->is_adopted || flow->is_direct))) {
		if (learn_tag(flow, seg, dir))
			ringlb_flow_update(rn, flow, RINGLB_ANSWERED | RINGLB_CONFIRMED,
					   RINGLB_UNSYNCED);
		else if (unsynced && dir == RINGLB_REQUEST && !flow->is_direct)
			return false;
	}
	if (!ringlb_association_owns(flow, seg, dir))
		return false;

	learned = flags_earned(seg, dir);
	if (learned & ~flags)
		ringlb_flow_update(rn, flow, learned, 0);
	return true;
}
