/* SPDX-License-Identifier: GPL-2.0 */
/* A packet as plain bytes, straight from a device. IP has not checked it yet. */
#ifndef _RINGLB_PACKET_FRAME_H
#define _RINGLB_PACKET_FRAME_H

#include "packet/parse.h"

/*
 * Room for what is read from a frame. Functions get pointers to this, so it must be in
 * memory. It is kept apart so that the rest of a frame's state can be in registers.
 */
struct ringlb_reading {
	struct ringlb_tuple tuple;
	struct ringlb_segment tcp;
};

struct ringlb_frame {
	/* Set by whoever has the buffer. */
	void *ip;		/* linear for ringlb_frame_hlen(), or to its end */
	u32 len;		/* from there on; parsing leaves out the link's padding */
	u32 segments;		/* how many packets it is on the wire */
	u32 segment_size;	/* the payload of each, if it is an aggregate; or 0 */

	/* Set by parsing. */
	u32 largest;		/* of those packets, with its headers */
	struct ringlb_tuple *tuple;
	struct ringlb_segment *tcp;
};

/* As much as is ever read or written of a frame. */
static inline unsigned int ringlb_frame_hlen(unsigned int words)
{
	return ringlb_ip_hlen(words) + sizeof(struct tcphdr);
}

/* As !csum_fold(), in fewer instructions: the top half of this is the folded sum. */
static __always_inline bool ringlb_sum_is_zero(__wsum sum)
{
	return (__force u32)sum + ror32((__force u32)sum, 16) >= 0xffff0000;
}

/* Its length by its IP header, or 0 if that is not one of a whole packet with hops to go. */
static __always_inline u32 ringlb_frame_ip_len(const void *header, unsigned int words)
{
	const struct ipv6hdr *ip6 = header;
	const struct iphdr *ip = header;

	if (!ringlb_is_ipv4(words))
		return ip6->version == 6 && ip6->hop_limit > 1 ?
		       ntohs(ip6->payload_len) + sizeof(*ip6) : 0;
	if (unlikely(ip->version != 4 || ip->ihl != sizeof(*ip) / 4 || ip_is_fragment(ip) ||
		     ip->ttl <= 1 || !ringlb_sum_is_zero(ringlb_ip_sum(ip))))
		return 0;
	return ntohs(ip->tot_len);
}

/* False unless it is sound TCP or UDP, with no options or extension headers. */
static __always_inline bool ringlb_frame_parse(struct ringlb_frame *f, unsigned int words)
{
	u32 len = ringlb_frame_ip_len(f->ip, words), hlen = ringlb_ip_hlen(words);
	const __be32 *addrs = ringlb_ip_addrs(f->ip, words);
	const struct tcphdr *th = f->ip + hlen;	/* UDP has its ports in the same place */
	u8 protocol = ringlb_is_ipv4(words) ? ((struct iphdr *)f->ip)->protocol :
					      ((struct ipv6hdr *)f->ip)->nexthdr;

	if (unlikely(len > f->len || len < hlen + sizeof(struct udphdr)))
		return false;
	if (protocol == IPPROTO_TCP) {
		if (len < hlen + sizeof(*th) || !ringlb_read_tcp(f->tcp, th, len - hlen))
			return false;
		hlen += th->doff * 4;
	} else if (protocol == IPPROTO_UDP) {
		*f->tcp = (struct ringlb_segment){};
		hlen += sizeof(struct udphdr);
	} else {
		return false;
	}
	f->len = len;
	f->largest = f->segment_size ? min(len, hlen + f->segment_size) : len;
	ringlb_tuple_make(f->tuple, protocol, words, addrs, th->source, addrs + words, th->dest);
	return true;
}

#endif /* _RINGLB_PACKET_FRAME_H */
