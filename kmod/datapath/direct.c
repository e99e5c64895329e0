// SPDX-License-Identifier: GPL-2.0
/*
 * Modes dr, ipip and gue. The packet keeps the VIP as its destination, so the
 * stack cannot route it: this file does the work of forwarding.
 */
#include "datapath/path.h"
#include "packet/route.h"
#include "packet/tunnel.h"

/* The size of its largest fragment, if it was reassembled. */
static unsigned int fragment_size(const struct ringlb_packet *pkt)
{
	return ringlb_is_ipv4(pkt->tuple.words) ? IPCB(pkt->skb)->frag_max_size :
						  IP6CB(pkt->skb)->frag_max_size;
}

static bool forbids_fragments(const struct ringlb_packet *pkt)
{
	return !ringlb_is_ipv4(pkt->tuple.words) || ip_hdr(pkt->skb)->frag_off & htons(IP_DF);
}

/* Returns the MTU to tell the sender, or 0 if the packet can go. */
static unsigned int check_size(const struct ringlb_packet *pkt, struct ringlb_hop *hop)
{
	unsigned int least = ringlb_is_ipv4(pkt->tuple.words) ? IPV4_MIN_MTU : IPV6_MIN_MTU;
	int mtu = (int)dst_mtu(hop->dst) - (int)ringlb_tunnel_overhead(hop);
	const struct sk_buff *skb = pkt->skb;
	unsigned int told = max_t(int, mtu, least);

	/* The tunnel must fragment what the sender cannot be asked to shrink. */
	hop->may_fragment = !forbids_fragments(pkt) || skb->len <= least ||
			    ringlb_exceeds_mtu(skb, max(mtu, 0));
	if (!forbids_fragments(pkt))
		return 0;
	if (fragment_size(pkt))
		return fragment_size(pkt) > told ? told : 0;
	return !skb->ignore_df && ringlb_exceeds_mtu(skb, told) ? told : 0;
}

static void transmit(struct ringlb_packet *pkt, const struct ringlb_hop *hop)
{
	struct net *net = pkt->rn->net;
	struct sk_buff *skb = pkt->skb;

	if (ringlb_at_ingress(pkt) && ringlb_route_is_simple(hop->dst) &&
	    (!hop->may_fragment || !ringlb_exceeds_mtu(skb, dst_mtu(hop->dst))))
		ringlb_route_send(skb, hop->dst, hop->addr->words);
	else if (hop->mode == RINGLB_MODE_DR)
		dst_output(net, NULL, skb);
	else if (ringlb_route_is_ipv4(hop->dst))
		ip_local_out(net, NULL, skb);
	else
		ip6_local_out(net, NULL, skb);
}

/* The skb gets the route only once no error can be raised about it. */
static unsigned int send_by(struct ringlb_packet *pkt, struct ringlb_hop *hop)
{
	bool forwarded = !ringlb_is_local_out(pkt);
	unsigned int mtu, words = pkt->tuple.words;
	struct sk_buff *skb = pkt->skb;
	int err;

	if (forwarded && ringlb_ttl_ends(skb, words))
		return ringlb_refuse_ttl(pkt);
	mtu = check_size(pkt, hop);
	if (mtu)
		return ringlb_refuse_size(pkt, mtu);

	if (forwarded) {
		if (ringlb_make_writable(skb, ringlb_ip_hlen(words)))
			return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
		ringlb_ttl_decrease(skb, words);
		skb_forward_csum(skb);
		skb_clear_tstamp(skb);
		skb_ext_reset(skb);
	}
	err = hop->mode == RINGLB_MODE_DR ? 0 : ringlb_tunnel_wrap(pkt, hop);
	if (err)
		return ringlb_drop(pkt, err == -EMSGSIZE ? RINGLB_COUNT_DROP_TOO_BIG :
							   RINGLB_COUNT_DROP_NO_MEMORY);

	skb_dst_drop(skb);
	skb_dst_set(skb, dst_clone(hop->dst));
	/* A local client's firewall should see both directions, and can. */
	if (!forwarded && hop->mode == RINGLB_MODE_DR)
		return NF_ACCEPT;
	nf_reset_ct(skb);
	transmit(pkt, hop);
	return NF_STOLEN;
}

static struct ringlb_traffic traffic_of(const struct ringlb_packet *pkt,
					const struct ringlb_hop *hop, u32 mark)
{
	if (hop->mode == RINGLB_MODE_DR)
		return (struct ringlb_traffic){ .mark = mark, .flags = FLOWI_FLAG_KNOWN_NH };
	if (hop->mode == RINGLB_MODE_GUE)
		return (struct ringlb_traffic){ mark, htons(hop->gue_port), IPPROTO_UDP };
	return (struct ringlb_traffic){ .mark = mark, .protocol = ringlb_inner_protocol(pkt) };
}

unsigned int ringlb_direct(struct ringlb_packet *pkt, struct ringlb_backend *backend,
			   const struct ringlb_lineup *lineup)
{
	struct ringlb_hop hop = {
		.addr = &backend->addr,
		.mode = READ_ONCE(backend->direct_mode),
		.gue_port = lineup->opts.gue_port,
	};
	bool dr = hop.mode == RINGLB_MODE_DR;
	unsigned int verdict;

	hop.dst = ringlb_route_cached(&backend->route, pkt->rn->net, hop.addr,
				      traffic_of(pkt, &hop, lineup->opts.mark), hop.saddr);
	if (!hop.dst)
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_ROUTE);

	if (ringlb_route_is_local(hop.dst))
		verdict = NF_ACCEPT;
	else if (dr && ringlb_route_has_gateway(hop.dst))
		/* The gateway would route the VIP straight back here. */
		verdict = ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_ROUTE);
	else
		verdict = send_by(pkt, &hop);
	dst_release(hop.dst);
	return verdict;
}
