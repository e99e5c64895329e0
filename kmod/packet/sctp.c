// SPDX-License-Identifier: GPL-2.0
/*
 * SCTP's checksum is a CRC32c of its own bytes, with no pseudo-header. A CRC is linear:
 * a change of the packet changes it by the CRC of the difference. So it is never
 * computed afresh, and a packet that came damaged stays so.
 */
#include <linux/sctp.h>

#include "core/compat.h"
#include "packet/sctp.h"

/* Control chunks come before data, and few of them in one packet. */
#define MAX_CHUNKS	8
/* RFC 4820. A receiver that does not know it passes over it too. */
#define PARAM_PAD	cpu_to_be16(0x8005)

#define INIT_HLEN	(sizeof(struct sctp_chunkhdr) + sizeof(struct sctp_inithdr))

static bool read_init(struct ringlb_segment *seg, const struct sk_buff *skb, u32 offset, u8 flags)
{
	struct sctp_inithdr init;

	if (skb_copy_bits(skb, offset + sizeof(struct sctp_chunkhdr), &init, sizeof(init)))
		return false;
	seg->flags = flags;
	seg->ack = ntohl(init.init_tag);
	return true;
}

static void read_ending(struct ringlb_segment *seg, const struct sctp_chunkhdr *chunk)
{
	seg->flags = TCPHDR_RST;
	if (chunk->flags & SCTP_CHUNK_FLAG_T) {
		seg->ack = seg->seq;
		seg->seq = 0;
		seg->end = 0;
	}
}

/* Describes the packet as segment.h says. False if it has no whole first chunk header. */
bool ringlb_sctp_read(struct ringlb_segment *seg, const struct sk_buff *skb, u32 thoff)
{
	u32 offset = thoff + sizeof(struct sctphdr);
	struct sctp_chunkhdr chunk;
	struct sctphdr header;
	int i;

	if (skb_copy_bits(skb, thoff, &header, sizeof(header)))
		return false;
	seg->seq = ntohl(header.vtag);
	seg->end = seg->seq;

	for (i = 0; i < MAX_CHUNKS; i++, offset += ALIGN(ntohs(chunk.length), 4)) {
		if (skb_copy_bits(skb, offset, &chunk, sizeof(chunk)) ||
		    ntohs(chunk.length) < sizeof(chunk))
			break;
		switch (chunk.type) {
		case SCTP_CID_DATA:
		case SCTP_CID_I_DATA:
			return true;
		case SCTP_CID_INIT:
			return !i && !header.vtag && read_init(seg, skb, offset, TCPHDR_SYN);
		case SCTP_CID_INIT_ACK:
			return !i && read_init(seg, skb, offset, TCPHDR_SYN | TCPHDR_ACK);
		case SCTP_CID_COOKIE_ECHO:
		case SCTP_CID_COOKIE_ACK:
			seg->flags |= RINGLB_SEGMENT_COOKIE;
			break;
		case SCTP_CID_SHUTDOWN:
		case SCTP_CID_SHUTDOWN_ACK:
			seg->flags |= TCPHDR_FIN;
			break;
		case SCTP_CID_ABORT:
		case SCTP_CID_SHUTDOWN_COMPLETE:
			read_ending(seg, &chunk);
			return true;
		}
	}
	return i > 0;
}

/* Then a device, or segmentation, has yet to fill the checksum in. */
static bool is_unfinished(const struct sk_buff *skb)
{
	return skb->ip_summed == CHECKSUM_PARTIAL || skb_is_gso(skb);
}

static void pad_addresses(void *chunk, u32 len)
{
	struct sctp_paramhdr *param;
	u32 offset;

	for (offset = INIT_HLEN; offset + sizeof(*param) <= len;
	     offset += ALIGN(ntohs(param->length), 4)) {
		param = chunk + offset;
		if (ntohs(param->length) < sizeof(*param) || ntohs(param->length) > len - offset)
			return;
		if (param->type == SCTP_PARAM_IPV4_ADDRESS ||
		    param->type == SCTP_PARAM_IPV6_ADDRESS) {
			param->type = PARAM_PAD;
			memset(param + 1, 0, ntohs(param->length) - sizeof(*param));
		}
	}
}

/*
 * An INIT or INIT ACK lists its sender's other addresses. The peer would try those, reach
 * a host that does not know the association, and be told to abort it. So they become
 * padding. Returns false if the packet cannot be made writable.
 */
bool ringlb_sctp_hide_addresses(struct ringlb_packet *pkt)
{
	struct sk_buff *skb = pkt->skb;
	struct sctp_chunkhdr *chunk;
	struct sctphdr *header;
	u32 len, before;

	/* No stack puts those in an aggregate, whose pieces must stay as they are. */
	if (!(pkt->tcp.flags & TCPHDR_SYN) || skb_is_gso(skb))
		return true;
	if (ringlb_make_writable(skb, skb->len))
		return false;
	header = (void *)skb->data + pkt->thoff;
	chunk = (void *)(header + 1);
	len = skb->len - pkt->thoff - sizeof(*header);

	before = ringlb_crc32c(0, chunk, len);
	pad_addresses(chunk, min_t(u32, len, ntohs(chunk->length)));
	if (!is_unfinished(skb))
		header->checksum ^= cpu_to_le32(before ^ ringlb_crc32c(0, chunk, len));
	skb_forward_csum(skb);
	return true;
}

/* By how much the checksum of @len bytes changes, if the first four change by @diff. */
static __le32 checksum_change(const __be16 diff[2], u32 len)
{
	static const u8 zeros[512];
	u32 step, crc = ringlb_crc32c(0, diff, 2 * sizeof(*diff));

	for (len -= 2 * sizeof(*diff); len; len -= step) {
		step = min_t(u32, len, sizeof(zeros));
		crc = ringlb_crc32c(crc, zeros, step);
	}
	return cpu_to_le32(crc);
}

/* Returns false if the packet cannot be made writable. */
bool ringlb_sctp_set_ports(struct ringlb_packet *pkt, __be16 sport, __be16 dport)
{
	struct sk_buff *skb = pkt->skb;
	struct sctphdr *header;
	__be16 diff[2];

	if (ringlb_make_writable(skb, pkt->thoff + sizeof(*header)))
		return false;
	header = (void *)skb->data + pkt->thoff;
	diff[0] = header->source ^ sport;
	diff[1] = header->dest ^ dport;
	header->source = sport;
	header->dest = dport;
	if ((diff[0] || diff[1]) && !is_unfinished(skb))
		header->checksum ^= checksum_change(diff, skb->len - pkt->thoff);
	return true;
}

/* Into an empty skb. If the sender's @own_tag is not known, it reflects the other end's. */
void ringlb_sctp_push_abort(struct sk_buff *skb, const struct ringlb_tuple *t, u32 own_tag,
			    u32 other_tag)
{
	struct sctp_chunkhdr *chunk = skb_push(skb, sizeof(*chunk));
	struct sctphdr *header = skb_push(skb, sizeof(*header));

	*chunk = (struct sctp_chunkhdr){
		.type = SCTP_CID_ABORT,
		.flags = own_tag ? 0 : SCTP_CHUNK_FLAG_T,
		.length = htons(sizeof(*chunk)),
	};
	*header = (struct sctphdr){
		.source = t->port[RINGLB_SRC],
		.dest = t->port[RINGLB_DST],
		.vtag = htonl(own_tag ?: other_tag),
	};
	header->checksum = cpu_to_le32(~ringlb_crc32c(~0U, skb->data, skb->len));
}
