/* SPDX-License-Identifier: GPL-2.0 */
/* Source validation, for packets that never reach the stack's own. */
#ifndef _RINGLB_SOURCE_H
#define _RINGLB_SOURCE_H

#include <linux/inetdevice.h>

#include "packet/route.h"

bool ringlb_source_is_valid(const struct ringlb_packet *pkt);
bool ringlb_source_is_valid6(const struct ipv6hdr *ip6);
bool ringlb_source_is_sound4(const struct ringlb_net *rn, struct in_device *in_dev,
			     const struct iphdr *ip);
void ringlb_source_note_address(struct ringlb_net *rn, const struct in_ifaddr *ifa);

/* The same for an IP header, on a host with no routing rules. In doubt it says no. */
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
	return (u32)rt_genid_ipv4(net) * 4 + (in_dev ? IN_DEV_RPFILTER(in_dev) : 0);
}

#endif /* _RINGLB_SOURCE_H */
