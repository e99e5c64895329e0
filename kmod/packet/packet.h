/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_PACKET_H
#define _RINGLB_PACKET_H

#include <linux/netfilter.h>
#include <net/dsfield.h>
#include <net/inet_dscp.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "core/stats.h"
#include "packet/key.h"
#include "packet/segment.h"
#include "shared/protocol.h"

enum ringlb_error {
	RINGLB_ERROR_NONE,
	RINGLB_ERROR_OTHER,
	RINGLB_ERROR_TOO_BIG,
	RINGLB_ERROR_REDIRECT,
};

/*
 * An ICMP error travels against the packet that it quotes, so its tuple is the
 * quoted one reversed. It then meets the same keys as the flow's own packets.
 */
struct ringlb_packet {
	struct sk_buff *skb;
	const struct nf_hook_state *state;
	struct ringlb_net *rn;
	struct net_device *in;	/* before routing; NULL for a packet of this host */
	struct ringlb_tuple tuple;
	struct ringlb_segment tcp;
	u32 thoff;		/* of the header that has the ports */
	u32 icmp_offset;
	enum ringlb_error error;
	bool malformed;		/* it has ports, but no whole header */
	bool bridged;		/* between two other hosts, and shown to us by br_netfilter */
	bool ipsec;		/* it was decrypted, or the host has a policy */
	bool vetted;		/* its direct flow's source and route were checked before */
};

static inline unsigned int ringlb_ip_hlen(unsigned int words)
{
	return ringlb_is_ipv4(words) ? sizeof(struct iphdr) : sizeof(struct ipv6hdr);
}

static inline u8 ringlb_af(unsigned int words)
{
	return ringlb_is_ipv4(words) ? AF_INET : AF_INET6;
}

static inline __be16 ringlb_ethertype(unsigned int words)
{
	return ringlb_is_ipv4(words) ? htons(ETH_P_IP) : htons(ETH_P_IPV6);
}

static __always_inline u8 ringlb_dsfield(const void *header, unsigned int words)
{
	return ringlb_is_ipv4(words) ? ipv4_get_dsfield(header) : ipv6_get_dsfield(header);
}

static __always_inline u8 ringlb_dscp(const void *header, unsigned int words)
{
	return ringlb_dsfield(header, words) & INET_DSCP_MASK;
}

/* In either header, the destination follows the source. */
static __always_inline __be32 *ringlb_ip_addrs(void *header, unsigned int words)
{
	return header + (ringlb_is_ipv4(words) ? offsetof(struct iphdr, saddr) :
						 offsetof(struct ipv6hdr, saddr));
}

static __always_inline __be32 *ringlb_skb_addr(const struct sk_buff *skb,
					       unsigned int words,
					       enum ringlb_side side)
{
	return ringlb_ip_addrs(skb_network_header(skb), words) + side * words;
}

/* TCP, UDP or SCTP, in one piece, so that its own addresses say whose it is. */
static __always_inline bool ringlb_is_plain(const struct sk_buff *skb,
					    unsigned int words)
{
	if (!ringlb_is_ipv4(words))
		return ringlb_protocol_is_known(ipv6_hdr(skb)->nexthdr);
	return ringlb_protocol_is_known(ip_hdr(skb)->protocol) &&
	       !ip_is_fragment(ip_hdr(skb));
}

static inline bool ringlb_ttl_ends(const struct sk_buff *skb, unsigned int words)
{
	return (ringlb_is_ipv4(words) ? ip_hdr(skb)->ttl : ipv6_hdr(skb)->hop_limit) <= 1;
}

/* Of an IPv4 header with no options. ip_fast_csum() has a loop, and a barrier. */
static __always_inline __wsum ringlb_ip_sum(const struct iphdr *ip)
{
	const __wsum *word = (const __wsum *)ip;

	return csum_add(csum_add(csum_add(csum_add(word[0], word[1]), word[2]), word[3]), word[4]);
}

static inline void ringlb_ttl_decrease(void *header, unsigned int words)
{
	if (ringlb_is_ipv4(words))
		ip_decrease_ttl(header);
	else
		((struct ipv6hdr *)header)->hop_limit--;
}

static inline bool ringlb_forbids_fragments(const void *header, unsigned int words)
{
	return !ringlb_is_ipv4(words) || ((const struct iphdr *)header)->frag_off & htons(IP_DF);
}

/* The size of its largest fragment if it was reassembled, and otherwise 0. */
static inline unsigned int ringlb_fragment_size(const struct sk_buff *skb, unsigned int words)
{
	return ringlb_is_ipv4(words) ? IPCB(skb)->frag_max_size : IP6CB(skb)->frag_max_size;
}

/* The device that a forwarded packet came in by. A VRF puts its own in skb_iif. */
static inline int ringlb_input_ifindex(const struct sk_buff *skb, unsigned int words)
{
	if (!skb->skb_iif)
		return 0;
	return ringlb_is_ipv4(words) ? IPCB(skb)->iif : IP6CB(skb)->iif;
}

/* A device in a VRF has handed it to the VRF's own device. */
static inline bool ringlb_entered_vrf(const struct sk_buff *skb, unsigned int words)
{
	return ringlb_is_ipv4(words) ? ipv4_l3mdev_skb(IPCB(skb)->flags) :
				       ipv6_l3mdev_skb(IP6CB(skb)->flags);
}

static inline int ringlb_make_writable(struct sk_buff *skb, unsigned int len)
{
	if (unlikely(len > skb_headlen(skb)))
		return skb_ensure_writable(skb, len);
	return skb_try_make_writable(skb, len);
}

/* How many packets it is on the wire. */
static inline u32 ringlb_segments(const struct sk_buff *skb)
{
	return skb_is_gso(skb) ? skb_shinfo(skb)->gso_segs ?: 1 : 1;
}

static inline bool ringlb_is_midstream(const struct ringlb_packet *pkt)
{
	return ringlb_protocol_has_connections(pkt->tuple.protocol) &&
	       !ringlb_segment_is_syn(&pkt->tcp);
}

static inline bool ringlb_is_sctp(const struct ringlb_packet *pkt)
{
	return unlikely(pkt->tuple.protocol == IPPROTO_SCTP);
}

static inline bool ringlb_is_local_out(const struct ringlb_packet *pkt)
{
	return pkt->state->hook == NF_INET_LOCAL_OUT;
}

/* Before routing: the device that tells which VRF the packet is in. */
static inline struct net_device *ringlb_packet_dev(const struct ringlb_packet *pkt)
{
	return pkt->in ?: pkt->state->out;
}

static inline unsigned int ringlb_drop(const struct ringlb_packet *pkt, enum ringlb_counter cause)
{
	ringlb_count_drop(pkt->rn, &pkt->tuple, cause);
	return NF_DROP;
}

#endif /* _RINGLB_PACKET_H */
