/* SPDX-License-Identifier: GPL-2.0 */
/* Routes and neighbours of either family. */
#ifndef _RINGLB_ROUTE_H
#define _RINGLB_ROUTE_H

#include <net/dst_cache.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "core/compat.h"
#include "packet/packet.h"

/* What a route is to carry, for policy routing and IPsec. */
struct ringlb_traffic {
	u32 mark;
	__be16 port;
	u8 protocol;	/* with none, IPv4 consults no IPsec policy */
	u8 flags;	/* FLOWI_FLAG_* */
};

struct dst_entry *ringlb_route(struct net *net, const __be32 *addr, unsigned int words,
			       u32 mark, __be32 *saddr);
struct dst_entry *ringlb_route_cached(struct dst_cache *cache, struct net *net,
				      const struct ringlb_addr *addr,
				      struct ringlb_traffic traffic, __be32 *saddr);
bool ringlb_route_again(struct ringlb_packet *pkt);

static inline bool ringlb_route_is_ipv4(const struct dst_entry *dst)
{
	return dst->ops->family == AF_INET;
}

static inline bool ringlb_route_is_local(const struct dst_entry *dst)
{
	return dst->dev->flags & IFF_LOOPBACK;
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
	return !dst_xfrm(dst) && !dst->lwtstate && !ringlb_route_is_local(dst) &&
	       !netif_is_l3_master(dst->dev);
}

static inline u32 ringlb_route_cookie(const struct dst_entry *dst)
{
	if (ringlb_route_is_ipv4(dst))
		return 0;
	return rt6_get_cookie(container_of(dst, struct rt6_info, dst));
}

static inline bool ringlb_exceeds_mtu(const struct sk_buff *skb, unsigned int mtu)
{
	return skb->len > mtu &&
	       !(skb_is_gso(skb) && skb_gso_validate_network_len(skb, mtu));
}

/* Neither IP layer has been there to set it up, or it is another header's. */
static inline void ringlb_clear_cb(struct sk_buff *skb)
{
	memset(skb->cb, 0, max(sizeof(struct inet_skb_parm), sizeof(struct inet6_skb_parm)));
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
