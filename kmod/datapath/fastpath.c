// SPDX-License-Identifier: GPL-2.0
/*
 * The fast path: from a device's ingress straight to the next hop, by the route
 * that an earlier packet took. Whatever is unusual is left, unchanged, to the
 * ordinary path.
 */
#include <linux/if_vlan.h>

#include "datapath/conntrack.h"
#include "datapath/direct.h"
#include "datapath/fastpath.h"
#include "flow/former.h"
#include "flow/table.h"
#include "packet/ipsec.h"
#include "packet/parse.h"
#include "packet/rewrite.h"

/* What must stay the same for a remembered route, and the check of its source, to hold. */
static __always_inline u32 cookie_of(const struct net *net, struct net_device *in,
				     const struct dst_entry *dst, unsigned int words)
{
	return ringlb_is_ipv4(words) ? ringlb_source_epoch(net, in, words) :
				       ringlb_route_cookie6(dst);
}

/* At the late hook: remembers the way that this packet has been given. */
void ringlb_fastpath_learn(struct ringlb_packet *pkt, struct ringlb_flow *flow,
			   const struct ringlb_lineup *lineup, enum ringlb_dir dir)
{
	struct ringlb_shard *shard = ringlb_flow_shard(pkt->rn, flow);
	struct ringlb_shortcuts *shortcuts = &flow->shortcuts;
	struct dst_entry *dst = skb_dst(pkt->skb);
	int iif = ringlb_input_ifindex(pkt->skb, pkt->tuple.words);
	struct net_device *in;
	u32 cookie;

	if (pkt->state->hook != NF_INET_POST_ROUTING || !iif || !dst ||
	    dst->flags & DST_FAKE_RTABLE || !ringlb_route_is_simple(dst) ||
	    pkt->bridged || secpath_exists(pkt->skb) || ringlb_ipsec_any(pkt->rn->net))
		return;
	in = dev_get_by_index_rcu(pkt->rn->net, iif);
	if (!in || !ringlb_ct_allows_fastpath(pkt, flow, lineup))
		return;
	cookie = cookie_of(pkt->rn->net, in, dst, pkt->tuple.words);
	if (rcu_access_pointer(shortcuts->dst[dir]) == dst &&
	    READ_ONCE(shortcuts->cookie[dir]) == (cookie ^ __hash_32(iif)))
		return;
	/* Routes may have changed since the packet was given this one. */
	if (!dst_check(dst, cookie) || !dst_hold_safe(dst))
		return;

	/* Readers take no lock, so one packet may see the new route with the old device. */
	spin_lock(&shard->lock);
	dst = rcu_replace_pointer(shortcuts->dst[dir], dst, lockdep_is_held(&shard->lock));
	WRITE_ONCE(shortcuts->cookie[dir], cookie ^ __hash_32(iif));
	if (dir == RINGLB_REQUEST)
		WRITE_ONCE(flow->ifindex, iif);
	spin_unlock(&shard->lock);
	dst_release(dst);
}

static __always_inline bool is_routine(const struct ringlb_packet *pkt, struct ringlb_flow *flow,
				       const struct ringlb_lineup *lineup)
{
	if (ringlb_flow_is_in_conntrack(flow) &&
	    ((u32)jiffies ^ READ_ONCE(flow->used)) >= RINGLB_CT_REFRESH)
		return false;
	return ringlb_flow_is_steady(flow) && !ringlb_segment_is_control(&pkt->tcp) &&
	       (flow->is_connection || !ringlb_supersedes(flow, &pkt->tcp, lineup));
}

static __always_inline bool route_holds(const struct ringlb_packet *pkt, struct dst_entry *dst,
					u32 cookie, unsigned int words)
{
	if (!dst || ringlb_ttl_ends(pkt->skb, words))
		return false;
	/* This is IPv4's dst_check(), without its indirect call: the cookie has the generation. */
	if (ringlb_is_ipv4(words))
		return READ_ONCE(dst->obsolete) == DST_OBSOLETE_FORCE_CHK &&
		       cookie == cookie_of(pkt->state->net, pkt->in, dst, words) &&
		       !ringlb_exceeds_mtu(pkt->skb, ip_dst_mtu_maybe_forward(dst, true));
	/* Unlike IPv4's, these routes outlive the sysctl. */
	return dst_check(dst, cookie) && READ_ONCE(pkt->rn->net->ipv6.devconf_all->forwarding) &&
	       !ringlb_exceeds_mtu(pkt->skb, ip6_dst_mtu_maybe_forward(dst, true));
}

static __always_inline void commit(struct ringlb_packet *pkt, struct ringlb_flow *flow,
				   const struct ringlb_lineup *lineup, enum ringlb_dir dir)
{
	ringlb_track_packet(pkt, flow, dir);
	ringlb_count(pkt->rn, RINGLB_COUNT_FASTPATH);
	ringlb_set_mark(pkt, lineup);
	ringlb_clear_cb(pkt->skb);
}

static __always_inline unsigned int forward_direct(struct ringlb_packet *pkt,
						   struct ringlb_flow *flow,
						   const struct ringlb_lineup *lineup,
						   unsigned int words)
{
	if (READ_ONCE(flow->ifindex) != pkt->in->ifindex || flow->is_local ||
	    ringlb_former_owns(flow, &pkt->tcp) || !ringlb_direct_admits(pkt, flow, lineup, words))
		return NF_ACCEPT;
	commit(pkt, flow, lineup, RINGLB_REQUEST);
	return ringlb_direct(pkt, flow->backend, lineup, flow);
}

static __always_inline unsigned int forward(struct ringlb_packet *pkt,
					    const struct ringlb_key *key, unsigned int words)
{
	enum ringlb_dir dir = key->tuple.kind == RINGLB_KEY_REQUEST ? RINGLB_REQUEST : RINGLB_REPLY;
	struct ringlb_flow *flow = ringlb_key_flow(key);
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	enum ringlb_kind last = ringlb_flow_last(flow);
	enum ringlb_kind far_end = dir == RINGLB_REQUEST ? last : RINGLB_KEY_REQUEST;
	struct sk_buff *skb = pkt->skb;
	struct dst_entry *dst;
	u32 cookie;

	if (!lineup || lineup->opts.fastpath != RINGLB_FASTPATH_ON ||
	    !is_routine(pkt, flow, lineup))
		return NF_ACCEPT;
	if (flow->is_direct)
		return forward_direct(pkt, flow, lineup, words);
	if (dir == RINGLB_REPLY && key->tuple.kind != last)
		return NF_ACCEPT;

	dst = rcu_dereference(flow->shortcuts.dst[dir]);
	cookie = READ_ONCE(flow->shortcuts.cookie[dir]) ^ __hash_32(pkt->in->ifindex);
	if (!route_holds(pkt, dst, cookie, words) ||
	    !ringlb_rewrite(pkt, ringlb_flow_tuple(flow, far_end), RINGLB_DST, words))
		return NF_ACCEPT;

	commit(pkt, flow, lineup, dir);
	ringlb_ttl_decrease(skb, words);
	skb_set_transport_header(skb, pkt->thoff);
	skb_clear_tstamp(skb);
	skb_dst_drop(skb);
	skb_dst_set_noref(skb, dst);
	ringlb_route_send(skb, dst, words);
	return NF_STOLEN;
}

/* A tagged frame, or one on an enslaved device, is really another device's. */
static bool is_ours_alone(const struct sk_buff *skb)
{
	return skb->pkt_type == PACKET_HOST && !skb_vlan_tag_present(skb) &&
	       !rcu_access_pointer(skb->dev->rx_handler) &&
	       !skb_has_extensions((struct sk_buff *)skb) && !skb_get_nfct(skb);
}

/* Ingress is before the share check, and a shared skb must not be reallocated. */
static bool can_be_written(const struct sk_buff *skb)
{
	return likely(!skb_shared(skb)) ||
	       (!skb_cloned(skb) && !skb_is_nonlinear(skb) && skb_headroom(skb) >= NET_SKB_PAD);
}

static __always_inline unsigned int examine(struct ringlb_net *rn, struct sk_buff *skb,
					    const struct nf_hook_state *state, unsigned int words)
{
	struct ringlb_packet pkt = { .skb = skb, .state = state, .rn = rn, .in = state->in };
	const struct ringlb_key *key;

	/* IPsec policy needs the stack, and any policy might name this packet. */
	if (ringlb_ipsec_any(state->net))
		return NF_ACCEPT;
	if (!is_ours_alone(skb) || !can_be_written(skb) || !ringlb_is_plain(skb, words) ||
	    !ringlb_ingress_validate(skb, words) || !__ringlb_parse(&pkt, words) || pkt.malformed)
		return NF_ACCEPT;

	key = __ringlb_key_find(rn, &pkt.tuple);
	return key ? forward(&pkt, key, words) : NF_ACCEPT;
}

/*
 * Not inlined in the hook, so that other traffic does not pay for their stack frames.
 * Flattened, since GCC stops inlining the kernel's small helpers this deep.
 */
static noinline __flatten unsigned int examine_ipv4(struct ringlb_net *rn, struct sk_buff *skb,
						    const struct nf_hook_state *state)
{
	return examine(rn, skb, state, RINGLB_IPV4_WORDS);
}

static noinline __flatten unsigned int examine_ipv6(struct ringlb_net *rn, struct sk_buff *skb,
						    const struct nf_hook_state *state)
{
	return examine(rn, skb, state, RINGLB_IPV6_WORDS);
}

static __always_inline bool is_of_interest(const struct ringlb_net *rn, struct sk_buff *skb,
					   unsigned int words)
{
	if (unlikely(skb_headlen(skb) < ringlb_ip_hlen(words)) &&
	    (skb_shared(skb) || !pskb_may_pull(skb, ringlb_ip_hlen(words))))
		return false;
	return ringlb_roles(rn, skb, words, RINGLB_DST) & RINGLB_ROLE_VIP ||
	       ringlb_roles(rn, skb, words, RINGLB_SRC) & RINGLB_ROLE_WATCHED;
}

unsigned int ringlb_fastpath(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (skb->protocol == htons(ETH_P_IP) && is_of_interest(priv, skb, RINGLB_IPV4_WORDS))
		return examine_ipv4(priv, skb, state);
	if (skb->protocol == htons(ETH_P_IPV6) && is_of_interest(priv, skb, RINGLB_IPV6_WORDS))
		return examine_ipv6(priv, skb, state);
	return NF_ACCEPT;
}
