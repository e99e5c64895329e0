// SPDX-License-Identifier: GPL-2.0
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/addrconf.h>

#include "packet/route.h"

static struct dst_entry *route4(struct net *net, __be32 addr, struct ringlb_traffic traffic,
				__be32 *saddr)
{
	struct flowi4 fl = {
		.daddr = addr,
		.flowi4_mark = traffic.mark,
		.flowi4_flags = traffic.flags,
		.flowi4_proto = traffic.protocol,
		.fl4_dport = traffic.port,
	};
	struct rtable *rt = ip_route_output_key(net, &fl);

	if (IS_ERR(rt))
		return NULL;
	if (saddr)
		*saddr = fl.saddr;
	return &rt->dst;
}

static struct dst_entry *route6(struct net *net, const struct in6_addr *addr,
				struct ringlb_traffic traffic, struct in6_addr *saddr)
{
	struct flowi6 fl = {
		.daddr = *addr,
		.flowi6_mark = traffic.mark,
		.flowi6_flags = traffic.flags,
		.flowi6_proto = traffic.protocol,
		.fl6_dport = traffic.port,
	};
	struct dst_entry *dst = ip6_dst_lookup_flow(net, NULL, &fl, NULL);

	if (IS_ERR(dst))
		return NULL;
	if (saddr)
		*saddr = fl.saddr;
	return dst;
}

static struct dst_entry *route(struct net *net, const __be32 *addr, unsigned int words,
			       struct ringlb_traffic traffic, __be32 *saddr)
{
	if (ringlb_is_ipv4(words))
		return route4(net, addr[0], traffic, saddr);
	return route6(net, ringlb_in6(addr), traffic, (struct in6_addr *)saddr);
}

/* This host's route to @addr, to release, or NULL. @saddr, if given, gets its source. */
struct dst_entry *ringlb_route(struct net *net, const __be32 *addr, unsigned int words,
			       u32 mark, __be32 *saddr)
{
	return route(net, addr, words, (struct ringlb_traffic){ .mark = mark }, saddr);
}

/* The same through a per-CPU cache, so BH must be off. @saddr is required. */
struct dst_entry *ringlb_route_cached(struct dst_cache *cache, struct net *net,
				      const struct ringlb_addr *addr,
				      struct ringlb_traffic traffic, __be32 *saddr)
{
	bool ipv4 = ringlb_is_ipv4(addr->words);
	struct dst_entry *dst;

	if (ipv4) {
		struct rtable *rt = dst_cache_get_ip4(cache, saddr);

		dst = rt ? &rt->dst : NULL;
	} else {
		dst = dst_cache_get_ip6(cache, (struct in6_addr *)saddr);
	}
	if (likely(dst))
		return dst;

	dst = route(net, addr->word, addr->words, traffic, saddr);
	if (dst && ipv4)
		dst_cache_set_ip4(cache, dst, saddr[0]);
	else if (dst)
		dst_cache_set_ip6(cache, dst, ringlb_in6(saddr));
	return dst;
}

/* For a packet from this host whose destination or mark has changed. */
bool ringlb_route_again(struct ringlb_packet *pkt)
{
	const struct nf_hook_state *state = pkt->state;

	if (ringlb_is_ipv4(pkt->tuple.words))
		return !ip_route_me_harder(state->net, state->sk, pkt->skb, RTN_UNSPEC);
	return !ip6_route_me_harder(state->net, state->sk, pkt->skb);
}
