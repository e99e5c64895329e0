/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A route that the stack has given one packet of a NAT flow, kept for the frame core.
 * Replies go this way, and so do requests that cannot take their backend's trunk.
 */
#ifndef _RINGLB_DATAPATH_SHORTCUT_H
#define _RINGLB_DATAPATH_SHORTCUT_H

#include "datapath/path.h"
#include "packet/source.h"

void ringlb_shortcut_learn(struct ringlb_packet *pkt, struct ringlb_flow *flow,
			   const struct ringlb_lineup *lineup, enum ringlb_dir dir);
bool ringlb_shortcut_is_taken(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup);

/* The packet's part of a cookie. @ip is its header. */
static __always_inline u32 ringlb_shortcut_salt(const struct net_device *in, const void *ip,
						unsigned int words)
{
	return __hash_32((u32)in->ifindex * 256 + ringlb_dscp(ip, words));
}

static __always_inline u32 ringlb_shortcut_trunk_cookie(const struct net *net,
							struct net_device *in, const void *ip,
							unsigned int words)
{
	return ~(ringlb_source_epoch(net, in, words) ^ ringlb_shortcut_salt(in, ip, words));
}

/* The route that was learned, if it still holds for this packet. */
static __always_inline struct dst_entry *
ringlb_shortcut_recall(const struct net *net, const struct ringlb_flow *flow, enum ringlb_dir dir,
		       struct net_device *in, const void *ip, unsigned int words)
{
	u32 cookie = READ_ONCE(flow->shortcuts.cookie[dir]) ^ ringlb_shortcut_salt(in, ip, words);
	struct dst_entry *dst = rcu_dereference(flow->shortcuts.dst[dir]);

	if (!dst || (ringlb_is_ipv4(words) && cookie != ringlb_source_epoch(net, in, words)))
		return NULL;
	return ringlb_route_holds(net, dst, cookie, words) ? dst : NULL;
}

#endif /* _RINGLB_DATAPATH_SHORTCUT_H */
