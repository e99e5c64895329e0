// SPDX-License-Identifier: GPL-2.0
#include <linux/netfilter_bridge.h>

#include "packet/iprule.h"
#include "packet/ipsec.h"
#include "packet/loopback.h"
#include "packet/nat.h"
#include "packet/rewrite.h"
#include "packet/source.h"

static __always_inline bool rewrite(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
				    enum ringlb_side first)
{
	return ringlb_is_ipv4(to->words) ? ringlb_rewrite(pkt, to, first, RINGLB_IPV4_WORDS) :
					   ringlb_rewrite(pkt, to, first, RINGLB_IPV6_WORDS);
}

/*
 * If br_netfilter saw that the destination has changed, it would bridge the frame
 * there, and a bridge never sends a frame out of the port that it came by. So
 * change its record of the destination too, and it passes the frame up for routing.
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

/* The stack checks IPsec policy after this, and will see only the new tuple. */
static noinline unsigned int rewrite_decrypted(struct ringlb_packet *pkt,
					       const struct ringlb_tuple *to,
					       enum ringlb_side first)
{
	int dir = ringlb_ipsec_direction(pkt, ringlb_tuple_addr(to, first ^ 1));

	if (!ringlb_ipsec_check(pkt, dir))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);
	if (!rewrite(pkt, to, first))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
	ringlb_ipsec_hand_over(pkt, dir);
	return NF_ACCEPT;
}

static __always_inline unsigned int rewrite_incoming(struct ringlb_packet *pkt,
						     const struct ringlb_tuple *to,
						     enum ringlb_side first)
{
	if (unlikely(secpath_exists(pkt->skb)))
		return rewrite_decrypted(pkt, to, first);
	return rewrite(pkt, to, first) ? NF_ACCEPT : ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
}

/* Does the packet cross between a backend on loopback and another host? @to is a REPLY key. */
static __always_inline bool crosses_loopback(const struct ringlb_packet *pkt,
					     const struct ringlb_tuple *to, enum ringlb_side first)
{
	const __be32 *daddr = ringlb_tuple_addr(&pkt->tuple, RINGLB_DST);

	if (!ringlb_is_loopback(to->addr, to->words))
		return false;
	/* What came for a loopback address stays a martian, even if that is a VIP. */
	if (first == RINGLB_DST)
		return pkt->in && !ringlb_is_loopback(daddr, to->words);
	return !pkt->in && ringlb_is_ipv4(to->words) && *daddr == RINGLB_LOOPBACK_CLIENT;
}

static noinline unsigned int cross_loopback(struct ringlb_packet *pkt,
					    const struct ringlb_tuple *to, enum ringlb_side first)
{
	bool routed;

	if (!ringlb_source_is_valid(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_SOURCE);
	if (rewrite_incoming(pkt, to, first) != NF_ACCEPT)
		return NF_DROP;
	routed = pkt->in ? ringlb_loopback_route_in(pkt) : ringlb_loopback_route_out(pkt);
	return routed ? NF_ACCEPT : ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_ROUTE);
}

/* Before routing, or with a route that no longer fits. */
unsigned int ringlb_nat_early(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			      enum ringlb_side first)
{
	if (crosses_loopback(pkt, to, first))
		return cross_loopback(pkt, to, first);
	if (rewrite_incoming(pkt, to, first) != NF_ACCEPT)
		return NF_DROP;

	if (ringlb_is_local_out(pkt))
		return ringlb_route_again(pkt) ? NF_ACCEPT :
		       ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_ROUTE);
	skb_dst_drop(pkt->skb);
	return hide_from_bridge(pkt->skb, to->words) ? NF_ACCEPT :
	       ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
}

static noinline unsigned int rewrite_for_socket(struct ringlb_packet *pkt,
						const struct ringlb_tuple *to)
{
	/* Early demux found its socket by the old tuple. */
	skb_orphan(pkt->skb);
	return rewrite_incoming(pkt, to, RINGLB_DST);
}

/* A bridge cannot encrypt, so what should be encrypted must not leave. */
static bool may_be_bridged(struct ringlb_packet *pkt, const struct ringlb_tuple *sent)
{
	struct dst_entry *dst = ringlb_route_to(pkt, ringlb_tuple_addr(sent, RINGLB_DST), NULL);
	bool allowed = !dst || ringlb_ipsec_lets_out(pkt, sent, dst, false);

	dst_release(dst);
	return allowed;
}

/* The packet was routed by its old source. Rules and IPsec may treat the new one otherwise. */
static noinline unsigned int route_new_source(struct ringlb_packet *pkt,
					      const struct ringlb_tuple *to)
{
	bool ipsec = ringlb_ipsec_has_policy(pkt->rn->net, XFRM_POLICY_OUT);
	const struct dst_entry *old = skb_dst(pkt->skb);
	struct ringlb_tuple sent;

	ringlb_tuple_reverse(&sent, to);
	if (pkt->bridged || !skb_valid_dst(pkt->skb) || old->flags & DST_FAKE_RTABLE)
		return !ipsec || may_be_bridged(pkt, &sent) ? NF_ACCEPT :
		       ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);

	if (to->kind == RINGLB_KEY_REQUEST && ringlb_iprule_prefers(pkt, &sent)) {
		if (!ringlb_route_again(pkt))
			return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_ROUTE);
	} else if (ipsec && !ringlb_ipsec_route_again(pkt)) {
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);
	}
	/* The stack chose the device before this hook, and does not look again. */
	if (skb_dst(pkt->skb) != old)
		pkt->skb->dev = skb_dst(pkt->skb)->dev;
	return NF_ACCEPT;
}

/* After routing, where the destination address stays. The packet gets @to reversed. */
unsigned int ringlb_nat_late(struct ringlb_packet *pkt, const struct ringlb_tuple *to)
{
	const struct net *net = pkt->state->net;

	if (unlikely(pkt->state->hook == NF_INET_LOCAL_IN))
		return rewrite_for_socket(pkt, to);
	if (!rewrite(pkt, to, RINGLB_DST))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
	if (unlikely(ringlb_iprule_any(net, to->words) ||
		     ringlb_ipsec_has_policy(net, XFRM_POLICY_OUT)))
		return route_new_source(pkt, to);
	return NF_ACCEPT;
}
