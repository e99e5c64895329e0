// SPDX-License-Identifier: GPL-2.0
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/fib_rules.h>

#include "packet/iprule.h"

static struct fib_rules_ops *rules_of(const struct net *net, unsigned int words)
{
#ifdef CONFIG_IP_MULTIPLE_TABLES
	if (ringlb_is_ipv4(words))
		return net->ipv4.rules_ops;
#endif
#ifdef CONFIG_IPV6_MULTIPLE_TABLES
	if (!ringlb_is_ipv4(words))
		return net->ipv6.fib6_rules_ops;
#endif
	return NULL;
}

bool __ringlb_iprule_selects(const struct net *net, unsigned int words)
{
	const struct fib_rule *rule;

	list_for_each_entry_rcu(rule, &rules_of(net, words)->rules_list, list)
		if (rule->ip_proto || rule->mark_mask ||
		    !(ringlb_is_ipv4(words) ? fib4_rule_default(rule) : fib6_rule_default(rule)))
			return true;
	return false;
}

/* As for a packet of this host. The kernel exports no function for one rule. */
static bool selects(const struct fib_rules_ops *ops, struct fib_rule *rule, struct flowi *fl)
{
	int iif = READ_ONCE(rule->iifindex);
	bool match;

	match = (!iif || iif == LOOPBACK_IFINDEX) && !READ_ONCE(rule->oifindex) &&
		!((rule->mark ^ fl->flowi_mark) & rule->mark_mask) &&
		ops->match(rule, fl, RT6_LOOKUP_F_HAS_SADDR);
	return rule->flags & FIB_RULE_INVERT ? !match : match;
}

/* Is there a rule that matches the rewritten packet, @sent, and did not match it before? */
bool ringlb_iprule_prefers(const struct ringlb_packet *pkt, const struct ringlb_tuple *sent)
{
	const struct fib_rules_ops *ops = rules_of(pkt->rn->net, sent->words);
	const __be32 *saddr = ringlb_skb_addr(pkt->skb, sent->words, RINGLB_SRC);
	struct flowi before, after;
	struct fib_rule *rule;

	/* A router's ICMP error keeps its own source. */
	if (!ringlb_iprule_any(pkt->rn->net, sent->words) ||
	    !ringlb_words_equal(saddr, sent->addr, sent->words))
		return false;
	ringlb_flowi(&before, &pkt->tuple, pkt->skb->mark);
	ringlb_flowi(&after, sent, pkt->skb->mark);
	list_for_each_entry_rcu(rule, &ops->rules_list, list)
		if (selects(ops, rule, &after) && !selects(ops, rule, &before))
			return true;
	return false;
}

/* IPv4 makes an input route only with forwarding on, so find the device and route out of it. */
static int forward4(const struct ringlb_packet *pkt, struct flowi *fl, struct ringlb_way *way)
{
	struct flowi out = { .u.ip4.daddr = fl->u.ip4.daddr };
	struct net *net = pkt->rn->net;
	struct fib_result result;
	struct rtable *rt;
	int err;

	ringlb_flowi4_set_tos(&fl->u.ip4, ip_hdr(pkt->skb)->tos);
	err = fib_lookup(net, &fl->u.ip4, &result, 0);
	if (err)
		return err;

	out.flowi_l3mdev = fl->flowi_l3mdev;
	out.flowi_flags = FLOWI_FLAG_KNOWN_NH;
	if (result.type != RTN_LOCAL) {
		way->has_gateway = FIB_RES_NHC(result)->nhc_gw_family;
		out.flowi_oif = FIB_RES_OIF(result);
		out.flowi_scope = way->has_gateway ? RT_SCOPE_UNIVERSE : RT_SCOPE_LINK;
	}
	way->dst = ringlb_route_flow(net, &out, RINGLB_IPV4_WORDS);
	if (!way->dst)
		return -ENETUNREACH;
	way->saddr[0] = out.u.ip4.saddr;

	/* If only the rule's table has the link, the kernel makes up a route with no next hop. */
	rt = container_of(way->dst, struct rtable, dst);
	if (result.type != RTN_LOCAL && !rt->rt_gw_family) {
		rt->rt_gw_family = AF_INET;
		rt->rt_gw4 = out.u.ip4.daddr;
	}
	return 0;
}

static int forward6(const struct ringlb_packet *pkt, struct net_device *in, struct flowi6 *fl,
		    struct ringlb_way *way)
{
	struct net *net = pkt->rn->net;
	struct dst_entry *dst;
	int err;

	fl->flowlabel = ip6_flowinfo(ipv6_hdr(pkt->skb));
	fl->flowi6_flags = FLOWI_FLAG_KNOWN_NH;
	dst = ip6_route_input_lookup(net, in, fl, pkt->skb, RT6_LOOKUP_F_HAS_SADDR);
	err = dst->error ?: ipv6_dev_get_saddr(net, dst->dev, &fl->daddr, 0,
					       (struct in6_addr *)way->saddr);
	if (err) {
		dst_release(dst);
		return err;
	}
	way->dst = dst;
	way->has_gateway = ringlb_route_has_gateway(dst);
	return 0;
}

/*
 * Routes an incoming packet as if it were for @daddr and @dport, by its own
 * source, device and mark. -EACCES and -EINVAL mean that the host forbids it.
 */
int ringlb_iprule_forward(const struct ringlb_packet *pkt, const __be32 *daddr, __be16 dport,
			  struct ringlb_way *way)
{
	const struct ringlb_tuple *t = &pkt->tuple;
	struct net_device *in = pkt->in;
	struct ringlb_tuple translated;
	struct flowi fl;

	/* IPv6 routes a packet as if it came by the VRF's own device. IPv4 does not. */
	if (!ringlb_is_ipv4(t->words) && netif_is_l3_slave(in))
		in = l3mdev_master_dev_rcu(in) ?: in;
	ringlb_tuple_make(&translated, t->protocol, t->words,
			  ringlb_skb_addr(pkt->skb, t->words, RINGLB_SRC), t->port[RINGLB_SRC],
			  daddr, dport);
	ringlb_flowi(&fl, &translated, pkt->skb->mark);
	fl.flowi_iif = in->ifindex;
	fl.flowi_l3mdev = l3mdev_master_ifindex_rcu(in);
	*way = (struct ringlb_way){};
	return ringlb_is_ipv4(t->words) ? forward4(pkt, &fl, way) :
					  forward6(pkt, in, &fl.u.ip6, way);
}
