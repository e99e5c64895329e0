/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_TUNNEL_H
#define _RINGLB_TUNNEL_H

#include "packet/packet.h"

/* The way to one backend, for a packet that is not rewritten. */
struct ringlb_hop {
	struct dst_entry *dst;
	const struct ringlb_addr *addr;
	__be32 saddr[RINGLB_IPV6_WORDS];
	enum ringlb_mode mode;
	u16 gue_port;
	bool may_fragment;
};

static inline u8 ringlb_inner_protocol(const struct ringlb_packet *pkt)
{
	return ringlb_is_ipv4(pkt->tuple.words) ? IPPROTO_IPIP : IPPROTO_IPV6;
}

unsigned int ringlb_tunnel_overhead(const struct ringlb_hop *hop);
int ringlb_tunnel_wrap(struct ringlb_packet *pkt, const struct ringlb_hop *hop);

#endif /* _RINGLB_TUNNEL_H */
