/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a tunnel's headers, written in front of a packet that has room for them. */
#ifndef _RINGLB_ENCAP_H
#define _RINGLB_ENCAP_H

#include <net/inet_ecn.h>

#include "packet/tunnel.h"

#define RINGLB_DYNAMIC_PORTS	0xc000

/* The packet that is to be wrapped. */
struct ringlb_inner {
	void *ip;
	const struct ringlb_tuple *tuple;
	u32 len;
	u32 segments;
	bool may_fragment;
};

static __always_inline void ringlb_encap_gue(struct udphdr *uh, const struct ringlb_hop *hop,
					     const struct ringlb_inner *inner, u8 protocol)
{
	*(struct guehdr *)(uh + 1) = (struct guehdr){ .proto_ctype = protocol };
	*uh = (struct udphdr){
		.source = htons(RINGLB_DYNAMIC_PORTS | (u16)ringlb_tunnel_entropy(inner->tuple)),
		.dest = htons(hop->gue_port),
		.len = htons(inner->len + RINGLB_GUE_HLEN),
	};
}

static __always_inline void ringlb_encap_ipv4(struct net *net, struct iphdr *ip,
					      const struct ringlb_hop *hop,
					      const struct ringlb_inner *inner, u8 protocol,
					      u8 dsfield)
{
	ip->version = 4;
	ip->ihl = sizeof(*ip) / 4;
	ip->tos = dsfield;
	ip->tot_len = htons(inner->ip - (void *)ip + inner->len);
	ip->id = 0;
	ip->frag_off = inner->may_fragment ? 0 : htons(IP_DF);
	ip->ttl = dst_metric_raw(hop->dst, RTAX_HOPLIMIT) ?:
		  READ_ONCE(net->ipv4.sysctl_ip_default_ttl);
	ip->protocol = protocol;
	ip->check = 0;
	ip->saddr = hop->saddr[0];
	ip->daddr = hop->addr->word[0];
	/* Only a packet that may be cut up needs an ID (RFC 6864). */
	if (inner->may_fragment)
		__ip_select_ident(net, ip, inner->segments);
	ip->check = csum_fold(ringlb_ip_sum(ip));
}

static __always_inline void ringlb_encap_ipv6(struct ipv6hdr *ip6, const struct ringlb_hop *hop,
					      const struct ringlb_inner *inner, u8 protocol,
					      u8 dsfield)
{
	ip6_flow_hdr(ip6, dsfield,
		     htonl(ringlb_tunnel_entropy(inner->tuple)) & IPV6_FLOWLABEL_MASK);
	ip6->payload_len = htons(inner->ip - (void *)(ip6 + 1) + inner->len);
	ip6->nexthdr = protocol;
	ip6->hop_limit = ip6_dst_hoplimit(hop->dst);
	ip6->saddr = *ringlb_in6(hop->saddr);
	ip6->daddr = *ringlb_in6(hop->addr->word);
}

/* @words is the inner family. If ringlb_tunnel_has_checksum(), that is left to the caller. */
static __always_inline void ringlb_encap(struct net *net, const struct ringlb_hop *hop,
					 const struct ringlb_inner *inner, unsigned int words)
{
	u8 dsfield = ringlb_dsfield(inner->ip, words);
	u8 protocol = ringlb_inner_protocol(words);
	void *header = inner->ip;

	dsfield = INET_ECN_encapsulate(dsfield, dsfield);
	if (ringlb_mode_uses_udp(hop->mode)) {
		header -= RINGLB_GUE_HLEN;
		ringlb_encap_gue(header, hop, inner, protocol);
		protocol = IPPROTO_UDP;
	}
	if (ringlb_is_ipv4(hop->addr->words))
		ringlb_encap_ipv4(net, header - sizeof(struct iphdr), hop, inner, protocol,
				  dsfield);
	else
		ringlb_encap_ipv6(header - sizeof(struct ipv6hdr), hop, inner, protocol, dsfield);
}

#endif /* _RINGLB_ENCAP_H */
