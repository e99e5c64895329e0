// SPDX-License-Identifier: GPL-2.0
/*
 * TCP state. Every segment is forwarded, whatever its numbers. But only one that
 * follows on from what was seen may change the state, so that a stray segment
 * or a blind reset does not end a flow.
 */
#include "flow/track.h"

/* How much may be lost before it reaches this host, with tracking kept up. */
#define MAX_HOLE	BIT(18)
/* After this many strays in a row, it is the tracker that is wrong. */
#define MAX_STRAYS	8

/*
 * Until the flow is confirmed, the client's "ack" is the lowest number that
 * would confirm it.
 */
void ringlb_track_start(struct ringlb_sender sender[2], const struct ringlb_segment *seg,
			enum ringlb_dir dir)
{
	bool syn = seg->flags & TCPHDR_SYN;

	if (dir == RINGLB_REQUEST) {
		sender[RINGLB_REQUEST] = (struct ringlb_sender){ seg->end, seg->ack };
		sender[RINGLB_REPLY] = (struct ringlb_sender){ seg->ack, seg->end };
	} else {
		sender[RINGLB_REQUEST] = (struct ringlb_sender){ seg->ack, seg->seq + syn };
		sender[RINGLB_REPLY] = (struct ringlb_sender){ seg->end, seg->ack };
	}
}

static bool follows_on(const struct ringlb_flow *flow, const struct ringlb_segment *seg,
		       enum ringlb_dir dir)
{
	return seg->seq == flow->sender[dir].end || seg->seq == flow->sender[!dir].ack;
}

static bool follows_hole(const struct ringlb_flow *flow, const struct ringlb_segment *seg,
			 enum ringlb_dir dir)
{
	return seg->seq - flow->sender[dir].end < MAX_HOLE && seg->end != seg->seq &&
	       (ringlb_flow_is_direct(flow) || seg->ack == flow->sender[!dir].end);
}

/* Anyone can send as the client, so its strays count only with no backend to ask. */
static bool lost_track(struct ringlb_flow *flow, enum ringlb_dir dir)
{
	if (dir == RINGLB_REQUEST && !ringlb_flow_is_direct(flow))
		return false;
	return ++flow->strays >= MAX_STRAYS;
}

static u16 fin_flags(const struct ringlb_flow *flow, const struct ringlb_segment *seg,
		     enum ringlb_dir dir)
{
	if (likely(!(seg->flags & TCPHDR_FIN)))
		return 0;
	if (ringlb_flow_is_direct(flow))
		return RINGLB_CLOSED;
	return dir == RINGLB_REQUEST ? RINGLB_CLIENT_FIN : RINGLB_BACKEND_FIN;
}

/* The backend's first word, or its SYN-ACK: both set the numbers afresh. */
static u16 track_answer(struct ringlb_flow *flow, const struct ringlb_segment *seg)
{
	u16 learned = RINGLB_ANSWERED | fin_flags(flow, seg, RINGLB_REPLY);

	if (seg->flags & TCPHDR_RST)
		return RINGLB_ANSWERED | RINGLB_CLOSED;
	/* In an adopted flow, the client's acknowledgment came first. */
	if (!(seg->flags & TCPHDR_SYN) && seg->seq == flow->sender[RINGLB_REQUEST].ack)
		learned |= RINGLB_CONFIRMED;
	ringlb_track_start(flow->sender, seg, RINGLB_REPLY);
	return learned;
}

static u16 track_unconfirmed(struct ringlb_flow *flow, const struct ringlb_segment *seg,
			     u16 flags)
{
	u32 lowest = flow->sender[RINGLB_REQUEST].ack;

	if (seg->flags & TCPHDR_SYN) {
		if (!(flags & RINGLB_ANSWERED))
			ringlb_track_start(flow->sender, seg, RINGLB_REQUEST);
		return 0;
	}
	if (!(seg->flags & TCPHDR_ACK))
		return 0;
	if (ringlb_flow_is_direct(flow))
		return follows_on(flow, seg, RINGLB_REQUEST) ?
		       RINGLB_ANSWERED | RINGLB_CONFIRMED : 0;
	if (flags & RINGLB_ANSWERED &&
	    seg->ack - lowest <= flow->sender[RINGLB_REPLY].end - lowest)
		return RINGLB_CONFIRMED;
	return 0;
}

/* Returns the flags that the segment earns its flow. */
u16 ringlb_track_tcp(struct ringlb_flow *flow, const struct ringlb_segment *seg,
		     enum ringlb_dir dir)
{
	u16 flags = ringlb_flow_flags(flow), learned = 0;

	if (dir == RINGLB_REPLY && unlikely(!(flags & RINGLB_ANSWERED) ||
					    (seg->flags & (TCPHDR_SYN | TCPHDR_RST)) == TCPHDR_SYN))
		return track_answer(flow, seg);
	if (unlikely(seg->flags & TCPHDR_RST))
		return follows_on(flow, seg, dir) ? RINGLB_CLOSED : 0;
	if (dir == RINGLB_REQUEST && unlikely(!(flags & RINGLB_CONFIRMED)))
		learned = track_unconfirmed(flow, seg, flags);

	if (unlikely(!follows_on(flow, seg, dir)) &&
	    !follows_hole(flow, seg, dir) && !lost_track(flow, dir))
		return learned;

	flow->strays = 0;
	flow->sender[dir].end = seg->end;
	if (seg->flags & TCPHDR_ACK &&
	    (dir == RINGLB_REPLY || (flags | learned) & RINGLB_CONFIRMED))
		flow->sender[dir].ack = seg->ack;
	return learned | fin_flags(flow, seg, dir);
}

/*
 * A SYN on a live connection may be blind, so it goes to the same backend, whose
 * challenge sorts it out, unless that is down. Any other, but for a
 * retransmission, is a new flow.
 */
bool ringlb_syn_supersedes(const struct ringlb_flow *flow, const struct ringlb_segment *syn)
{
	const struct ringlb_backend *backend = flow->backend;
	u16 flags = ringlb_flow_flags(flow);

	if (flags & (RINGLB_CLOSED | RINGLB_CLIENT_FIN | RINGLB_BACKEND_FIN))
		return true;
	if (flags & RINGLB_PINNED)
		return false;
	if (flags & RINGLB_CONFIRMED)
		return READ_ONCE(backend->down);
	/* Data on a SYN is not sent again, and need not have been accepted. */
	if (flow->sender[RINGLB_REQUEST].end - (syn->seq + 1) > U16_MAX)
		return true;
	return !(flags & RINGLB_ANSWERED) &&
	       (READ_ONCE(backend->down) || READ_ONCE(backend->draining));
}

/* Is this the handshake of some connection other than the one tracked? */
bool ringlb_is_other_connection(const struct ringlb_flow *flow,
				const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	return seg->flags & TCPHDR_SYN &&
	       (dir == RINGLB_REPLY ? seg->ack : seg->end) != flow->sender[RINGLB_REQUEST].end;
}
