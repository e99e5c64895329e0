/* SPDX-License-Identifier: GPL-2.0 */
/* What the tracker needs of a TCP or SCTP packet. */
#ifndef _RINGLB_SEGMENT_H
#define _RINGLB_SEGMENT_H

#include <net/tcp.h>

/*
 * In host order, and all zero for UDP. SCTP is told in TCP's words:
 *
 *	seq, end	the verification tag that its sender's packets bear, or 0 if not shown
 *	ack		likewise for the other end: an Initiate Tag, or one that is reflected
 *	SYN		INIT; with ACK, which nothing else has, INIT ACK
 *	FIN		SHUTDOWN or SHUTDOWN ACK
 *	RST		ABORT or SHUTDOWN COMPLETE
 */
struct ringlb_segment {
	u32 seq;
	u32 end;	/* the next sequence number after it */
	u32 ack;
	u8 flags;	/* TCPHDR_* */
};

/* A flag of SCTP alone: COOKIE ECHO or COOKIE ACK. */
#define RINGLB_SEGMENT_COOKIE	BIT(7)

/* How far a segment may be from the last that was seen, and still be the same sender's. */
#define RINGLB_SEQ_NEAR	BIT(22)
#define RINGLB_ACK_NEAR	BIT(24)

/* Between two sequence numbers, in either direction. */
static inline u32 ringlb_seq_distance(u32 a, u32 b)
{
	return min(a - b, b - a);
}

static inline bool ringlb_segment_is_syn(const struct ringlb_segment *seg)
{
	return (seg->flags & (TCPHDR_SYN | TCPHDR_ACK | TCPHDR_RST)) == TCPHDR_SYN;
}

static inline bool ringlb_segment_is_reset(const struct ringlb_segment *seg)
{
	return seg->flags & TCPHDR_RST;
}

/* It opens or ends a connection. */
static inline bool ringlb_segment_is_control(const struct ringlb_segment *seg)
{
	return seg->flags & (TCPHDR_SYN | TCPHDR_FIN | TCPHDR_RST);
}

#endif /* _RINGLB_SEGMENT_H */
