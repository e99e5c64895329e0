/* SPDX-License-Identifier: GPL-2.0 */
/* Routes and neighbours of either family. */
#ifndef _RINGLB_ROUTE_H
#define _RINGLB_ROUTE_H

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

void ringlb_flowi(struct flowi *fl, const struct ringlb_tuple *t, u32 mark);
struct dst_entry *ringlb_route_flow(struct net *net, struct flowi *fl, unsigned int words);
struct dst_entry *ringlb_route(struct net *net, const __be32 *addr, unsigned int words,
			       const struct ringlb_traffic *traffic, __be32 *saddr);
struct dst_entry *ringlb_route_to(const struct ringlb_packet *pkt, const __be32 *addr,
				  __be32 *saddr);
void ringlb_route_to_self(struct ringlb_packet *pkt);
void ringlb_route_remember(struct dst_cache *cache, struct dst_entry *dst, const __be32 *saddr);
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

/* Can ringlb_route_send() stand in for dst_output()? */
static inline bool ringlb_route_is_simple(const struct dst_entry *dst)
{
	return !dst_xfrm(dst) && !dst->lwtstate && !(dst->dev->flags & IFF_LOOPBACK) &&
	       !netif_is_l3_master(dst->dev);
}

static inline u32 ringlb_route_cookie6(const struct dst_entry *dst)
{
	return rt6_get_cookie(container_of(dst, struct rt6_info, dst));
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

/* Hands a finished packet to the route's neighbour, past every IP hook. */
static __always_inline void ringlb_route_send(struct sk_buff *skb, struct dst_entry *dst,
					      unsigned int words)
{
	struct net_device *dev = dst->dev;
	bool other_family = false;
	struct neighbour *neigh;

	if (unlikely(skb_headroom(skb) < LL_RESERVED_SPACE(dev) && dev->header_ops)) {
		skb = skb_expand_head(skb, LL_RESERVED_SPACE(dev));
		if (!skb)
			return;
	}
	skb->dev = dev;

	if (ringlb_is_ipv4(words))
		neigh = ip_neigh_for_gw(container_of(dst, struct rtable, dst), skb,
					&other_family);
	else
		neigh = ip_neigh_gw6(dev, rt6_nexthop(container_of(dst, struct rt6_info, dst),
						      &ipv6_hdr(skb)->daddr));
	if (IS_ERR(neigh))
		kfree_skb_reason(skb, SKB_DROP_REASON_NEIGH_CREATEFAIL);
	else
		neigh_output(neigh, skb, other_family);
}

#endif /* _RINGLB_ROUTE_H */
