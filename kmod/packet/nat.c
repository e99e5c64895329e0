// SPDX-License-Identifier: GPL-2.0
#include <linux/icmp.h>
#include <linux/netfilter_bridge.h>
#include <net/ip6_checksum.h>

#include "flow/flow.h"
#include "packet/nat.h"
#include "packet/rewrite.h"
#include "packet/route.h"

static void sum_error(struct ringlb_packet *pkt)
{
	struct sk_buff *skb = pkt->skb;
	struct icmphdr *icmp = (void *)skb->data + pkt->icmp_offset;
	u32 len = skb->len - pkt->icmp_offset;
	__wsum sum;

	icmp->checksum = 0;
	sum = csum_partial(icmp, len, 0);
	if (ringlb_is_ipv4(pkt->tuple.words))
		icmp->checksum = csum_fold(sum);
	else
		icmp->checksum = csum_ipv6_magic(&ipv6_hdr(skb)->saddr, &ipv6_hdr(skb)->daddr,
						 len, IPPROTO_ICMPV6, sum);
	skb->ip_summed = CHECKSUM_NONE;
}

/*
 * A router's own address stays on its error, for traceroute. But a backend that
 * needs snat may have no route to that address, and would discard the error.
 */
void ringlb_rewrite_error(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			  enum ringlb_side first)
{
	const __be32 *saddr = ringlb_tuple_addr(to, first);
	const __be32 *daddr = ringlb_tuple_addr(to, first ^ 1);
	unsigned int check = pkt->thoff + ringlb_checksum_offset(to->protocol);
	const __be32 *sender = ringlb_skb_addr(pkt->skb, to->words, RINGLB_SRC);
	u8 *data = pkt->skb->data;
	__wsum diff;

	diff = ringlb_rewrite_ip(data + pkt->icmp_offset + sizeof(struct icmphdr), daddr, saddr,
				 to->words);
	diff = csum_add(diff, ringlb_rewrite_ports(data + pkt->thoff, to->port[first ^ 1],
						   to->port[first]));
	if (check + sizeof(__sum16) <= pkt->skb->len)
		ringlb_adjust_checksum((__sum16 *)(data + check), to->protocol, diff);

	if (to->kind == RINGLB_KEY_RETURN ||
	    ringlb_words_equal(sender, pkt->tuple.addr, to->words))
		sender = saddr;
	ringlb_rewrite_ip(data, sender, daddr, to->words);
	sum_error(pkt);
}

static __always_inline bool rewrite(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
				    enum ringlb_side first)
{
	return ringlb_is_ipv4(to->words) ? ringlb_rewrite(pkt, to, first, RINGLB_IPV4_WORDS) :
					   ringlb_rewrite(pkt, to, first, RINGLB_IPV6_WORDS);
}

/*
 * br_netfilter would take a changed destination for DNAT and bridge the frame
 * there, never out of the port that it came by. Unaware, it passes the frame up
 * to be routed.
 */
static bool hide_from_bridge(struct sk_buff *skb, unsigned int words)
{
#if IS_ENABLED(CONFIG_BRIDGE_NETFILTER)
	struct nf_bridge_info *bridge;

	if (likely(!nf_bridge_info_exists(skb)))
		return true;
	/* This unshares it. */
	bridge = skb_ext_add(skb, SKB_EXT_BRIDGE_NF);
	if (!bridge)
		return false;
	ringlb_words_copy(bridge->ipv6_daddr.s6_addr32,
			  ringlb_skb_addr(skb, words, RINGLB_DST), words);
#endif
	return true;
}

/* Before routing, or with a route that no longer fits. */
unsigned int ringlb_nat_early(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			      enum ringlb_side first)
{
	if (!rewrite(pkt, to, first))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);

	if (ringlb_is_local_out(pkt))
		return ringlb_route_again(pkt) ? NF_ACCEPT :
		       ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_ROUTE);
	skb_dst_drop(pkt->skb);
	return hide_from_bridge(pkt->skb, to->words) ? NF_ACCEPT :
	       ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
}

/* After routing, where the destination address stays. */
unsigned int ringlb_nat_late(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			     enum ringlb_side first)
{
	if (!rewrite(pkt, to, first))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);

	/* Early demux found its socket by the old tuple. */
	if (pkt->state->hook == NF_INET_LOCAL_IN)
		skb_orphan(pkt->skb);
	return NF_ACCEPT;
}
