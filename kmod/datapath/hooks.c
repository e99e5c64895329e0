// SPDX-License-Identifier: GPL-2.0
/*
 * The ordinary path. Destinations are rewritten early, between the raw table
 * and conntrack, and sources late, after it. So a firewall sees one ordinary
 * connection from client to backend.
 */
#include <linux/etherdevice.h>
#include <linux/netfilter_bridge.h>
#include <linux/netfilter_ipv4.h>

#include "datapath/auto.h"
#include "datapath/conntrack.h"
#include "datapath/hooks.h"
#include "datapath/icmp.h"
#include "datapath/marked.h"
#include "datapath/reply.h"
#include "datapath/request.h"
#include "flow/table.h"
#include "packet/parse.h"
#include "packet/route.h"

/* IPv6 has the same numbers. */
#define PRIORITY_EARLY	((NF_IP_PRI_RAW + NF_IP_PRI_CONNTRACK) / 2)
#define PRIORITY_LATE	(NF_IP_PRI_CONNTRACK_CONFIRM - 1)
/* Behind every chain that may set a mark; but the output filter shall see the backend. */
#define PRIORITY_MARKED_IN	(NF_IP_PRI_NAT_SRC + 1)
#define PRIORITY_MARKED_OUT	(NF_IP_PRI_NAT_DST + 1)

#if IS_ENABLED(CONFIG_BRIDGE_NETFILTER)
static struct net_device *upper_device_for(const struct sk_buff *skb, struct net_device *bridge)
{
	struct net_device *upper;
	struct list_head *iter;

	netdev_for_each_upper_dev_rcu(bridge, upper, iter)
		if (ether_addr_equal(eth_hdr(skb)->h_dest, upper->dev_addr))
			return upper;
	return NULL;
}

/*
 * br_netfilter shows the IP hooks frames for other hosts as if they were for this
 * one; this notes those. Returns true if the early hook has seen the packet before.
 */
static noinline bool examine_bridged(struct ringlb_packet *pkt)
{
	const struct nf_bridge_info *bridge = nf_bridge_info_get(pkt->skb);
	struct net_device *upper;

	pkt->bridged = bridge->pkt_otherhost;
	if (pkt->state->hook != NF_INET_PRE_ROUTING)
		return false;
	/* It spares the hooks a second call, except on a bridge in a VRF. */
	if (!bridge->in_prerouting)
		return netif_is_l3_slave(pkt->in);

	/* A macvlan's frames look foreign to its bridge, and meet the early hook only there. */
	upper = pkt->bridged ? upper_device_for(pkt->skb, pkt->in) : NULL;
	if (upper) {
		pkt->in = upper;
		pkt->bridged = false;
	}
	return false;
}
#else
static bool examine_bridged(struct ringlb_packet *pkt)
{
	return false;
}
#endif

/* Packets that are not for this host, or that the hook has dealt with already. */
static __always_inline bool passes_by(struct ringlb_packet *pkt, unsigned int words)
{
	const struct nf_hook_state *state = pkt->state;
	const struct sk_buff *skb = pkt->skb;

	if (state->hook == NF_INET_LOCAL_OUT)
		return false;
	if (state->hook != NF_INET_POST_ROUTING) {
		/* Loopback traffic was balanced on its way out. */
		if (skb->pkt_type != PACKET_HOST || state->in->flags & IFF_LOOPBACK)
			return true;
		/* A VRF calls PRE_ROUTING again. With a route, IPsec has just decrypted it. */
		if (unlikely(netif_is_l3_master(state->in)) && !skb_valid_dst(skb) &&
		    ringlb_entered_vrf(skb, words))
			return true;
	}
	return unlikely(nf_bridge_info_exists(skb)) && examine_bridged(pkt);
}

/* Forwarded packets come with BH off, and turning it on again is not cheap. */
static __always_inline bool enter_path(void)
{
	if (in_softirq())
		return false;
	local_bh_disable();
	return true;
}

static __always_inline void leave_path(bool entered)
{
	if (entered)
		local_bh_enable();
}

static __always_inline unsigned int dispatch_early(struct ringlb_packet *pkt, unsigned int words)
{
	const struct ringlb_key *key;

	if (unlikely(pkt->error))
		return pkt->bridged ? NF_ACCEPT : ringlb_error_early(pkt);
	key = __ringlb_key_find(pkt->rn, &pkt->tuple, words);
	/* A backend may answer a client on its own bridge; nothing else there is ours. */
	if (unlikely(pkt->bridged) && (!key || key->tuple.kind != RINGLB_KEY_REPLY))
		return NF_ACCEPT;
	if (key && key->tuple.kind != RINGLB_KEY_REQUEST)
		return ringlb_reply_arrives(pkt, key);
	return ringlb_request(pkt, key ? ringlb_key_flow(key) : NULL);
}

static __always_inline bool is_wide(const struct ringlb_net *rn, const struct sk_buff *skb,
				    unsigned int words, enum ringlb_side side, u32 roles)
{
	return ringlb_wide_is(rn, ringlb_skb_addr(skb, words, side), words, roles);
}

/* Only fragments to a VIP or from a backend are our business. */
static noinline unsigned int reassemble(struct ringlb_packet *pkt, unsigned int words)
{
	u32 from = ringlb_roles(pkt->rn, pkt->skb, words, RINGLB_SRC);
	u32 to = ringlb_roles(pkt->rn, pkt->skb, words, RINGLB_DST);
	bool to_vip = to & RINGLB_ROLE_VIP ||
		      is_wide(pkt->rn, pkt->skb, words, RINGLB_DST, RINGLB_ROLE_VIP);

	if (ringlb_is_local_out(pkt) || !(from & RINGLB_ROLE_BACKEND || (to_vip && !pkt->bridged)))
		return NF_ACCEPT;
	return ringlb_reassemble(pkt, words);
}

static __always_inline unsigned int handle_early(struct ringlb_net *rn, struct sk_buff *skb,
						 const struct nf_hook_state *state,
						 unsigned int words, bool plain)
{
	struct ringlb_packet pkt = { .skb = skb, .state = state, .rn = rn, .in = state->in };
	unsigned int verdict = NF_ACCEPT;
	bool entered;

	if (passes_by(&pkt, words))
		return NF_ACCEPT;

	entered = enter_path();
	if (unlikely(!plain))
		verdict = reassemble(&pkt, words);
	if (verdict == NF_ACCEPT && __ringlb_parse(&pkt, words))
		verdict = dispatch_early(&pkt, words);
	leave_path(entered);
	return verdict;
}

/* Not inlined in the hooks, so that other traffic does not pay for their stack frames. */
static noinline unsigned int handle_early_ipv4(struct ringlb_net *rn, struct sk_buff *skb,
					       const struct nf_hook_state *state, bool plain)
{
	return handle_early(rn, skb, state, RINGLB_IPV4_WORDS, plain);
}

static noinline unsigned int handle_early_ipv6(struct ringlb_net *rn, struct sk_buff *skb,
					       const struct nf_hook_state *state, bool plain)
{
	return handle_early(rn, skb, state, RINGLB_IPV6_WORDS, plain);
}

static unsigned int dispatch_late(struct ringlb_packet *pkt, bool from_backend)
{
	struct ringlb_flow *flow = NULL;

	if (unlikely(pkt->error))
		return ringlb_error_late(pkt);
	if (from_backend)
		flow = ringlb_reply_find(pkt);
	if (flow)
		return ringlb_reply(pkt, flow);
	return unlikely(pkt->bridged) ? NF_ACCEPT : ringlb_request_leaves(pkt);
}

static noinline unsigned int handle_late(struct ringlb_net *rn, struct sk_buff *skb,
					 const struct nf_hook_state *state,
					 unsigned int words, bool from_backend)
{
	struct ringlb_packet pkt = { .skb = skb, .state = state, .rn = rn };
	unsigned int verdict;
	bool entered;

	if (passes_by(&pkt, words) || !ringlb_parse(&pkt, words))
		return NF_ACCEPT;

	entered = enter_path();
	verdict = dispatch_late(&pkt, from_backend);
	leave_path(entered);
	return verdict;
}

/* Could a packet for an address with these @roles have the tuple of an unsent flow? */
static __always_inline bool may_be_unsent(const struct ringlb_net *rn, const struct sk_buff *skb,
					  unsigned int words, u32 roles)
{
	return roles & RINGLB_ROLE_BACKEND &&
	       atomic_read(ringlb_unsent(rn, ringlb_skb_addr(skb, words, RINGLB_SRC), words));
}

/* If "fastpath auto" is at work and has left a request to us, it may be for want of a route. */
static __always_inline bool may_teach_route(const struct net *net, unsigned int words, u32 roles)
{
	return roles & RINGLB_ROLE_FAST && ringlb_is_neutral(net, words);
}

static noinline bool concerns_wide(const struct ringlb_net *rn, const struct sk_buff *skb,
				   unsigned int words)
{
	return is_wide(rn, skb, words, RINGLB_DST, RINGLB_ROLE_VIP) ||
	       is_wide(rn, skb, words, RINGLB_SRC, RINGLB_ROLE_DIRECT_VIP);
}

/* These two are all that other traffic pays, so each family has its own copy. */
static __always_inline unsigned int filter_early(struct ringlb_net *rn, struct sk_buff *skb,
						 const struct nf_hook_state *state,
						 unsigned int words)
{
	u32 to = ringlb_roles(rn, skb, words, RINGLB_DST);
	bool plain = ringlb_is_plain(skb, words);

	if (plain && !(to & RINGLB_ROLE_VIP) && !may_be_unsent(rn, skb, words, to) &&
	    !(ringlb_roles(rn, skb, words, RINGLB_SRC) &
	      (RINGLB_ROLE_WATCHED | RINGLB_ROLE_DIRECT_VIP)) &&
	    !(ringlb_has_wide(rn) && concerns_wide(rn, skb, words)))
		return NF_ACCEPT;
	return ringlb_is_ipv4(words) ? handle_early_ipv4(rn, skb, state, plain) :
				       handle_early_ipv6(rn, skb, state, plain);
}

static __always_inline unsigned int filter_late(struct ringlb_net *rn, struct sk_buff *skb,
						const struct nf_hook_state *state,
						unsigned int words)
{
	bool from_backend = ringlb_roles(rn, skb, words, RINGLB_SRC) & RINGLB_ROLE_BACKEND;

	ringlb_ct_note_sent(rn, skb, words);
	if (!from_backend && ringlb_is_plain(skb, words)) {
		u32 to = ringlb_roles(rn, skb, words, RINGLB_DST);

		if (!(to & RINGLB_ROLE_WATCHED) && !may_be_unsent(rn, skb, words, to) &&
		    !may_teach_route(state->net, words, to))
			return NF_ACCEPT;
	}
	return handle_late(rn, skb, state, words, from_backend);
}

static unsigned int ringlb_early_ipv4(void *priv, struct sk_buff *skb,
				      const struct nf_hook_state *state)
{
	return filter_early(priv, skb, state, RINGLB_IPV4_WORDS);
}

static unsigned int ringlb_early_ipv6(void *priv, struct sk_buff *skb,
				      const struct nf_hook_state *state)
{
	return filter_early(priv, skb, state, RINGLB_IPV6_WORDS);
}

static unsigned int ringlb_late_ipv4(void *priv, struct sk_buff *skb,
				     const struct nf_hook_state *state)
{
	return filter_late(priv, skb, state, RINGLB_IPV4_WORDS);
}

static unsigned int ringlb_late_ipv6(void *priv, struct sk_buff *skb,
				     const struct nf_hook_state *state)
{
	return filter_late(priv, skb, state, RINGLB_IPV6_WORDS);
}

static unsigned int ringlb_mark_hook(void *priv, struct sk_buff *skb,
				     const struct nf_hook_state *state)
{
	struct ringlb_packet pkt = { .skb = skb, .state = state, .rn = priv, .in = state->in };
	unsigned int words = state->pf == NFPROTO_IPV4 ? RINGLB_IPV4_WORDS : RINGLB_IPV6_WORDS;
	unsigned int verdict = NF_ACCEPT;
	bool entered;

	/* Our own tunnel packets and refusals have no socket, but may have kept a mark. */
	if (!skb->mark || (ringlb_is_local_out(&pkt) && !state->sk) || passes_by(&pkt, words) ||
	    pkt.bridged)
		return NF_ACCEPT;

	entered = enter_path();
	if (ringlb_parse(&pkt, words))
		verdict = ringlb_marked(&pkt);
	leave_path(entered);
	return verdict;
}

#define HOOK(fn, family, where, when) \
	{ .hook = (fn), .pf = (family), .hooknum = (where), .priority = (when) }

static const struct nf_hook_ops ringlb_hooks[RINGLB_HOOKS] = {
	HOOK(ringlb_late_ipv4, NFPROTO_IPV4, NF_INET_POST_ROUTING, PRIORITY_LATE),
	HOOK(ringlb_late_ipv4, NFPROTO_IPV4, NF_INET_LOCAL_IN, PRIORITY_LATE),
	HOOK(ringlb_late_ipv6, NFPROTO_IPV6, NF_INET_POST_ROUTING, PRIORITY_LATE),
	HOOK(ringlb_late_ipv6, NFPROTO_IPV6, NF_INET_LOCAL_IN, PRIORITY_LATE),
	HOOK(ringlb_early_ipv4, NFPROTO_IPV4, NF_INET_PRE_ROUTING, PRIORITY_EARLY),
	HOOK(ringlb_early_ipv4, NFPROTO_IPV4, NF_INET_LOCAL_OUT, PRIORITY_EARLY),
	HOOK(ringlb_early_ipv6, NFPROTO_IPV6, NF_INET_PRE_ROUTING, PRIORITY_EARLY),
	HOOK(ringlb_early_ipv6, NFPROTO_IPV6, NF_INET_LOCAL_OUT, PRIORITY_EARLY),
};

static const struct nf_hook_ops ringlb_mark_hooks[RINGLB_MARK_HOOKS] = {
	HOOK(ringlb_mark_hook, NFPROTO_IPV4, NF_INET_PRE_ROUTING, PRIORITY_MARKED_IN),
	HOOK(ringlb_mark_hook, NFPROTO_IPV4, NF_INET_LOCAL_OUT, PRIORITY_MARKED_OUT),
	HOOK(ringlb_mark_hook, NFPROTO_IPV6, NF_INET_PRE_ROUTING, PRIORITY_MARKED_IN),
	HOOK(ringlb_mark_hook, NFPROTO_IPV6, NF_INET_LOCAL_OUT, PRIORITY_MARKED_OUT),
};

static int register_once(struct ringlb_net *rn, struct nf_hook_ops *own,
			 const struct nf_hook_ops *model, unsigned int count, bool *registered)
{
	int i, err;

	if (*registered)
		return 0;
	for (i = 0; i < count; i++) {
		own[i] = model[i];
		own[i].priv = rn;
	}
	err = nf_register_net_hooks(rn->net, own, count);
	WRITE_ONCE(*registered, !err);
	return err;
}

/* With @marks, also those that the services of firewall marks need. */
int ringlb_hooks_register(struct ringlb_net *rn, bool marks)
{
	int err = register_once(rn, rn->hooks, ringlb_hooks, RINGLB_HOOKS, &rn->hooked);

	if (err || !marks)
		return err;
	return register_once(rn, rn->mark_hooks, ringlb_mark_hooks, RINGLB_MARK_HOOKS,
			     &rn->marks_hooked);
}

void ringlb_mark_hooks_unregister(struct ringlb_net *rn)
{
	if (rn->marks_hooked)
		nf_unregister_net_hooks(rn->net, rn->mark_hooks, RINGLB_MARK_HOOKS);
	rn->marks_hooked = false;
}

void ringlb_hooks_unregister(struct ringlb_net *rn)
{
	ringlb_mark_hooks_unregister(rn);
	if (!rn->hooked)
		return;
	nf_unregister_net_hooks(rn->net, rn->hooks, RINGLB_HOOKS);
	WRITE_ONCE(rn->hooked, false);
}
