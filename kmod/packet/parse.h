/* SPDX-License-Identifier: GPL-2.0 */
/* Reading packets. At every hook, skb->data is at a linear IP header. */
#ifndef _RINGLB_PARSE_H
#define _RINGLB_PARSE_H

#include "packet/packet.h"

bool ringlb_parse(struct ringlb_packet *pkt, unsigned int words);
bool ringlb_parse_malformed(struct ringlb_packet *pkt);
bool ringlb_parse_sctp(struct ringlb_packet *pkt);
bool ringlb_parse_error(struct ringlb_packet *pkt, unsigned int words);
unsigned int ringlb_reassemble(struct ringlb_packet *pkt, unsigned int words);

/*
 * Reads the IP header at @offset into @t, reversed if @first is RINGLB_DST.
 * Returns the offset of the transport header, or a negative number if it is not
 * in this packet.
 */
static __always_inline int ringlb_parse_ip(const struct sk_buff *skb, void *header,
					   int offset, unsigned int words,
					   struct ringlb_tuple *t, enum ringlb_side first)
{
	const __be32 *addrs = ringlb_ip_addrs(header, words);
	const struct ipv6hdr *ip6 = header;
	const struct iphdr *ip = header;
	__be16 fragment;

	t->words = words;
	ringlb_words_copy(t->addr, addrs + first * words, words);
	ringlb_words_copy(t->addr + words, addrs + (first ^ 1) * words, words);

	if (ringlb_is_ipv4(words)) {
		t->protocol = ip->protocol;
		if (ip->frag_off & htons(IP_OFFSET) || ip->ihl < sizeof(*ip) / 4)
			return -1;
		return offset + ip->ihl * 4;
	}

	t->protocol = ip6->nexthdr;
	offset += sizeof(*ip6);
	if (likely(ringlb_protocol_is_known(t->protocol)))
		return offset;
	offset = ipv6_skip_exthdr(skb, offset, &t->protocol, &fragment);
	return fragment & htons(IP6_OFFSET) ? -1 : offset;
}

/* @len bytes are there from @th on. False if its own length does not fit that. */
static __always_inline bool ringlb_read_tcp(struct ringlb_segment *seg, const struct tcphdr *th,
					    u32 len)
{
	u32 hlen = __tcp_hdrlen(th), seq = ntohl(th->seq);
	u8 flags = tcp_flag_byte(th);

	if (unlikely(hlen < sizeof(*th) || hlen > len))
		return false;
	seg->flags = flags;
	seg->seq = seq;
	seg->ack = ntohl(th->ack_seq);
	seg->end = seq + len - hlen + !!(flags & TCPHDR_SYN) + !!(flags & TCPHDR_FIN);
	return true;
}

static __always_inline bool ringlb_parse_tcp(struct ringlb_packet *pkt)
{
	const struct tcphdr *th;
	struct tcphdr buffer;

	th = skb_header_pointer(pkt->skb, pkt->thoff, sizeof(buffer), &buffer);
	if (unlikely(!th || !ringlb_read_tcp(&pkt->tcp, th, pkt->skb->len - pkt->thoff)))
		return ringlb_parse_malformed(pkt);
	pkt->tuple.port[RINGLB_SRC] = th->source;
	pkt->tuple.port[RINGLB_DST] = th->dest;
	return true;
}

static __always_inline bool ringlb_parse_udp(struct ringlb_packet *pkt)
{
	const struct udphdr *uh;
	struct udphdr buffer;

	uh = skb_header_pointer(pkt->skb, pkt->thoff, sizeof(buffer), &buffer);
	if (unlikely(!uh))
		return ringlb_parse_malformed(pkt);
	pkt->tuple.port[RINGLB_SRC] = uh->source;
	pkt->tuple.port[RINGLB_DST] = uh->dest;
	return true;
}

static __always_inline bool __ringlb_parse(struct ringlb_packet *pkt, unsigned int words)
{
	int thoff = ringlb_parse_ip(pkt->skb, pkt->skb->data, 0, words, &pkt->tuple, RINGLB_SRC);

	if (unlikely(thoff < 0))
		return false;
	pkt->thoff = thoff;
	if (pkt->tuple.protocol == IPPROTO_TCP)
		return ringlb_parse_tcp(pkt);
	if (pkt->tuple.protocol == IPPROTO_UDP)
		return ringlb_parse_udp(pkt);
	return ringlb_is_sctp(pkt) ? ringlb_parse_sctp(pkt) : ringlb_parse_error(pkt, words);
}

#endif /* _RINGLB_PARSE_H */
