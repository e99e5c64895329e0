// SPDX-License-Identifier: GPL-2.0
#include "datapath/hop.h"
#include "packet/iprule.h"
#include "packet/ipsec.h"

/* As a packet of this host to the backend, which a tunnel's outer packet is. */
static bool route_own(const struct ringlb_packet *pkt, struct ringlb_hop *hop, u32 mark, int vrf)
{
	struct ringlb_traffic traffic = { .mark = mark, .vrf = vrf };

	if (ringlb_mode_is_tunnel(hop->mode))
		ringlb_tunnel_traffic(&traffic, hop, pkt->tuple.words);
	else
		traffic.flags = FLOWI_FLAG_KNOWN_NH;
	hop->dst = ringlb_route(pkt->rn->net, hop->addr->word, hop->addr->words, &traffic,
				hop->saddr);
	/* A gateway would route the VIP straight back here. */
	if (hop->dst && !ringlb_mode_is_tunnel(hop->mode) && ringlb_route_has_gateway(hop->dst)) {
		dst_release(hop->dst);
		hop->dst = NULL;
	}
	return hop->dst;
}

/* The route that all the backend's flows share, outside any VRF and with the service's @mark. */
bool ringlb_hop_by_backend(const struct ringlb_packet *pkt, struct ringlb_backend *backend,
			   u32 mark, struct ringlb_hop *hop)
{
	hop->dst = ringlb_route_recall(&backend->route, hop->addr->words, hop->saddr);
	if (likely(hop->dst))
		return true;
	if (!route_own(pkt, hop, mark, 0))
		return false;
	ringlb_route_remember(&backend->route, hop->dst, hop->saddr);
	return true;
}

/* A packet of this host has been routed by its own rules already. */
static bool meets_rules(const struct ringlb_packet *pkt)
{
	return pkt->in && ringlb_iprule_any(pkt->rn->net, pkt->tuple.words);
}

/* In mode dr, the packet goes the way that forwarding to the backend would take. */
static bool route_forwarded(const struct ringlb_packet *pkt, struct ringlb_hop *hop)
{
	struct ringlb_way way;

	hop->dst = NULL;
	if (ringlb_iprule_forward(pkt, hop->addr->word, pkt->tuple.port[RINGLB_DST], &way))
		return false;
	if (way.has_gateway)
		dst_release(way.dst);
	else
		hop->dst = way.dst;
	return hop->dst;
}

/* A tunnel must not carry what the rules would not forward. */
static bool rules_allow_tunnel(const struct ringlb_packet *pkt, const struct ringlb_hop *hop)
{
	bool same_family = hop->addr->words == pkt->tuple.words;
	const __be32 *vip = ringlb_tuple_addr(&pkt->tuple, RINGLB_DST);
	struct ringlb_way way;
	int err;

	if (!meets_rules(pkt))
		return true;
	err = ringlb_iprule_forward(pkt, same_family ? hop->addr->word : vip,
				    pkt->tuple.port[RINGLB_DST], &way);
	dst_release(way.dst);
	/* Nothing needs a route to the VIP, so there only an outright ban counts. */
	return same_family ? !err : err != -EACCES && err != -EINVAL;
}

static bool route_by_rules(const struct ringlb_packet *pkt, struct ringlb_hop *hop)
{
	if (meets_rules(pkt) && !ringlb_mode_is_tunnel(hop->mode) &&
	    hop->addr->words == pkt->tuple.words)
		return route_forwarded(pkt, hop);
	return rules_allow_tunnel(pkt, hop) &&
	       route_own(pkt, hop, pkt->skb->mark,
			 l3mdev_master_ifindex_rcu(ringlb_packet_dev(pkt)));
}

static bool is_backends_way(const struct ringlb_packet *pkt, struct ringlb_backend *backend,
			    u32 mark, const struct ringlb_hop *hop)
{
	struct ringlb_hop shared = *hop;
	bool same;

	if (!ringlb_hop_by_backend(pkt, backend, mark, &shared))
		return false;
	/* Routes with a known next hop are made afresh, and never compare equal. */
	same = ringlb_mode_is_tunnel(hop->mode) ? shared.dst == hop->dst :
						  shared.dst->dev == hop->dst->dev;
	dst_release(shared.dst);
	return same;
}

/* The checks that forwarding makes: on the packet as it is, and as NAT would have made it. */
static bool ipsec_allows(struct ringlb_packet *pkt, const struct ringlb_hop *hop)
{
	const struct ringlb_tuple *t = &pkt->tuple;
	bool encrypted = dst_xfrm(hop->dst);
	struct ringlb_tuple to_backend;

	if (ringlb_route_is_local(hop->dst))
		return true;
	if (pkt->in && secpath_exists(pkt->skb) && !ringlb_ipsec_check(pkt, XFRM_POLICY_FWD))
		return false;
	if (hop->addr->words != t->words)
		return true;
	ringlb_tuple_make(&to_backend, t->protocol, t->words, t->addr, t->port[RINGLB_SRC],
			  hop->addr->word, t->port[RINGLB_DST]);
	return ringlb_ipsec_lets_out(pkt, &to_backend, hop->dst, encrypted) &&
	       (ringlb_mode_is_tunnel(hop->mode) ||
		ringlb_ipsec_lets_out(pkt, t, hop->dst, encrypted));
}

/* The lookup for a tunnel takes in IPsec policy. It was that if the bare route is there. */
static enum ringlb_counter why_no_route(const struct ringlb_packet *pkt,
					const struct ringlb_hop *hop)
{
	const struct ringlb_traffic bare = {
		.mark = pkt->skb->mark,
		.vrf = l3mdev_master_ifindex_rcu(ringlb_packet_dev(pkt)),
	};
	struct dst_entry *dst = NULL;

	if (pkt->ipsec && ringlb_mode_is_tunnel(hop->mode) && rules_allow_tunnel(pkt, hop))
		dst = ringlb_route(pkt->rn->net, hop->addr->word, hop->addr->words, &bare, NULL);
	dst_release(dst);
	return dst ? RINGLB_COUNT_DROP_IPSEC : RINGLB_COUNT_DROP_NO_ROUTE;
}

/*
 * The route of this very packet, by its source, device and mark. @as_backend says
 * whether the shared route would have done. If there is none, the drop is counted.
 */
bool ringlb_hop_by_packet(struct ringlb_packet *pkt, struct ringlb_backend *backend, u32 mark,
			  struct ringlb_hop *hop, bool *as_backend)
{
	const struct net *net = pkt->rn->net;
	bool plain = !pkt->ipsec && !ringlb_iprule_any(net, pkt->tuple.words) &&
		     !ringlb_iprule_any(net, hop->addr->words);

	if (!(plain ? ringlb_hop_by_backend(pkt, backend, mark, hop) : route_by_rules(pkt, hop))) {
		ringlb_drop(pkt, why_no_route(pkt, hop));
		return false;
	}
	if (pkt->ipsec && !ipsec_allows(pkt, hop)) {
		dst_release(hop->dst);
		ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);
		return false;
	}
	*as_backend = plain || (!pkt->ipsec && is_backends_way(pkt, backend, mark, hop));
	return true;
}
