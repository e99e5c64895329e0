// SPDX-License-Identifier: GPL-2.0
#include <linux/icmpv6.h>
#include <net/icmp.h>
#include <net/ip6_checksum.h>
#include <net/netfilter/ipv4/nf_reject.h>
#include <net/netfilter/ipv6/nf_reject.h>

#include "packet/answer.h"
#include "packet/sctp.h"

/* The route back to the sender, from the address that it sent to. */
static struct dst_entry *route_back(const struct ringlb_packet *pkt)
{
	struct ringlb_tuple back;
	struct flowi fl;

	ringlb_tuple_reverse(&back, &pkt->tuple);
	back.protocol = 0;
	ringlb_flowi(&fl, &back, pkt->skb->mark);
	fl.flowi_l3mdev = l3mdev_master_ifindex_rcu(pkt->in);
	fl.flowi_flags = FLOWI_FLAG_ANYSRC;
	return ringlb_route_flow(pkt->rn->net, &fl, back.words);
}

/*
 * Call this before the next three. The stack takes an answer's namespace and VRF
 * from the packet's device and route, and before routing it has no route.
 */
bool ringlb_answer_route(struct ringlb_packet *pkt)
{
	struct sk_buff *skb = pkt->skb;

	if (!skb->dev)
		skb->dev = pkt->rn->net->loopback_dev;
	if (!skb_valid_dst(skb)) {
		skb_dst_drop(skb);
		skb_dst_set(skb, route_back(pkt));
	}
	return skb_dst(skb);
}

static void answer_abort(const struct ringlb_packet *pkt)
{
	const struct ringlb_traffic traffic = {
		.mark = pkt->skb->mark,
		.vrf = l3mdev_master_ifindex_rcu(ringlb_packet_dev(pkt)),
	};
	struct ringlb_tuple back;

	ringlb_tuple_reverse(&back, &pkt->tuple);
	ringlb_reset_send(pkt->rn->net, &back, pkt->tcp.ack, pkt->tcp.seq, &traffic);
}

/* What a closed port would say. */
void ringlb_answer_closed(struct ringlb_packet *pkt)
{
	const struct nf_hook_state *state = pkt->state;
	bool tcp = pkt->tuple.protocol == IPPROTO_TCP;
	bool ipv4 = ringlb_is_ipv4(pkt->tuple.words);
	/* Told PRE_ROUTING, older kernels would replace the route with one outside the VRF. */
	int hook = ringlb_is_local_out(pkt) ? NF_INET_LOCAL_OUT : NF_INET_LOCAL_IN;

	if (ringlb_is_sctp(pkt))
		answer_abort(pkt);
	else if (tcp && ipv4)
		nf_send_reset(state->net, state->sk, pkt->skb, hook);
	else if (tcp)
		nf_send_reset6(state->net, state->sk, pkt->skb, hook);
	else if (ipv4)
		nf_send_unreach(pkt->skb, ICMP_PORT_UNREACH, hook);
	else
		nf_send_unreach6(state->net, pkt->skb, ICMPV6_PORT_UNREACH, hook);
}

void ringlb_answer_ttl(struct ringlb_packet *pkt)
{
	if (ringlb_is_ipv4(pkt->tuple.words))
		icmp_send(pkt->skb, ICMP_TIME_EXCEEDED, ICMP_EXC_TTL, 0);
	else
		icmpv6_send(pkt->skb, ICMPV6_TIME_EXCEED, ICMPV6_EXC_HOPLIMIT, 0);
}

void ringlb_answer_too_big(struct ringlb_packet *pkt, u32 mtu)
{
	if (ringlb_is_ipv4(pkt->tuple.words))
		icmp_send(pkt->skb, ICMP_DEST_UNREACH, ICMP_FRAG_NEEDED, htonl(mtu));
	else
		icmpv6_send(pkt->skb, ICMPV6_PKT_TOOBIG, 0, mtu);
}

static void push_ipv4(struct sk_buff *skb, const struct ringlb_tuple *t)
{
	struct iphdr *ip = skb_push(skb, sizeof(*ip));

	*ip = (struct iphdr){
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tot_len = htons(skb->len),
		.frag_off = htons(IP_DF),
		.ttl = IPDEFTTL,
		.protocol = t->protocol,
	};
	ip->saddr = t->addr[0];
	ip->daddr = t->addr[1];
	ip_send_check(ip);
}

static void push_ipv6(struct sk_buff *skb, const struct ringlb_tuple *t)
{
	struct ipv6hdr *ip6 = skb_push(skb, sizeof(*ip6));

	ip6_flow_hdr(ip6, 0, 0);
	ip6->payload_len = htons(skb->len - sizeof(*ip6));
	ip6->nexthdr = t->protocol;
	ip6->hop_limit = IPV6_DEFAULT_HOPLIMIT;
	ip6->saddr = *ringlb_in6(ringlb_tuple_addr(t, RINGLB_SRC));
	ip6->daddr = *ringlb_in6(ringlb_tuple_addr(t, RINGLB_DST));
	IP6CB(skb)->nhoff = offsetof(struct ipv6hdr, nexthdr);
}

static void push_reset(struct sk_buff *skb, const struct ringlb_tuple *t, u32 seq, u32 ack)
{
	const __be32 *saddr = t->addr, *daddr = t->addr + t->words;
	struct tcphdr *th = skb_push(skb, sizeof(*th));
	__wsum sum;

	*th = (struct tcphdr){
		.source = t->port[RINGLB_SRC],
		.dest = t->port[RINGLB_DST],
		.seq = htonl(seq),
		.ack_seq = htonl(ack),
		.doff = sizeof(*th) / 4,
		.rst = 1,
		.ack = 1,
	};
	sum = csum_partial(th, sizeof(*th), 0);
	if (ringlb_is_ipv4(t->words))
		th->check = csum_tcpudp_magic(*saddr, *daddr, sizeof(*th), IPPROTO_TCP, sum);
	else
		th->check = csum_ipv6_magic(ringlb_in6(saddr), ringlb_in6(daddr), sizeof(*th),
					    IPPROTO_TCP, sum);
}

/* A TCP reset or an SCTP ABORT, with a segment's numbers; or NULL. It has no route yet. */
struct sk_buff *ringlb_reset_make(const struct ringlb_tuple *t, u32 seq, u32 ack, u32 mark)
{
	struct sk_buff *skb = alloc_skb(MAX_TCP_HEADER, GFP_ATOMIC | __GFP_NOWARN);

	if (!skb)
		return NULL;
	skb_reserve(skb, MAX_TCP_HEADER);
	if (t->protocol == IPPROTO_SCTP)
		ringlb_sctp_push_abort(skb, t, seq, ack);
	else
		push_reset(skb, t, seq, ack);
	skb_reset_transport_header(skb);
	if (ringlb_is_ipv4(t->words))
		push_ipv4(skb, t);
	else
		push_ipv6(skb, t);
	skb_reset_network_header(skb);
	skb->protocol = ringlb_ethertype(t->words);
	skb->mark = mark;
	return skb;
}

/* Sends one as this host's own packet, through its firewall and IPsec policy. */
void ringlb_reset_send(struct net *net, const struct ringlb_tuple *t, u32 seq, u32 ack,
		       const struct ringlb_traffic *traffic)
{
	struct dst_entry *dst;
	struct sk_buff *skb;
	struct flowi fl;

	ringlb_flowi(&fl, t, traffic->mark);
	fl.flowi_l3mdev = traffic->vrf;
	fl.flowi_flags = FLOWI_FLAG_ANYSRC;
	dst = ringlb_route_flow(net, &fl, t->words);
	skb = dst ? ringlb_reset_make(t, seq, ack, traffic->mark) : NULL;
	if (!skb) {
		dst_release(dst);
		return;
	}
	skb_dst_set(skb, dst);
	ringlb_local_out(net, skb, t->words);
}
