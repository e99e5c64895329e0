/* SPDX-License-Identifier: GPL-2.0 */
/* Routes and neighbours of either family. */
#ifndef _RINGLB_ROUTE_H
#define _RINGLB_ROUTE_H

#include <net/arp.h>
#include <net/dst_cache.h>
#include <net/dst_metadata.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "core/compat.h"
#include "packet/packet.h"

/* What a route is to carry, for routing rules, VRFs and IPsec. */
struct ringlb_traffic {
	u32 mark;
	int vrf;	/* the ifindex of its device, or 0 */
	__be16 port;
	u8 protocol;	/* with none, no IPsec policy is consulted */
	u8 flags;	/* FLOWI_FLAG_* */
};

/* The address of the neighbour that a route hands a packet to. */
struct ringlb_next_hop {
	const __be32 *addr;
	unsigned int words;
};

void ringlb_flowi(struct flowi *fl, const struct ringlb_tuple *t, u32 mark);
struct dst_entry *ringlb_route_flow(struct net *net, struct flowi *fl, unsigned int words);
struct dst_entry *ringlb_route(struct net *net, const __be32 *addr, unsigned int words,
			       const struct ringlb_traffic *traffic, __be32 *saddr);
struct dst_entry *ringlb_route_to(const struct ringlb_packet *pkt, const __be32 *addr,
				  __be32 *saddr);
void ringlb_route_to_self(struct ringlb_packet *pkt);
void ringlb_route_remember(struct dst_cache *cache, struct dst_entry *dst, const __be32 *saddr);
bool ringlb_route_is_sole(struct net *net, const struct dst_entry *dst, const __be32 *addr);
bool ringlb_route_again(struct ringlb_packet *pkt);
bool ringlb_addr_is_local(struct net *net, const struct net_device *dev, const __be32 *addr,
			  unsigned int words);

/* From a per-CPU cache, so BH must be off. */
static inline struct dst_entry *ringlb_route_recall(struct dst_cache *cache, unsigned int words,
						    __be32 *saddr)
{
	struct rtable *rt;

	if (!ringlb_is_ipv4(words))
		return dst_cache_get_ip6(cache, (struct in6_addr *)saddr);
	rt = dst_cache_get_ip4(cache, saddr);
	return rt ? &rt->dst : NULL;
}

static inline bool ringlb_route_is_ipv4(const struct dst_entry *dst)
{
	return dst->ops->family == AF_INET;
}

static inline bool ringlb_route_is_local(const struct dst_entry *dst)
{
	if (likely(!netif_is_l3_master(dst->dev)))
		return dst->dev->flags & IFF_LOOPBACK;
	/* A VRF's device stands in for loopback. */
	if (ringlb_route_is_ipv4(dst))
		return container_of(dst, struct rtable, dst)->rt_flags & RTCF_LOCAL;
	return container_of(dst, struct rt6_info, dst)->rt6i_flags & RTF_LOCAL;
}

static inline bool ringlb_route_has_gateway(const struct dst_entry *dst)
{
	if (ringlb_route_is_ipv4(dst))
		return container_of(dst, struct rtable, dst)->rt_uses_gateway;
	return container_of(dst, struct rt6_info, dst)->rt6i_flags & RTF_GATEWAY;
}

/* Would dst_output() do no more than hand a packet to the neighbour? */
static inline bool ringlb_route_is_simple(const struct dst_entry *dst)
{
	return !dst_xfrm(dst) && !dst->lwtstate && !(dst->dev->flags & IFF_LOOPBACK) &&
	       !netif_is_l3_master(dst->dev);
}

/* For ringlb_route_holds(). An IPv4 route has its own. */
static inline u32 ringlb_route_cookie(const struct dst_entry *dst)
{
	return ringlb_route_is_ipv4(dst) ? 0 :
					   rt6_get_cookie(container_of(dst, struct rt6_info, dst));
}

/* dst_check(), with no indirect call for IPv4. */
static __always_inline bool ringlb_route_holds(const struct net *net, struct dst_entry *dst,
					       u32 cookie, unsigned int words)
{
	if (!ringlb_is_ipv4(words))
		return dst_check(dst, cookie);
	return READ_ONCE(dst->obsolete) == DST_OBSOLETE_FORCE_CHK &&
	       container_of(dst, struct rtable, dst)->rt_genid == rt_genid_ipv4(net);
}

/* Has an IPv4 route learned its MTU? That can change while the route holds. */
static __always_inline bool ringlb_route_has_pmtu(const struct dst_entry *dst)
{
	return container_of(dst, struct rtable, dst)->rt_pmtu;
}

/* The device's MTU if that is surely an IPv4 route's too, as it mostly is; or else 0. */
static __always_inline unsigned int ringlb_route_plain_mtu(const struct dst_entry *dst)
{
	if (unlikely(ringlb_route_has_pmtu(dst) | dst_metric_raw(dst, RTAX_MTU) |
		     dst_metric_raw(dst, RTAX_LOCK)))
		return 0;
	return min(READ_ONCE(dst->dev->mtu), IP_MAX_MTU);
}

/* What it carries of packets that are @forwarded, or else of this host's own. */
static __always_inline unsigned int ringlb_route_mtu(const struct dst_entry *dst, bool forwarded,
						     unsigned int words)
{
	if (!ringlb_is_ipv4(words))
		return ip6_dst_mtu_maybe_forward(dst, forwarded);
	return ringlb_route_plain_mtu(dst) ?: ip_dst_mtu_maybe_forward(dst, forwarded);
}

/* For a packet to @daddr. The result points at that, or into the route. */
static __always_inline struct ringlb_next_hop ringlb_next_hop(const struct dst_entry *dst,
							      const __be32 *daddr,
							      unsigned int words)
{
	const struct rtable *rt = container_of(dst, struct rtable, dst);

	if (!ringlb_is_ipv4(words))
		daddr = rt6_nexthop(container_of(dst, struct rt6_info, dst),
				    ringlb_in6(daddr))->s6_addr32;
	else if (rt->rt_gw_family == AF_INET)
		daddr = &rt->rt_gw4;
	else if (rt->rt_gw_family == AF_INET6)
		return (struct ringlb_next_hop){ rt->rt_gw6.s6_addr32, RINGLB_IPV6_WORDS };
	return (struct ringlb_next_hop){ daddr, words };
}

/* Its entry, not held, or NULL. */
static __always_inline struct neighbour *ringlb_neighbour(struct net_device *dev,
							  struct ringlb_next_hop next)
{
	if (ringlb_is_ipv4(next.words))
		return __ipv4_neigh_lookup_noref(dev, (__force u32)*next.addr);
	return __ipv6_neigh_lookup_noref(dev, next.addr);
}

static inline bool ringlb_exceeds_mtu(const struct sk_buff *skb, unsigned int mtu)
{
	return skb->len > mtu &&
	       !(skb_is_gso(skb) && skb_gso_validate_network_len(skb, mtu));
}

/* For a packet that IP has not seen yet, or that gets a new outer header. */
static inline void ringlb_clear_cb(struct sk_buff *skb)
{
	memset(skb->cb, 0, max(sizeof(struct inet_skb_parm), sizeof(struct inet6_skb_parm)));
}

static inline void ringlb_local_out(struct net *net, struct sk_buff *skb, unsigned int words)
{
	if (ringlb_is_ipv4(words))
		ip_local_out(net, NULL, skb);
	else
		ip6_local_out(net, NULL, skb);
}

#endif /* _RINGLB_ROUTE_H */
