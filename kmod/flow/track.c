// SPDX-License-Identifier: GPL-2.0
/*
 * TCP state. Every segment is forwarded, whatever its numbers. But only one that
 * follows on from what was seen may change the state, so that someone who does
 * not know the sequence numbers cannot end a flow. Any other segment is a stray.
 * SCTP has tags in place of those numbers, but a new association begins as a connection does.
 */
#include "flow/association.h"
#include "flow/evidence.h"
#include "flow/track.h"

/* How much may be lost before it reaches this host, with tracking kept up. */
#define MAX_HOLE	BIT(18)
/* Less than a client waits to send its SYN again, and more than a challenge ACK takes. */
#define SYN_PATIENCE	(HZ * 3 / 4)

/* flow->strays: what has come since the last segment that followed on. */
#define MAX_STRAYS	8	/* from the backend, in the low bits; then the tracker is wrong */
#define STRAY_COUNT	0x0f
#define STRAY_SYN	BIT(4)	/* a SYN went to the flow's backend */
#define STRAY_DOUBT	BIT(5)	/* one went, after a quiet time, to a backend that is down */
#define STRAY_FIN	BIT(6)	/* the client of an unsynced flow sent a FIN */

/*
 * Takes both senders' numbers from one segment. Until the flow is confirmed, the
 * client's "ack" is the lowest number that would confirm it.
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

/* Segments before it were lost, or took another way. Then the other number must fit. */
static bool follows_hole(const struct ringlb_flow *flow, const struct ringlb_segment *seg,
			 enum ringlb_dir dir)
{
	const struct ringlb_sender *sender = &flow->sender[dir];
	u32 hole = seg->seq - sender->end;

	if (!flow->is_direct)
		return hole < MAX_HOLE && seg->end != seg->seq &&
		       seg->ack == flow->sender[!dir].end;
	if (!(seg->flags & TCPHDR_ACK) || !after(seg->seq, sender->end))
		return false;
	return seg->ack == sender->ack ||
	       (hole < RINGLB_SEQ_NEAR && seg->ack - sender->ack < RINGLB_ACK_NEAR);
}

/*
 * Should a stray be believed after all? Anyone can send as the client. So its
 * strays count only in a direct flow that has been silent for long since a SYN:
 * then the port has been used again, and the old connection is gone. The backend's
 * count if there are several, and they acknowledge about what the client has sent.
 */
static bool lost_track(struct ringlb_flow *flow, const struct ringlb_segment *seg,
		       enum ringlb_dir dir)
{
	u8 strays = READ_ONCE(flow->strays);

	if (ringlb_segment_is_control(seg))
		return false;
	if (flow->is_direct)
		return strays & STRAY_SYN &&
		       ringlb_since(READ_ONCE(flow->direct.doubted_since)) >= RINGLB_DORMANT_TIME;
	if (dir == RINGLB_REQUEST ||
	    ringlb_seq_distance(seg->ack, flow->sender[RINGLB_REQUEST].end) >= RINGLB_ACK_NEAR)
		return false;
	WRITE_ONCE(flow->strays, strays + 1);
	return (strays & STRAY_COUNT) + 1 >= MAX_STRAYS;
}

static u32 fin_flag(const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	if (likely(!(seg->flags & TCPHDR_FIN)))
		return 0;
	return dir == RINGLB_REQUEST ? RINGLB_CLIENT_FIN : RINGLB_BACKEND_FIN;
}

/* Does this reply answer the flow's last request, by its numbers? */
bool ringlb_track_is_answer(const struct ringlb_flow *flow, const struct ringlb_segment *seg)
{
	const struct ringlb_sender *client = &flow->sender[RINGLB_REQUEST];

	if (ringlb_flow_is_sctp(flow))
		return ringlb_association_owns(flow, seg, RINGLB_REPLY);
	return flow->is_connection && ((seg->flags & TCPHDR_ACK && seg->ack == client->end) ||
				       (flow->is_adopted && seg->seq == client->ack));
}

/* A SYN-ACK counts only while a SYN is waiting for one. */
static bool is_first_word(const struct ringlb_flow *flow, const struct ringlb_segment *seg,
			  u32 flags)
{
	return !(flags & RINGLB_ANSWERED) ||
	       ((seg->flags & (TCPHDR_SYN | TCPHDR_RST)) == TCPHDR_SYN &&
		(!(flags & RINGLB_CONFIRMED) || READ_ONCE(flow->strays) & STRAY_SYN));
}

/* The backend's first word sets the numbers afresh. */
static void track_answer(struct ringlb_net *rn, struct ringlb_flow *flow,
			 const struct ringlb_segment *seg)
{
	u32 learned = RINGLB_ANSWERED | fin_flag(seg, RINGLB_REPLY), forgotten = RINGLB_UNSYNCED;

	if (seg->flags & TCPHDR_RST) {
		if (!flow->is_adopted || ringlb_track_is_answer(flow, seg))
			ringlb_flow_update(rn, flow, RINGLB_ANSWERED | RINGLB_CLOSED, 0);
		return;
	}
	/* In an adopted flow, the client's acknowledgment came first. */
	if (!(seg->flags & TCPHDR_SYN) && seg->seq == flow->sender[RINGLB_REQUEST].ack)
		learned |= RINGLB_CONFIRMED;
	/* It has accepted a stray SYN, so the old connection is gone, and its FIN with it. */
	if (seg->flags & TCPHDR_SYN && READ_ONCE(flow->strays) & STRAY_SYN)
		forgotten |= RINGLB_CLOSING;
	if (seg->flags & TCPHDR_SYN)
		ringlb_evidence_handshake(flow);
	WRITE_ONCE(flow->strays, 0);
	ringlb_track_start(flow->sender, seg, RINGLB_REPLY);
	ringlb_flow_update(rn, flow, learned, forgotten);
}

static u32 track_unconfirmed(struct ringlb_flow *flow, const struct ringlb_segment *seg,
			     u32 flags)
{
	u32 lowest = flow->sender[RINGLB_REQUEST].ack;

	if (seg->flags & TCPHDR_SYN) {
		/* The rest of the backend's numbers has the time of the first SYN. */
		if (!(flags & RINGLB_ANSWERED) && !flow->is_adopted) {
			flow->sender[RINGLB_REQUEST] = (struct ringlb_sender){ seg->end, seg->ack };
			flow->sender[RINGLB_REPLY].ack = seg->end;
		}
		return 0;
	}
	if (!(seg->flags & TCPHDR_ACK))
		return 0;
	if (flow->is_direct)
		return follows_on(flow, seg, RINGLB_REQUEST) ?
		       RINGLB_ANSWERED | RINGLB_CONFIRMED : 0;
	if (flags & RINGLB_ANSWERED &&
	    seg->ack - lowest <= flow->sender[RINGLB_REPLY].end - lowest)
		return RINGLB_CONFIRMED;
	return 0;
}

/* Returns the flags that the segment earns its flow. */
static __always_inline u32 follow(struct ringlb_flow *flow, const struct ringlb_segment *seg,
				  enum ringlb_dir dir, u32 flags)
{
	u32 learned = 0;

	if (unlikely(seg->flags & TCPHDR_RST))
		return follows_on(flow, seg, dir) ? RINGLB_CLOSED : 0;
	if (dir == RINGLB_REQUEST && unlikely(!(flags & RINGLB_CONFIRMED)))
		learned = track_unconfirmed(flow, seg, flags);

	if (unlikely(!follows_on(flow, seg, dir)) &&
	    !follows_hole(flow, seg, dir) && !lost_track(flow, seg, dir))
		return learned;

	WRITE_ONCE(flow->strays, 0);
	/* A segment that is late or sent again must not take the end back. */
	if (flow->sender[dir].end - seg->end >= RINGLB_SEQ_NEAR ||
	    seg->seq != flow->sender[!dir].ack)
		flow->sender[dir].end = seg->end;
	if (seg->flags & TCPHDR_ACK &&
	    (dir == RINGLB_REPLY || (flags | learned) & RINGLB_CONFIRMED || flow->is_direct))
		flow->sender[dir].ack = seg->ack;
	return learned | fin_flag(seg, dir);
}

/* A stray SYN or a repeated FIN gets nothing done, and must not make a flow look busy. */
static bool is_futile(const struct ringlb_flow *flow, const struct ringlb_segment *seg,
		      enum ringlb_dir dir, u32 flags)
{
	if (seg->flags & TCPHDR_SYN)
		return dir == RINGLB_REQUEST && READ_ONCE(flow->strays) & STRAY_SYN;
	return flags & fin_flag(seg, dir) && flags & RINGLB_OPEN;
}

/* The backend's next segment will show whether this one was the client's. */
static void note_unproven(struct ringlb_flow *flow, const struct ringlb_segment *seg)
{
	if (seg->flags & (TCPHDR_SYN | TCPHDR_RST))
		return;
	flow->sender[RINGLB_REQUEST].end = seg->end;
	if (seg->flags & TCPHDR_FIN)
		WRITE_ONCE(flow->strays, READ_ONCE(flow->strays) | STRAY_FIN);
}

/* A flow from a record takes its numbers from the backend; a direct one must trust the client. */
static noinline void synchronize(struct ringlb_net *rn, struct ringlb_flow *flow,
				 const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	u32 learned = seg->flags & TCPHDR_RST ? RINGLB_CLOSED : fin_flag(seg, dir);

	if (dir == RINGLB_REQUEST && (!flow->is_direct || seg->flags & TCPHDR_SYN)) {
		note_unproven(flow, seg);
		return;
	}
	if (dir == RINGLB_REPLY && !(seg->flags & TCPHDR_SYN)) {
		learned |= RINGLB_CONFIRMED;
		if (READ_ONCE(flow->strays) & STRAY_FIN && ringlb_track_is_answer(flow, seg))
			learned |= RINGLB_CLIENT_FIN;
	}
	WRITE_ONCE(flow->strays, 0);
	ringlb_track_start(flow->sender, seg, dir);
	/* This FIN may be the one that the record knew of, sent again. */
	ringlb_flow_update(rn, flow, learned,
			   RINGLB_UNSYNCED | (learned & RINGLB_CLOSING ? RINGLB_HALF_CLOSED : 0));
}

/* For a check or a hint. The packet makes a hint this host's flow. */
bool ringlb_track_is_client(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	if (ringlb_flow_flags(flow) & RINGLB_PINNED)
		return false;
	ringlb_flow_claim_hint(rn, flow);
	return true;
}

static void track_tcp(struct ringlb_net *rn, struct ringlb_flow *flow,
		      const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	u32 learned, flags = ringlb_flow_flags(flow);

	if (likely(!(seg->flags & (TCPHDR_SYN | TCPHDR_FIN))) || !is_futile(flow, seg, dir, flags))
		ringlb_flow_touch(flow);

	if (dir == RINGLB_REPLY && unlikely(is_first_word(flow, seg, flags))) {
		track_answer(rn, flow, seg);
		return;
	}
	if (unlikely(flags & RINGLB_UNSYNCED)) {
		synchronize(rn, flow, seg, dir);
		return;
	}
	learned = follow(flow, seg, dir, flags);
	if (unlikely(learned & ~flags))
		ringlb_flow_update(rn, flow, learned, 0);
}

static noinline void track_sctp(struct ringlb_net *rn, struct ringlb_flow *flow,
				const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	bool init = ringlb_segment_is_syn(seg);

	if (!init || !is_futile(flow, seg, dir, 0))
		ringlb_flow_touch(flow);
	if (init) {
		if (dir == RINGLB_REQUEST && !flow->is_adopted &&
		    !(ringlb_flow_flags(flow) & RINGLB_ANSWERED))
			ringlb_track_start(flow->sender, seg, dir);
		return;
	}
	if (flow->is_direct && lost_track(flow, seg, dir))
		ringlb_track_start(flow->sender, seg, dir);
	if (ringlb_association_track(rn, flow, seg, dir))
		WRITE_ONCE(flow->strays, 0);
}

void ringlb_track_connection(struct ringlb_net *rn, struct ringlb_flow *flow,
			     const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	if (ringlb_flow_is_sctp(flow))
		track_sctp(rn, flow, seg, dir);
	else
		track_tcp(rn, flow, seg, dir);
}

/* Is it at the client's last sequence number or just before, as a retransmission is? */
static bool repeats(const struct ringlb_flow *flow, u32 seq)
{
	return flow->sender[RINGLB_REQUEST].end - seq <= U16_MAX;
}

/* Has the client sent the flow's first SYN again? */
bool ringlb_track_repeats_syn(const struct ringlb_flow *flow, const struct ringlb_segment *seg)
{
	if (!ringlb_segment_is_syn(seg) || flow->is_adopted ||
	    ringlb_flow_flags(flow) & RINGLB_CONFIRMED)
		return false;
	return ringlb_flow_is_sctp(flow) ? ringlb_association_owns(flow, seg, RINGLB_REQUEST) :
					   repeats(flow, seg->seq + 1);
}

/*
 * A SYN on a live connection may be forged, so it goes to the same backend. If the
 * client has really started anew, it answers that backend's challenge with a valid
 * reset (RFC 5961). A backend that is down gets one chance to make the challenge.
 */
static bool outlasts_connection(struct ringlb_flow *flow)
{
	u8 strays = READ_ONCE(flow->strays);

	if (flow->is_direct && !(strays & STRAY_SYN))
		WRITE_ONCE(flow->direct.doubted_since, ringlb_moment());
	if (READ_ONCE(flow->backend->down) && ringlb_flow_idle(flow) >= SYN_PATIENCE) {
		if (strays & STRAY_DOUBT)
			return true;
		strays |= STRAY_DOUBT;
		ringlb_flow_touch(flow);
	}
	WRITE_ONCE(flow->strays, strays | STRAY_SYN);
	return false;
}

/* For a SYN, or any request of an unsent flow. It notes a SYN that it lets pass. */
bool ringlb_tcp_supersedes(struct ringlb_flow *flow, const struct ringlb_segment *seg)
{
	const struct ringlb_backend *backend = flow->backend;
	bool down = READ_ONCE(backend->down), leaving = down || READ_ONCE(backend->draining);
	u32 flags = ringlb_flow_flags(flow);

	if (!ringlb_segment_is_syn(seg))
		return flags & RINGLB_UNSENT && !repeats(flow, seg->seq);
	if (flags & RINGLB_PINNED)
		return flags & (RINGLB_CLOSED | RINGLB_CLIENT_FIN);
	/* A hint stands for a connection that is open on another host. */
	if (!(flags & RINGLB_OPEN) && (flags & (RINGLB_HINT | RINGLB_CLIENT_FIN)) != RINGLB_HINT)
		return true;

	if (ringlb_track_repeats_syn(flow, seg))
		return !(flags & RINGLB_ANSWERED) && (leaving || flags & RINGLB_MAY_MOVE);
	if (flags & RINGLB_UNSENT || (!(flags & RINGLB_ANSWERED) && !flow->is_adopted))
		return true;
	/* The new flow goes on serving the old connection; see former.h. */
	if (flow->is_direct && (down || !(flags & RINGLB_CONFIRMED)))
		return true;
	return outlasts_connection(flow);
}

/*
 * For a reply that opens or ends a connection. False if it answers a stray SYN in a
 * way that the client should not hear: the client then sends its SYN again.
 */
bool ringlb_track_admits_reply(struct ringlb_net *rn, struct ringlb_flow *flow,
			       const struct ringlb_segment *seg)
{
	if (!(READ_ONCE(flow->strays) & STRAY_SYN))
		return true;
	/* A backend accepts any INIT, so that does not show that the association is gone. */
	if (ringlb_flow_is_sctp(flow))
		return !(seg->flags & TCPHDR_RST) || !READ_ONCE(flow->backend->down) ||
		       ringlb_association_owns(flow, seg, RINGLB_REPLY);
	/* A refusal of a SYN has no sequence number of its own. */
	if (seg->flags & TCPHDR_RST)
		return seg->seq || !READ_ONCE(flow->backend->down);
	if (!(seg->flags & TCPHDR_SYN) || !READ_ONCE(flow->backend->draining))
		return true;
	/* A draining backend has accepted a new connection, and should take none. */
	ringlb_track_start(flow->sender, seg, RINGLB_REPLY);
	ringlb_flow_retire(rn, flow);
	return false;
}

/*
 * A client may use the port of a closed flow again, to reach the backend by its own
 * address. Removes the flow, and returns true, if this is such a handshake.
 */
bool ringlb_track_ends_leftover(struct ringlb_net *rn, struct ringlb_flow *flow,
				const struct ringlb_segment *seg, enum ringlb_dir dir)
{
	u32 flags = ringlb_flow_flags(flow);

	if (!(seg->flags & TCPHDR_SYN) || flags & RINGLB_OPEN)
		return false;
	if (dir == RINGLB_REQUEST && !ringlb_segment_is_syn(seg))
		return false;
	/* A check is never open, and its requests are not tracked. It has one handshake. */
	if (flags & RINGLB_PINNED && (dir == RINGLB_REPLY || !(flags & RINGLB_ANSWERED)))
		return false;
	if (ringlb_flow_is_sctp(flow) ? ringlb_association_owns(flow, seg, dir) :
	    (dir == RINGLB_REPLY ? seg->ack : seg->end) == flow->sender[RINGLB_REQUEST].end)
		return false;
	ringlb_flow_remove(rn, flow);
	return true;
}
