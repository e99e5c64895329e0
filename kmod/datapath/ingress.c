// SPDX-License-Identifier: GPL-2.0
/* The frame core's caller at a device's ingress hook, and all that an skb adds to a frame. */
#include <linux/if_vlan.h>

#include "datapath/frame.h"
#include "datapath/ingress.h"

struct arrival {
	struct ringlb_transit transit;
	struct sk_buff *skb;
};

/*
 * A tagged frame, or one on an enslaved device, is really another device's. One that
 * comes with a connection, a route or a socket has been given those for a reason.
 */
static bool is_ours_alone(struct sk_buff *skb)
{
#ifdef CONFIG_NET_SWITCHDEV
	/* A switch has forwarded it already. */
	if (skb->offload_l3_fwd_mark)
		return false;
#endif
	return skb->pkt_type == PACKET_HOST && !skb_vlan_tag_present(skb) &&
	       !rcu_access_pointer(skb->dev->rx_handler) && !skb_has_extensions(skb) &&
	       !skb_get_nfct(skb) && !skb_valid_dst(skb) && !(skb->sk && skb_sk_is_prefetched(skb));
}

/* Ingress is before the share check, and a shared skb must not be reallocated. */
static bool can_be_written(const struct sk_buff *skb)
{
	return likely(!skb_shared(skb)) ||
	       (!skb_cloned(skb) && !skb_is_nonlinear(skb) && skb_headroom(skb) >= NET_SKB_PAD);
}

/*
 * LRO's aggregates cannot be cut up again, and a tunnel's have headers that are not counted.
 * SCTP's must not even be pulled: each piece is one packet, and segmentation relies on that.
 */
static bool read_aggregate(const struct sk_buff *skb, struct ringlb_frame *frame)
{
	frame->segments = 1;
	frame->segment_size = skb_shinfo(skb)->gso_size;
	if (!frame->segment_size)
		return true;
	frame->segments = ringlb_segments(skb);
	return skb_shinfo(skb)->gso_type && !skb->encapsulation &&
	       frame->segment_size != GSO_BY_FRAGS;
}

static bool pull_headers(struct sk_buff *skb, unsigned int words)
{
	return !skb_is_nonlinear(skb) ||
	       pskb_may_pull(skb, min(skb->len, ringlb_frame_hlen(words)));
}

/* Ours has the last priority, but another hook can have that too. */
static bool is_last_hook(const struct net_device *dev)
{
	const struct nf_hook_entries *entries = rcu_dereference(dev->nf_hooks_ingress);

	return entries && (likely(entries->num_hook_entries == 1) ||
			   entries->hooks[entries->num_hook_entries - 1].hook == ringlb_ingress);
}

static __always_inline bool ready(struct ringlb_transit *t, unsigned int words)
{
	struct sk_buff *skb = container_of(t, struct arrival, transit)->skb;
	unsigned int headroom = LL_RESERVED_SPACE(t->dst->dev);

	if (t->tunnel) {
		if (unlikely(ringlb_tunnel_must_segment(skb)))
			return false;
		headroom += t->tunnel->overhead;
	}
	if (unlikely(pskb_trim_rcsum(skb, t->frame.len)))
		return false;
	if (unlikely(skb_cloned(skb) || skb_headroom(skb) < headroom)) {
		/* An aggregate from a local socket is a clone whose headers are ours to write. */
		if (skb_shared(skb) || skb_cow_head(skb, headroom) ||
		    skb_try_make_writable(skb, min(skb->len, ringlb_frame_hlen(words))))
			return false;
	}
	t->frame.ip = skb->data;
	t->unfinished = ringlb_is_unfinished(skb, ringlb_ip_hlen(words));
	return true;
}

/* What IP's receive and forwarding paths would have done to the skb. */
static __always_inline void leave_ip(const struct ringlb_transit *t, struct sk_buff *skb,
				     unsigned int words)
{
	const struct ringlb_options *opts = &t->lineup->opts;

	skb_orphan(skb);
	skb_forward_csum(skb);
	skb_clear_tstamp(skb);
	ringlb_clear_cb(skb);
	skb->transport_header = skb->network_header + ringlb_ip_hlen(words);
	if (opts->mark)
		skb->mark = opts->mark;
	if (ringlb_is_ipv4(words) && !ringlb_mode_is_direct(opts->mode) &&
	    READ_ONCE(t->net->ipv4.sysctl_ip_fwd_update_priority))
		skb->priority = rt_tos2priority(ringlb_dsfield(t->frame.ip, words));
	skb_dst_drop(skb);
	skb_dst_set_noref(skb, t->dst);
	skb->dev = t->dst->dev;
}

static __always_inline unsigned int send(const struct ringlb_transit *t, struct sk_buff *skb,
					 unsigned int words)
{
	int err;

	leave_ip(t, skb, words);
	if (t->tunnel) {
		err = ringlb_tunnel_wrap(t->net, skb, t->frame.tuple, &t->tunnel->hop,
					 !ringlb_forbids_fragments(skb->data, words));
		if (unlikely(err)) {
			ringlb_count_drop(t->rn, t->frame.tuple, ringlb_tunnel_failure(err));
			return NF_DROP;
		}
	}
	/* A neighbour's ready-made header is for its own family, and a gateway may be the other. */
	neigh_output(t->neigh, skb, t->neigh->tbl->protocol != skb->protocol);
	return NF_STOLEN;
}

/*
 * The ordinary path routes such a packet afresh. It still skips the way there.
 * This is not given the transit, which would then have to be in memory.
 */
static noinline unsigned int send_steered(struct ringlb_net *rn, struct sk_buff *skb, u32 len,
					  struct ringlb_flow *flow,
					  const struct ringlb_lineup *lineup, unsigned int words)
{
	const struct nf_hook_state state = { .pf = NFPROTO_NETDEV, .in = skb->dev, .net = rn->net };
	struct ringlb_packet pkt = { .skb = skb, .state = &state, .rn = rn, .in = skb->dev };

	if (lineup->opts.fastpath != RINGLB_FASTPATH_ON || skb_shared(skb) ||
	    pskb_trim_rcsum(skb, len) || !ringlb_parse(&pkt, words))
		return NF_ACCEPT;
	ringlb_track_packet(&pkt, flow, RINGLB_REQUEST);
	ringlb_count(rn, RINGLB_COUNT_FASTPATH);
	ringlb_mark_request(&pkt, lineup);
	ringlb_clear_cb(skb);
	return ringlb_direct(&pkt, flow->backend, lineup, flow);
}

static __always_inline unsigned int examine(struct ringlb_net *rn, struct sk_buff *skb,
					    const struct ringlb_host *to, bool neutral,
					    unsigned int words)
{
	struct arrival arrival __uninitialized;
	struct ringlb_transit *t = &arrival.transit;
	struct ringlb_reading reading __uninitialized;

	ringlb_transit_init(t, rn, skb->dev, &reading);
	arrival.skb = skb;
	t->to = to;
	t->mark = skb->mark;
	if (unlikely(!is_ours_alone(skb) || !can_be_written(skb) ||
		     !read_aggregate(skb, &t->frame) || !pull_headers(skb, words)))
		return NF_ACCEPT;
	t->host = neutral ? RINGLB_NEUTRAL : RINGLB_NOT_NEUTRAL;
	t->frame.ip = skb->data;
	t->frame.len = skb->len;
	if (ringlb_core_forward(t, words, ready))
		return send(t, skb, words);
	return t->steered ? send_steered(rn, skb, t->frame.len, t->steered, t->lineup, words) :
			    NF_ACCEPT;
}

/*
 * Not inlined in the hook, so that other traffic does not pay for their stack frames.
 * Flattened, since GCC stops inlining the kernel's small helpers this deep.
 */
static noinline __flatten unsigned int examine_ipv4(struct ringlb_net *rn, struct sk_buff *skb,
						    const struct ringlb_host *to, bool neutral)
{
	return examine(rn, skb, to, neutral, RINGLB_IPV4_WORDS);
}

static noinline __flatten unsigned int examine_ipv6(struct ringlb_net *rn, struct sk_buff *skb,
						    const struct ringlb_host *to, bool neutral)
{
	return examine(rn, skb, to, neutral, RINGLB_IPV6_WORDS);
}

static __always_inline unsigned int filter(struct ringlb_net *rn, struct sk_buff *skb,
					   unsigned int words)
{
	const struct ringlb_host *to;
	bool neutral;

	if (unlikely(skb_headlen(skb) < ringlb_ip_hlen(words)) &&
	    (skb_shared(skb) || !pskb_may_pull(skb, ringlb_ip_hlen(words))))
		return NF_ACCEPT;
	if (!ringlb_core_wants(rn, skb->data, words, &to))
		return NF_ACCEPT;
	neutral = ringlb_is_neutral(rn->net, words) && is_last_hook(skb->dev);
	if (!neutral && !READ_ONCE(rn->fastpath_on_count))
		return NF_ACCEPT;
	return ringlb_is_ipv4(words) ? examine_ipv4(rn, skb, to, neutral) :
				       examine_ipv6(rn, skb, to, neutral);
}

unsigned int ringlb_ingress(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (skb->protocol == htons(ETH_P_IP))
		return filter(priv, skb, RINGLB_IPV4_WORDS);
	if (skb->protocol == htons(ETH_P_IPV6))
		return filter(priv, skb, RINGLB_IPV6_WORDS);
	return NF_ACCEPT;
}
