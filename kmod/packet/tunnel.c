// SPDX-License-Identifier: GPL-2.0
/* IP in IP and GUE, as the stock kernel's tunnel and FOU receivers take them. */
#include <linux/icmp.h>
#include <net/inet_ecn.h>
#include <net/ip6_checksum.h>
#include <net/ip_tunnels.h>
#include <net/udp.h>

#include "packet/tunnel.h"

#define DYNAMIC_PORTS	0xc000

/* Lets routers and cards on the way spread the flows. It is the same on every balancer. */
static u32 entropy(const struct ringlb_tuple *t)
{
	return ringlb_flow_point(t->addr, t->addr + t->words, t->words,
				 ntohs(t->port[RINGLB_SRC]), ntohs(t->port[RINGLB_DST]),
				 t->protocol, JHASH_INITVAL);
}

/* IPv6 receivers refuse a zero UDP checksum; over IPv4 the inner one will do. */
static int gso_type(const struct ringlb_hop *hop)
{
	bool ipv4 = ringlb_is_ipv4(hop->addr->words);

	if (ringlb_mode_uses_udp(hop->mode))
		return ipv4 ? SKB_GSO_UDP_TUNNEL : SKB_GSO_UDP_TUNNEL_CSUM;
	return ipv4 ? SKB_GSO_IPXIP4 : SKB_GSO_IPXIP6;
}

static void push_gue(struct ringlb_packet *pkt, const struct ringlb_hop *hop, u8 protocol)
{
	struct sk_buff *skb = pkt->skb;
	struct udphdr *uh = skb_push(skb, RINGLB_GUE_HLEN);

	*(struct guehdr *)(uh + 1) = (struct guehdr){ .proto_ctype = protocol };
	*uh = (struct udphdr){
		.source = htons(DYNAMIC_PORTS | (entropy(&pkt->tuple) & ~DYNAMIC_PORTS & U16_MAX)),
		.dest = htons(hop->gue_port),
		.len = htons(skb->len),
	};
	skb_reset_transport_header(skb);
	if (!ringlb_is_ipv4(hop->addr->words))
		udp6_set_csum(false, skb, ringlb_in6(hop->saddr), ringlb_in6(hop->addr->word),
			      skb->len);
}

static void push_ipv4(struct ringlb_packet *pkt, const struct ringlb_hop *hop,
		      u8 protocol, u8 dsfield)
{
	struct sk_buff *skb = pkt->skb;
	struct iphdr *ip = skb_push(skb, sizeof(*ip));

	*ip = (struct iphdr){
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tos = dsfield,
		.tot_len = htons(skb->len),
		.frag_off = hop->may_fragment ? 0 : htons(IP_DF),
		.ttl = ip4_dst_hoplimit(hop->dst),
		.protocol = protocol,
	};
	ip->saddr = hop->saddr[0];
	ip->daddr = hop->addr->word[0];
	skb_reset_network_header(skb);
	skb->protocol = htons(ETH_P_IP);
	ip_select_ident_segs(pkt->rn->net, skb, NULL, skb_shinfo(skb)->gso_segs ?: 1);
	ip_send_check(ip);
}

static void push_ipv6(struct ringlb_packet *pkt, const struct ringlb_hop *hop,
		      u8 protocol, u8 dsfield)
{
	struct sk_buff *skb = pkt->skb;
	struct ipv6hdr *ip6 = skb_push(skb, sizeof(*ip6));

	ip6_flow_hdr(ip6, dsfield, htonl(entropy(&pkt->tuple)) & IPV6_FLOWLABEL_MASK);
	ip6->payload_len = htons(skb->len - sizeof(*ip6));
	ip6->nexthdr = protocol;
	ip6->hop_limit = ip6_dst_hoplimit(hop->dst);
	ip6->saddr = *ringlb_in6(hop->saddr);
	ip6->daddr = *ringlb_in6(hop->addr->word);
	skb_reset_network_header(skb);
	skb->protocol = htons(ETH_P_IPV6);
	IP6CB(skb)->nhoff = offsetof(struct ipv6hdr, nexthdr);
}

/* Offloads reach through one tunnel, not two, and an IP length has 16 bits. */
static int prepare_inner(struct ringlb_packet *pkt, const struct ringlb_hop *hop)
{
	unsigned int overhead = ringlb_tunnel_overhead(hop);
	unsigned int headroom = overhead + LL_RESERVED_SPACE(hop->dst->dev);
	struct sk_buff *skb = pkt->skb;

	if ((skb_is_gso(skb) && skb->encapsulation) || skb->len + overhead > U16_MAX)
		return -EMSGSIZE;
	if (skb->encapsulation && skb->ip_summed == CHECKSUM_PARTIAL && skb_checksum_help(skb))
		return -ENOMEM;
	/* The fast path can bring a shared skb, which cannot be reallocated. */
	if ((skb_shared(skb) && skb_headroom(skb) < headroom) || skb_cow_head(skb, headroom))
		return -ENOMEM;

	skb->encapsulation = 0;
	skb_reset_mac_header(skb);
	skb_set_transport_header(skb, pkt->error ? pkt->icmp_offset : pkt->thoff);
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

int ringlb_tunnel_wrap(struct ringlb_packet *pkt, const struct ringlb_hop *hop)
{
	bool ipv4 = ringlb_is_ipv4(pkt->tuple.words);
	u8 protocol = ringlb_inner_protocol(pkt);
	struct sk_buff *skb = pkt->skb;
	u8 dsfield;
	int err;

	err = prepare_inner(pkt, hop);
	if (err)
		return err;
	dsfield = ipv4 ? ipv4_get_dsfield(ip_hdr(skb)) : ipv6_get_dsfield(ipv6_hdr(skb));
	dsfield = INET_ECN_encapsulate(dsfield, dsfield);

	/* The outer packet is this host's own, whoever sent the inner one. */
	skb_orphan(skb);
	ringlb_clear_cb(skb);
	skb->ignore_df = hop->may_fragment;

	if (ringlb_mode_uses_udp(hop->mode)) {
		skb_set_inner_protocol(skb, htons(ipv4 ? ETH_P_IP : ETH_P_IPV6));
		push_gue(pkt, hop, protocol);
		protocol = IPPROTO_UDP;
	} else {
		skb_set_inner_ipproto(skb, protocol);
		skb_reset_transport_header(skb);
	}
	if (ringlb_is_ipv4(hop->addr->words))
		push_ipv4(pkt, hop, protocol, dsfield);
	else
		push_ipv6(pkt, hop, protocol, dsfield);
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
