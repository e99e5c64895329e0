// SPDX-License-Identifier: GPL-2.0
/* IP in IP and GUE, as the stock kernel's tunnel and FOU receivers take them. */
#include <linux/icmp.h>
#include <net/ip6_checksum.h>
#include <net/ip_tunnels.h>
#include <net/udp.h>

#include "packet/encap.h"

/* Lets routers and cards on the way spread the flows. It is the same on every balancer. */
u32 ringlb_tunnel_entropy(const struct ringlb_tuple *t)
{
	return ringlb_flow_point(t->addr, t->addr + t->words, t->words,
				 ntohs(t->port[RINGLB_SRC]), ntohs(t->port[RINGLB_DST]),
				 t->protocol, JHASH_INITVAL);
}

static int gso_type(const struct ringlb_hop *hop)
{
	if (ringlb_tunnel_has_checksum(hop))
		return SKB_GSO_UDP_TUNNEL_CSUM;
	if (ringlb_mode_uses_udp(hop->mode))
		return SKB_GSO_UDP_TUNNEL;
	return ringlb_is_ipv4(hop->addr->words) ? SKB_GSO_IPXIP4 : SKB_GSO_IPXIP6;
}

/* Offloads reach through one tunnel, not two, and an IP length has 16 bits. */
static int prepare_inner(struct sk_buff *skb, const struct ringlb_hop *hop)
{
	unsigned int overhead = ringlb_tunnel_overhead(hop);
	unsigned int headroom = overhead + LL_RESERVED_SPACE(hop->dst->dev);

	if ((skb_is_gso(skb) && skb->encapsulation) || skb->len + overhead > U16_MAX)
		return -EMSGSIZE;
	if (skb->encapsulation && skb->ip_summed == CHECKSUM_PARTIAL && skb_checksum_help(skb))
		return -ENOMEM;
	if (skb_cow_head(skb, headroom))
		return -ENOMEM;

	skb->encapsulation = 0;
	skb_reset_mac_header(skb);
	return iptunnel_handle_offloads(skb, gso_type(hop));
}

/*
 * Cuts an aggregate up. IPv6's jumbo header is removed first: 6.1 would do that as
 * if an Ethernet header came before it, and the newest kernels would copy it.
 */
struct sk_buff *ringlb_tunnel_segment(struct sk_buff *skb)
{
	if (skb->protocol == htons(ETH_P_IPV6) && !ipv6_hdr(skb)->payload_len &&
	    ipv6_hdr(skb)->nexthdr == NEXTHDR_HOP) {
		const struct ipv6_opt_hdr *jumbo;
		unsigned int len;

		if (skb_cow_head(skb, 0))
			return NULL;
		jumbo = (const void *)(ipv6_hdr(skb) + 1);
		len = ipv6_optlen(jumbo);
		ipv6_hdr(skb)->nexthdr = jumbo->nexthdr;
		memmove(skb->data + len, skb->data, sizeof(struct ipv6hdr));
		__skb_pull(skb, len);
		skb_reset_network_header(skb);
	}
	return skb_gso_segment(skb, NETIF_F_SG | NETIF_F_HW_CSUM);
}

/* Takes the headers that ringlb_encap() has written into the skb. */
static void push_outer(struct sk_buff *skb, const struct ringlb_hop *hop)
{
	unsigned int words = hop->addr->words;

	if (ringlb_mode_uses_udp(hop->mode))
		__skb_push(skb, RINGLB_GUE_HLEN);
	skb_reset_transport_header(skb);
	if (ringlb_tunnel_has_checksum(hop))
		udp6_set_csum(false, skb, ringlb_in6(hop->saddr), ringlb_in6(hop->addr->word),
			      skb->len);
	__skb_push(skb, ringlb_ip_hlen(words));
	skb_reset_network_header(skb);
	skb->protocol = ringlb_ethertype(words);
	if (!ringlb_is_ipv4(words))
		IP6CB(skb)->nhoff = offsetof(struct ipv6hdr, nexthdr);
}

/* The skb has its transport header set, and @t is the tuple of its flow. */
int ringlb_tunnel_wrap(struct net *net, struct sk_buff *skb, const struct ringlb_tuple *t,
		       const struct ringlb_hop *hop, bool may_fragment)
{
	struct ringlb_inner inner = { .tuple = t, .may_fragment = may_fragment };
	int err = prepare_inner(skb, hop);

	if (err)
		return err;
	/* The outer packet is this host's own, whoever sent the inner one. */
	skb_orphan(skb);
	ringlb_clear_cb(skb);
	skb->ignore_df = may_fragment;
	if (ringlb_mode_uses_udp(hop->mode))
		skb_set_inner_protocol(skb, ringlb_ethertype(t->words));
	else
		skb_set_inner_ipproto(skb, ringlb_inner_protocol(t->words));

	inner.ip = skb->data;
	inner.len = skb->len;
	inner.segments = ringlb_segments(skb);
	ringlb_encap(net, hop, &inner, t->words);
	push_outer(skb, hop);
	return 0;
}

/* Points the skb at the tunnel packet that the error quotes, and at its route. */
static void update_pmtu4(struct sk_buff *skb, struct dst_entry *dst, u32 mtu, u32 mark)
{
	struct net_device *dev = skb->dev;
	u16 header = skb->network_header;

	/* ipv4_update_pmtu() takes no mark; this reads one from the skb. */
	swap(skb->mark, mark);
	skb->dev = dst->dev;
	skb_reset_network_header(skb);
	dst->ops->update_pmtu(dst, NULL, skb, mtu, false);
	skb->network_header = header;
	skb->dev = dev;
	skb->mark = mark;
}

/*
 * @pkt says that a tunnel packet, routed as @traffic, was too big. No socket or
 * device sent that packet, so nobody else would tell its route.
 */
void ringlb_tunnel_learn_mtu(struct ringlb_packet *pkt, const struct ringlb_traffic *traffic)
{
	unsigned int quote = pkt->icmp_offset + sizeof(struct icmphdr);
	const struct ringlb_tuple *t = &pkt->tuple;
	struct sk_buff *skb = pkt->skb;
	struct net *net = pkt->rn->net;
	struct dst_entry *dst;
	const void *icmp;

	if (!pskb_may_pull(skb, quote + ringlb_ip_hlen(t->words)))
		return;
	icmp = skb->data + pkt->icmp_offset;

	__skb_pull(skb, quote);
	if (ringlb_is_ipv4(t->words)) {
		dst = ringlb_route(net, t->addr, t->words, traffic, NULL);
		if (dst)
			update_pmtu4(skb, dst, ntohs(((const struct icmphdr *)icmp)->un.frag.mtu),
				     traffic->mark);
		dst_release(dst);
	} else {
		ip6_update_pmtu(skb, net, ((const struct icmp6hdr *)icmp)->icmp6_mtu, traffic->vrf,
				traffic->mark, sock_net_uid(net, NULL));
	}
	__skb_push(skb, quote);
}
