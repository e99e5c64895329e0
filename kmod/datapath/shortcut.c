// SPDX-License-Identifier: GPL-2.0
#include "datapath/auto.h"
#include "datapath/conntrack.h"
#include "datapath/shortcut.h"

static bool is_worth_learning(const struct ringlb_packet *pkt, const struct ringlb_lineup *lineup)
{
	const struct dst_entry *dst = skb_dst(pkt->skb);
	const struct net *net = pkt->rn->net;

	if (ringlb_is_sctp(pkt))
		return false;
	if (lineup->opts.fastpath == RINGLB_FASTPATH_AUTO &&
	    !ringlb_is_neutral(net, pkt->tuple.words))
		return false;
	return pkt->state->hook == NF_INET_POST_ROUTING && dst && !(dst->flags & DST_FAKE_RTABLE) &&
	       ringlb_route_is_simple(dst) && !pkt->bridged && !secpath_exists(pkt->skb) &&
	       !ringlb_ipsec_any(net);
}

/* Readers take no lock, so one packet may see the new route with the old cookie. */
static void remember(struct ringlb_net *rn, struct ringlb_flow *flow, enum ringlb_dir dir,
		     struct dst_entry *dst, u32 cookie, int ifindex)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	dst = rcu_replace_pointer(flow->shortcuts.dst[dir], dst, lockdep_is_held(&shard->lock));
	WRITE_ONCE(flow->shortcuts.cookie[dir], cookie);
	if (dir == RINGLB_REQUEST)
		WRITE_ONCE(flow->ifindex, ifindex);
	spin_unlock(&shard->lock);
	dst_release(dst);
}

/* At the late hook, unless the fast path is off: keeps the way that this packet was given. */
void ringlb_shortcut_learn(struct ringlb_packet *pkt, struct ringlb_flow *flow,
			   const struct ringlb_lineup *lineup, enum ringlb_dir dir)
{
	const void *ip = skb_network_header(pkt->skb);
	struct dst_entry *dst = skb_dst(pkt->skb);
	unsigned int words = pkt->tuple.words;
	struct net *net = pkt->rn->net;
	struct net_device *in;
	u32 cookie;

	if (!is_worth_learning(pkt, lineup))
		return;
	in = dev_get_by_index_rcu(net, ringlb_input_ifindex(pkt->skb, words));
	if (!in || !ringlb_ct_allows_fastpath(pkt, flow, lineup))
		return;
	if (ringlb_shortcut_recall(net, flow, dir, in, ip, words) == dst ||
	    READ_ONCE(flow->shortcuts.cookie[dir]) ==
	    ringlb_shortcut_trunk_cookie(net, in, ip, words))
		return;

	/* IPv4's cookie also stands for the check of the source. */
	cookie = ringlb_is_ipv4(words) ? ringlb_source_epoch(net, in, words) :
					 ringlb_route_cookie(dst);
	/* Routes may have changed since the packet was given this one. */
	if (ringlb_route_holds(net, dst, cookie, words) && dst_hold_safe(dst))
		remember(pkt->rn, flow, dir, dst, cookie ^ ringlb_shortcut_salt(in, ip, words),
			 in->ifindex);
}

/* For the operator: is this an established flow that the fast path can take? */
bool ringlb_shortcut_is_taken(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup)
{
	const struct net *net = flow->backend->host->rn->net;

	if (!lineup || !ringlb_flow_is_fast(flow) || ringlb_flow_is_sctp(flow) ||
	    ringlb_ipsec_any(net))
		return false;
	if (lineup->opts.fastpath != RINGLB_FASTPATH_AUTO)
		return lineup->opts.fastpath == RINGLB_FASTPATH_ON;
	return ringlb_is_neutral(net, lineup->opts.match.addr.words) &&
	       (!ringlb_mode_is_tunnel(lineup->opts.mode) ||
		ringlb_is_neutral_to_tunnel(net, flow->backend->addr.words));
}
