// SPDX-License-Identifier: GPL-2.0
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/addrconf.h>
#include <net/ip_fib.h>
#include <net/nexthop.h>

#include "packet/route.h"

/* The key by which routes, rules and IPsec policies are looked up for this tuple. */
void ringlb_flowi(struct flowi *fl, const struct ringlb_tuple *t, u32 mark)
{
	const __be32 *saddr = t->addr, *daddr = t->addr + t->words;

	memset(fl, 0, sizeof(*fl));
	fl->flowi_mark = mark;
	fl->flowi_proto = t->protocol;
	if (ringlb_is_ipv4(t->words)) {
		fl->u.ip4.saddr = *saddr;
		fl->u.ip4.daddr = *daddr;
		fl->u.ip4.fl4_sport = t->port[RINGLB_SRC];
		fl->u.ip4.fl4_dport = t->port[RINGLB_DST];
	} else {
		fl->u.ip6.saddr = *ringlb_in6(saddr);
		fl->u.ip6.daddr = *ringlb_in6(daddr);
		fl->u.ip6.fl6_sport = t->port[RINGLB_SRC];
		fl->u.ip6.fl6_dport = t->port[RINGLB_DST];
	}
}

static struct dst_entry *look_up(struct net *net, struct flowi *fl, unsigned int words)
{
	struct dst_entry *dst;
	struct rtable *rt;

	if (ringlb_is_ipv4(words)) {
		rt = ip_route_output_key(net, &fl->u.ip4);
		return IS_ERR(rt) ? NULL : &rt->dst;
	}
	/* As in IPv4, IPsec policy applies only to a lookup that names a protocol. */
	if (!fl->flowi_proto)
		return ip6_dst_lookup(net, NULL, &dst, &fl->u.ip6) ? NULL : dst;
	dst = ip6_dst_lookup_flow(net, NULL, &fl->u.ip6, NULL);
	return IS_ERR(dst) ? NULL : dst;
}

/* The route for a packet of this host, to release, or NULL. */
struct dst_entry *ringlb_route_flow(struct net *net, struct flowi *fl, unsigned int words)
{
	struct dst_entry *dst = look_up(net, fl, words);

	/* IPsec has no state for it yet. Its stand-in is on loopback, and would look local. */
	if (dst && dst->output == dst_discard_out) {
		dst_release(dst);
		return NULL;
	}
	return dst;
}

/* The same by destination alone. @saddr, if given, gets the source that this host would use. */
struct dst_entry *ringlb_route(struct net *net, const __be32 *addr, unsigned int words,
			       const struct ringlb_traffic *traffic, __be32 *saddr)
{
	struct ringlb_tuple t;
	struct dst_entry *dst;
	struct flowi fl;

	ringlb_tuple_make(&t, traffic->protocol, words, in6addr_any.s6_addr32, 0, addr,
			  traffic->port);
	ringlb_flowi(&fl, &t, traffic->mark);
	fl.flowi_l3mdev = traffic->vrf;
	fl.flowi_flags = traffic->flags;
	dst = ringlb_route_flow(net, &fl, words);
	if (saddr)
		ringlb_words_copy(saddr, ringlb_is_ipv4(words) ? &fl.u.ip4.saddr :
								 fl.u.ip6.saddr.s6_addr32, words);
	return dst;
}

/* The same, with the mark and in the VRF of @pkt, to an address of its family. */
struct dst_entry *ringlb_route_to(const struct ringlb_packet *pkt, const __be32 *addr,
				  __be32 *saddr)
{
	const struct ringlb_traffic traffic = {
		.mark = pkt->skb->mark,
		.vrf = l3mdev_master_ifindex_rcu(ringlb_packet_dev(pkt)),
	};

	return ringlb_route(pkt->rn->net, addr, pkt->tuple.words, &traffic, saddr);
}

/* If an incoming IPv4 packet is for this host, routes it there with no check of its source. */
void ringlb_route_to_self(struct ringlb_packet *pkt)
{
	struct dst_entry *dst = ringlb_route_to(pkt, &ip_hdr(pkt->skb)->daddr, NULL);
	struct rtable *rt;

	if (!dst || !ringlb_route_is_local(dst)) {
		dst_release(dst);
		return;
	}
	/* A socket in a VRF is found by the VRF's device. A route that names another is private. */
	rt = container_of(dst, struct rtable, dst);
	if (netif_is_l3_master(dst->dev) && rt->rt_iif && rt->rt_iif != dst->dev->ifindex)
		rt->rt_iif = dst->dev->ifindex;
	skb_dst_drop(pkt->skb);
	skb_dst_set(pkt->skb, dst);
}

void ringlb_route_remember(struct dst_cache *cache, struct dst_entry *dst, const __be32 *saddr)
{
	if (ringlb_route_is_ipv4(dst))
		dst_cache_set_ip4(cache, dst, saddr[0]);
	else
		dst_cache_set_ip6(cache, dst, ringlb_in6(saddr));
}

static bool is_sole4(struct net *net, const struct rtable *rt, __be32 addr)
{
	struct flowi4 fl = { .daddr = addr, .flowi4_iif = LOOPBACK_IFINDEX };
	struct fib_result result;

	/* Among several default routes, this host's own packets go by the state of the gateways. */
	return rt->rt_type == RTN_UNICAST && !fib_lookup(net, &fl, &result, 0) &&
	       fib_info_num_path(result.fi) == 1 &&
	       (result.prefixlen || result.table->tb_num_default <= 1);
}

static bool is_sole6(const struct net *net, const struct rt6_info *rt)
{
	const struct fib6_info *from = rcu_dereference(rt->from);

	return from && !fib6_routes_require_src(net) && !READ_ONCE(from->fib6_nsiblings) &&
	       !(from->nh && nexthop_is_multipath(from->nh));
}

/*
 * @dst is this host's route to @addr. Short of rules and routes by DSCP, would
 * forwarding give it to every packet for that address?
 */
bool ringlb_route_is_sole(struct net *net, const struct dst_entry *dst, const __be32 *addr)
{
	if (ringlb_route_is_ipv4(dst))
		return is_sole4(net, container_of(dst, struct rtable, dst), *addr);
	return is_sole6(net, container_of(dst, struct rt6_info, dst));
}

/* Does this host have @addr, in the VRF of @dev? @dev may be NULL. */
bool ringlb_addr_is_local(struct net *net, const struct net_device *dev, const __be32 *addr,
			  unsigned int words)
{
	if (ringlb_is_ipv4(words))
		return inet_addr_type_dev_table(net, dev, *addr) == RTN_LOCAL;
	return ipv6_chk_addr_and_flags(net, ringlb_in6(addr), dev, true, 0, 0);
}

/* For a routed packet whose addresses or mark have changed. */
bool ringlb_route_again(struct ringlb_packet *pkt)
{
	const struct nf_hook_state *state = pkt->state;

	if (ringlb_is_ipv4(pkt->tuple.words))
		return !ip_route_me_harder(state->net, state->sk, pkt->skb, RTN_UNSPEC);
	return !ip6_route_me_harder(state->net, state->sk, pkt->skb);
}
