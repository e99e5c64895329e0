// SPDX-License-Identifier: GPL-2.0
/*
 * The ordinary path. Destinations are rewritten early, between the raw table
 * and conntrack, and sources late, after it. So a firewall sees one ordinary
 * connection from client to backend.
 */
#include <linux/etherdevice.h>
#include <linux/netfilter_bridge.h>
#include <linux/netfilter_ipv4.h>

#include "datapath/hooks.h"
#include "datapath/path.h"
#include "flow/table.h"
#include "packet/parse.h"

/* IPv6 has the same numbers. */
#define PRIORITY_EARLY	((NF_IP_PRI_RAW + NF_IP_PRI_CONNTRACK) / 2)
#define PRIORITY_LATE	(NF_IP_PRI_CONNTRACK_CONFIRM - 1)

#if IS_ENABLED(CONFIG_BRIDGE_NETFILTER)
/* A macvlan's frames look foreign to its bridge, and meet the early hook only there. */
static noinline bool is_for_upper_device(const struct sk_buff *skb, struct net_device *bridge)
{
	struct net_device *upper;
	struct list_head *iter;

	netdev_for_each_upper_dev_rcu(bridge, upper, iter)
		if (ether_addr_equal(eth_hdr(skb)->h_dest, upper->dev_addr))
			return true;
	return false;
}

/* br_netfilter dresses frames for other hosts as if they were for this one. */
static __always_inline bool only_bridged(const struct sk_buff *skb,
					 const struct nf_hook_state *state)
{
	const struct nf_bridge_info *bridge = nf_bridge_info_get(skb);

	return bridge && bridge->pkt_otherhost &&
	       (state->hook != NF_INET_PRE_ROUTING || !is_for_upper_device(skb, state->in));
}
#else
static bool only_bridged(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	return false;
}
#endif

/* Loopback traffic was dealt with on its way out. */
static __always_inline bool passes_by(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (state->hook == NF_INET_LOCAL_OUT)
		return false;
	if (state->hook != NF_INET_POST_ROUTING &&
	    (skb->pkt_type != PACKET_HOST || state->in->flags & IFF_LOOPBACK))
		return true;
	return only_bridged(skb, state);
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

static unsigned int dispatch_early(struct ringlb_packet *pkt)
{
	const struct ringlb_key *key;

	if (unlikely(pkt->error))
		return ringlb_error_early(pkt);
	key = __ringlb_key_find(pkt->rn, &pkt->tuple);
	if (key && key->tuple.kind != RINGLB_KEY_REQUEST)
		return ringlb_reply_arrives(pkt, key);
	return ringlb_request(pkt, key ? ringlb_key_flow(key) : NULL);
}

/* Only fragments to a VIP or from a backend are our business. */
static noinline unsigned int reassemble(struct ringlb_packet *pkt, unsigned int words)
{
	if (ringlb_is_local_out(pkt) ||
	    (!ringlb_has_role(pkt->rn, pkt->skb, words, RINGLB_DST, RINGLB_ROLE_VIP) &&
	     !ringlb_has_role(pkt->rn, pkt->skb, words, RINGLB_SRC, RINGLB_ROLE_BACKEND)))
		return NF_ACCEPT;
	return ringlb_reassemble(pkt, words);
}

static noinline unsigned int handle_early(struct ringlb_net *rn, struct sk_buff *skb,
					  const struct nf_hook_state *state,
					  unsigned int words, bool plain)
{
	struct ringlb_packet pkt = { .skb = skb, .state = state, .rn = rn };
	unsigned int verdict = NF_ACCEPT;
	bool entered;

	if (passes_by(skb, state))
		return NF_ACCEPT;

	entered = enter_path();
	if (unlikely(!plain))
		verdict = reassemble(&pkt, words);
	if (verdict == NF_ACCEPT && ringlb_parse(&pkt, words))
		verdict = dispatch_early(&pkt);
	leave_path(entered);
	return verdict;
}

static unsigned int dispatch_late(struct ringlb_packet *pkt, bool from_backend)
{
	struct ringlb_flow *flow = NULL;

	if (unlikely(pkt->error))
		return ringlb_error_late(pkt);
	if (from_backend)
		flow = ringlb_flow_find(pkt->rn, &pkt->tuple, RINGLB_KEY_REPLY) ?:
		       ringlb_reply_learn(pkt);
	return flow ? ringlb_reply(pkt, flow) : ringlb_request_leaves(pkt);
}

static noinline unsigned int handle_late(struct ringlb_net *rn, struct sk_buff *skb,
					 const struct nf_hook_state *state,
					 unsigned int words, bool from_backend)
{
	struct ringlb_packet pkt = { .skb = skb, .state = state, .rn = rn };
	unsigned int verdict;
	bool entered;

	if (passes_by(skb, state) || !ringlb_parse(&pkt, words))
		return NF_ACCEPT;

	entered = enter_path();
	verdict = dispatch_late(&pkt, from_backend);
	leave_path(entered);
	return verdict;
}

/* These two are all that other traffic pays, so each family has its own copy. */
static __always_inline unsigned int filter_early(struct ringlb_net *rn, struct sk_buff *skb,
						 const struct nf_hook_state *state,
						 unsigned int words)
{
	bool plain = ringlb_is_plain(skb, words);

	if (plain && !ringlb_has_role(rn, skb, words, RINGLB_DST, RINGLB_ROLE_VIP) &&
	    !ringlb_has_role(rn, skb, words, RINGLB_SRC,
			     RINGLB_ROLE_WATCHED | RINGLB_ROLE_DIRECT_VIP))
		return NF_ACCEPT;
	return handle_early(rn, skb, state, words, plain);
}

static __always_inline unsigned int filter_late(struct ringlb_net *rn, struct sk_buff *skb,
						const struct nf_hook_state *state,
						unsigned int words)
{
	bool from_backend = ringlb_has_role(rn, skb, words, RINGLB_SRC, RINGLB_ROLE_BACKEND);

	if (!from_backend && ringlb_is_plain(skb, words) &&
	    !ringlb_has_role(rn, skb, words, RINGLB_DST, RINGLB_ROLE_WATCHED))
		return NF_ACCEPT;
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

int ringlb_hooks_register(struct ringlb_net *rn)
{
	int i, err;

	if (rn->hooked)
		return 0;
	for (i = 0; i < RINGLB_HOOKS; i++) {
		rn->hooks[i] = ringlb_hooks[i];
		rn->hooks[i].priv = rn;
	}
	err = nf_register_net_hooks(rn->net, rn->hooks, RINGLB_HOOKS);
	WRITE_ONCE(rn->hooked, !err);
	return err;
}

void ringlb_hooks_unregister(struct ringlb_net *rn)
{
	if (!rn->hooked)
		return;
	nf_unregister_net_hooks(rn->net, rn->hooks, RINGLB_HOOKS);
	WRITE_ONCE(rn->hooked, false);
}
