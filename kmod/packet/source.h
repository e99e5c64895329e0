/* SPDX-License-Identifier: GPL-2.0 */
/* Source validation, for packets that never reach the stack's own. */
#ifndef _RINGLB_SOURCE_H
#define _RINGLB_SOURCE_H

#include <linux/inetdevice.h>

#include "packet/route.h"

bool ringlb_source_is_valid(const struct ringlb_packet *pkt);
bool ringlb_source_is_valid6(const struct ipv6hdr *ip6);
bool ringlb_source_has_sound_route(struct net *net, const struct in_device *in_dev,
				   const struct iphdr *ip, int rp_filter);
void ringlb_source_note_address(struct ringlb_net *rn, const struct in_ifaddr *ifa);

static inline bool ringlb_is_martian(__be32 saddr, struct in_device *in_dev)
{
	return ipv4_is_multicast(saddr) || ipv4_is_lbcast(saddr) || ipv4_is_zeronet(saddr) ||
	       (ipv4_is_loopback(saddr) && !IN_DEV_ROUTE_LOCALNET(in_dev));
}

/* IN_DEV_RPFILTER(), which would go through the device to find @net. */
static __always_inline int ringlb_rp_filter(const struct net *net, struct in_device *in_dev)
{
	return max(READ_ONCE(IPV4_DEVCONF_ALL(net, RP_FILTER)),
		   IN_DEV_CONF_GET(in_dev, RP_FILTER));
}

static inline unsigned int ringlb_first_octet(__be32 addr)
{
	return ntohl(addr) >> 24;
}

static __always_inline bool ringlb_source_is_sound4(const struct ringlb_net *rn,
						    struct in_device *in_dev,
						    const struct iphdr *ip)
{
	int rp_filter;

	if (!in_dev || ringlb_is_martian(ip->saddr, in_dev))
		return false;
	/* As in the kernel: without rp_filter, only the host's own addresses are in question. */
	rp_filter = ringlb_rp_filter(rn->net, in_dev);
	if (!rp_filter && !rn->net->ipv4.fib_has_custom_local_routes &&
	    !test_bit(ringlb_first_octet(ip->saddr), rn->near_octets))
		return true;
	return ringlb_source_has_sound_route(rn->net, in_dev, ip, rp_filter);
}

/* ringlb_source_is_valid() for an IP header, on a host with no rules. In doubt, no. */
static __always_inline bool ringlb_source_is_sound(const struct ringlb_net *rn,
						   struct net_device *in, const void *ip,
						   unsigned int words)
{
	return ringlb_is_ipv4(words) ? ringlb_source_is_sound4(rn, __in_dev_get_rcu(in), ip) :
				       ringlb_source_is_valid6(ip);
}

/* Changes whenever a verdict on a source that comes in by @in may have changed. */
static __always_inline u32 ringlb_source_epoch(const struct net *net, struct net_device *in,
					       unsigned int words)
{
	struct in_device *in_dev;

	if (!ringlb_is_ipv4(words))
		return rt_genid_ipv6(net);
	/* Unlike routes and rules, rp_filter does not change the generation. */
	in_dev = __in_dev_get_rcu(in);
	return (u32)rt_genid_ipv4(net) * 4 + (in_dev ? ringlb_rp_filter(net, in_dev) : 0);
}

#endif /* _RINGLB_SOURCE_H */
