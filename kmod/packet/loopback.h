/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A NAT backend on loopback. The stack routes nothing there from other hosts, unless
 * route_localnet opens all of it, so the packets of such a flow get their routes here.
 * In IPv4 the server cannot answer another host either, so it sees a client on loopback.
 */
#ifndef _RINGLB_LOOPBACK_H
#define _RINGLB_LOOPBACK_H

#include "packet/packet.h"

/* Not 127.0.0.1, which servers trust, and whose path MTU clients must not lower. */
#define RINGLB_LOOPBACK_CLIENT	htonl(0x7ffffffe)

bool ringlb_loopback_route_in(struct ringlb_packet *pkt);
bool ringlb_loopback_route_out(struct ringlb_packet *pkt);

static inline bool ringlb_is_loopback4(const __be32 *addr, unsigned int words)
{
	return ringlb_is_ipv4(words) && unlikely(ipv4_is_loopback(*addr));
}

static inline bool ringlb_is_loopback(const __be32 *addr, unsigned int words)
{
	return unlikely(ringlb_is_ipv4(words) ? ipv4_is_loopback(*addr) :
						ipv6_addr_loopback(ringlb_in6(addr)));
}

#endif /* _RINGLB_LOOPBACK_H */
