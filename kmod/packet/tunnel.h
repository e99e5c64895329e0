/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_TUNNEL_H
#define _RINGLB_TUNNEL_H

#include <net/gue.h>

#include "packet/route.h"
#include "shared/mode.h"

#define RINGLB_GUE_HLEN	(sizeof(struct udphdr) + sizeof(struct guehdr))

/* The way to one backend, for a packet that is not rewritten. */
struct ringlb_hop {
	struct dst_entry *dst;
	const struct ringlb_addr *addr;
	__be32 saddr[RINGLB_IPV6_WORDS];
	enum ringlb_mode mode;
	u16 gue_port;
	bool may_fragment;
};

static inline u8 ringlb_inner_protocol(unsigned int words)
{
	return ringlb_is_ipv4(words) ? IPPROTO_IPIP : IPPROTO_IPV6;
}

/* Describes the outer packet of this tunnel, for an inner one of the family @words. */
static inline void ringlb_tunnel_traffic(struct ringlb_traffic *traffic,
					 const struct ringlb_hop *hop, unsigned int words)
{
	bool udp = ringlb_mode_uses_udp(hop->mode);

	traffic->protocol = udp ? IPPROTO_UDP : ringlb_inner_protocol(words);
	traffic->port = udp ? htons(hop->gue_port) : 0;
}

/* IPv6 receivers refuse a zero UDP checksum; over IPv4 the inner one will do. */
static inline bool ringlb_tunnel_has_checksum(const struct ringlb_hop *hop)
{
	return ringlb_mode_uses_udp(hop->mode) && !ringlb_is_ipv4(hop->addr->words);
}

/* The counter for an error of ringlb_tunnel_wrap(). */
static inline enum ringlb_counter ringlb_tunnel_failure(int err)
{
	return err == -EMSGSIZE ? RINGLB_COUNT_DROP_TOO_BIG : RINGLB_COUNT_DROP_NO_MEMORY;
}

/* Could its length, once wrapped, overflow the outer headers' 16 bits? Or is it SCTP? */
static inline bool ringlb_tunnel_must_segment(const struct sk_buff *skb)
{
	return skb_is_gso(skb) && !skb->encapsulation &&
	       (skb->len > U16_MAX - sizeof(struct ipv6hdr) - RINGLB_GUE_HLEN ||
		skb_is_gso_sctp(skb));
}

static inline unsigned int ringlb_tunnel_overhead(const struct ringlb_hop *hop)
{
	if (!ringlb_mode_is_tunnel(hop->mode))
		return 0;
	return ringlb_ip_hlen(hop->addr->words) +
	       (ringlb_mode_uses_udp(hop->mode) ? RINGLB_GUE_HLEN : 0);
}

u32 ringlb_tunnel_entropy(const struct ringlb_tuple *t);
struct sk_buff *ringlb_tunnel_segment(struct sk_buff *skb);
int ringlb_tunnel_wrap(struct net *net, struct sk_buff *skb, const struct ringlb_tuple *t,
		       const struct ringlb_hop *hop, bool may_fragment);
void ringlb_tunnel_learn_mtu(struct ringlb_packet *pkt, const struct ringlb_traffic *traffic);

#endif /* _RINGLB_TUNNEL_H */
