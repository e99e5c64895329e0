// SPDX-License-Identifier: GPL-2.0
/* Dropping a request and telling its sender, within a rate limit. */
#include <linux/icmpv6.h>
#include <net/dst_metadata.h>
#include <net/icmp.h>
#include <net/netfilter/ipv4/nf_reject.h>
#include <net/netfilter/ipv6/nf_reject.h>

#include "datapath/path.h"
#include "packet/route.h"

static bool may_answer(struct ringlb_packet *pkt, struct ratelimit_state *limit)
{
	if (pkt->error)
		return false;
	if (!__ratelimit(limit)) {
		ringlb_count(pkt->rn, RINGLB_COUNT_REFUSALS_LIMITED);
		return false;
	}
	/* The stack builds its answers from the packet's device and route. */
	if (!pkt->skb->dev)
		pkt->skb->dev = pkt->rn->net->loopback_dev;
	return true;
}

/* Errors have a limit of their own, so that a flood of refusals spares them. */
static bool may_report(struct ringlb_packet *pkt)
{
	struct sk_buff *skb = pkt->skb;

	if (!may_answer(pkt, &pkt->rn->error_limit))
		return false;
	if (!skb_valid_dst(skb)) {
		skb_dst_drop(skb);
		skb_dst_set(skb, ringlb_route(pkt->rn->net, pkt->tuple.addr, pkt->tuple.words, 0,
					      NULL));
	}
	return skb_dst(skb);
}

/* A shortage may pass, and the client will try again. */
static bool is_shortage(enum ringlb_counter cause)
{
	return cause == RINGLB_COUNT_DROP_TABLE_FULL || cause == RINGLB_COUNT_DROP_NO_MEMORY;
}

/* With a reset or a port-unreachable, so that the client does not wait. */
unsigned int ringlb_refuse(struct ringlb_packet *pkt, enum ringlb_counter cause)
{
	const struct nf_hook_state *state = pkt->state;
	bool tcp = pkt->tuple.protocol == IPPROTO_TCP;
	bool ipv4 = ringlb_is_ipv4(pkt->tuple.words);

	if (is_shortage(cause) || pkt->tcp.flags & TCPHDR_RST ||
	    !may_answer(pkt, &pkt->rn->refusal_limit))
		return ringlb_drop(pkt, cause);
	/* nf_reject attaches a route there, in older kernels over any other. */
	if (state->hook == NF_INET_PRE_ROUTING)
		skb_dst_drop(pkt->skb);

	if (tcp && ipv4)
		nf_send_reset(state->net, state->sk, pkt->skb, state->hook);
	else if (tcp)
		nf_send_reset6(state->net, state->sk, pkt->skb, state->hook);
	else if (ipv4)
		nf_send_unreach(pkt->skb, ICMP_PORT_UNREACH, state->hook);
	else
		nf_send_unreach6(state->net, pkt->skb, ICMPV6_PORT_UNREACH, state->hook);
	ringlb_count(pkt->rn, RINGLB_COUNT_REFUSALS);
	ringlb_drop(pkt, cause);
	/* A plain drop would reach a local sender as EPERM, which reads as a firewall. */
	return tcp ? NF_DROP : NF_DROP_ERR(-ECONNREFUSED);
}

unsigned int ringlb_refuse_ttl(struct ringlb_packet *pkt)
{
	if (may_report(pkt)) {
		if (ringlb_is_ipv4(pkt->tuple.words))
			icmp_send(pkt->skb, ICMP_TIME_EXCEEDED, ICMP_EXC_TTL, 0);
		else
			icmpv6_send(pkt->skb, ICMPV6_TIME_EXCEED, ICMPV6_EXC_HOPLIMIT, 0);
	}
	return ringlb_drop(pkt, RINGLB_COUNT_DROP_TTL);
}

unsigned int ringlb_refuse_size(struct ringlb_packet *pkt, u32 mtu)
{
	if (may_report(pkt)) {
		if (ringlb_is_ipv4(pkt->tuple.words))
			icmp_send(pkt->skb, ICMP_DEST_UNREACH, ICMP_FRAG_NEEDED, htonl(mtu));
		else
			icmpv6_send(pkt->skb, ICMPV6_PKT_TOOBIG, 0, mtu);
	}
	return ringlb_drop(pkt, RINGLB_COUNT_DROP_TOO_BIG);
}
