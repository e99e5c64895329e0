// SPDX-License-Identifier: GPL-2.0
/*
 * ICMP errors about a flow's packets. They are rewritten as those packets are,
 * hook by hook, wherever they were raised, and they change no flow's state.
 */
#include <linux/icmp.h>
#include <linux/icmpv6.h>
#include <net/ip6_checksum.h>

#include "datapath/path.h"
#include "packet/nat.h"
#include "packet/route.h"
#include "service/place.h"

/* Rewriting sums the error afresh, which must not make a damaged one look whole. */
static bool is_intact(struct ringlb_packet *pkt)
{
	struct sk_buff *skb = pkt->skb;
	u32 len = skb->len - pkt->icmp_offset;
	__wsum sum;

	if (skb_csum_unnecessary(skb))
		return true;
	sum = skb_checksum(skb, pkt->icmp_offset, len, 0);
	if (ringlb_is_ipv4(pkt->tuple.words))
		return !csum_fold(sum);
	return !csum_ipv6_magic(&ipv6_hdr(skb)->saddr, &ipv6_hdr(skb)->daddr, len,
				IPPROTO_ICMPV6, sum);
}

/* From the client's side, about a reply. With no @flow, the quoted tuple routes it. */
static unsigned int to_backend(struct ringlb_packet *pkt, const struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup;
	struct ringlb_preference owner;
	struct ringlb_backend *backend;
	struct ringlb_tuple reply = {};

	lineup = flow ? ringlb_flow_lineup(flow) : ringlb_service_match(pkt->rn, &pkt->tuple);
	if (!lineup)
		return NF_ACCEPT;
	if (!flow && !ringlb_adopters(lineup, ringlb_point(lineup, &pkt->tuple), &owner, 1))
		return NF_ACCEPT;
	if (!is_intact(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);

	backend = flow ? flow->backend : owner.member->backend;
	ringlb_count(pkt->rn, RINGLB_COUNT_ICMP);
	ringlb_set_mark(pkt, lineup);
	if (flow ? ringlb_flow_is_direct(flow) : lineup->opts.mode != RINGLB_MODE_NAT)
		return ringlb_direct(pkt, backend, lineup);
	if (flow)
		return ringlb_nat_early(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_REPLY), RINGLB_DST);
	ringlb_reply_tuple(&reply, &pkt->tuple, backend, pkt->tuple.words);
	return ringlb_nat_early(pkt, &reply, RINGLB_DST);
}

/* No socket or device sent our tunnel packets, so nobody else learns their path's MTU. */
static void learn_tunnel_mtu(struct ringlb_packet *pkt)
{
	unsigned int quote = pkt->icmp_offset + sizeof(struct icmphdr);
	const struct ringlb_tuple *t = &pkt->tuple;
	struct sk_buff *skb = pkt->skb;
	struct net *net = pkt->rn->net;
	const void *icmp;

	if (!ringlb_host_is(pkt->rn, t->addr, t->words, RINGLB_ROLE_TUNNEL) ||
	    !is_intact(pkt) || !pskb_may_pull(skb, quote + ringlb_ip_hlen(t->words)))
		return;

	icmp = skb->data + pkt->icmp_offset;
	__skb_pull(skb, quote);
	if (ringlb_is_ipv4(t->words))
		ipv4_update_pmtu(skb, net, ntohs(((const struct icmphdr *)icmp)->un.frag.mtu), 0,
				 t->protocol);
	else
		ip6_update_pmtu(skb, net, ((const struct icmp6hdr *)icmp)->icmp6_mtu, 0, 0,
				sock_net_uid(net, NULL));
	__skb_push(skb, quote);
}

unsigned int ringlb_error_early(struct ringlb_packet *pkt)
{
	const struct ringlb_key *key;

	if (pkt->error == RINGLB_ERROR_REDIRECT)
		return NF_ACCEPT;
	if (pkt->error == RINGLB_ERROR_TOO_BIG)
		learn_tunnel_mtu(pkt);

	key = ringlb_key_find(pkt->rn, &pkt->tuple);
	if (!key || key->tuple.kind == RINGLB_KEY_REQUEST)
		return to_backend(pkt, key ? ringlb_key_flow(key) : NULL);
	if (!is_intact(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	return ringlb_reply_arrives(pkt, key);
}

unsigned int ringlb_error_late(struct ringlb_packet *pkt)
{
	struct ringlb_flow *flow = ringlb_flow_find(pkt->rn, &pkt->tuple, RINGLB_KEY_REPLY);
	bool leaves = pkt->state->hook == NF_INET_POST_ROUTING;
	enum ringlb_kind kind = RINGLB_KEY_REQUEST;

	if (!flow && leaves) {
		flow = ringlb_flow_reversed(pkt, RINGLB_KEY_REPLY);
		kind = RINGLB_KEY_RETURN;
	}
	if (!flow)
		return NF_ACCEPT;
	/* Whoever followed it would go round the balancer. */
	if (pkt->error == RINGLB_ERROR_REDIRECT)
		return leaves ? ringlb_drop(pkt, RINGLB_COUNT_DROP_REDIRECT) : NF_ACCEPT;
	if (kind > ringlb_flow_last(flow))
		return NF_ACCEPT;

	if (kind == RINGLB_KEY_REQUEST) {
		if (ringlb_flow_flags(flow) & RINGLB_DETACHED || !ringlb_flow_lineup(flow))
			return ringlb_drop(pkt, RINGLB_COUNT_DROP_LATE_REPLY);
		ringlb_count(pkt->rn, RINGLB_COUNT_ICMP);
	}
	if (!is_intact(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	return ringlb_nat_late(pkt, ringlb_flow_tuple(flow, kind), RINGLB_DST);
}
