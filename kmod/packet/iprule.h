/* SPDX-License-Identifier: GPL-2.0 */
/* Routing rules ('ip rule'), for packets that the stack does not route as they leave. */
#ifndef _RINGLB_IPRULE_H
#define _RINGLB_IPRULE_H

#include <net/ip6_fib.h>
#include <net/ip_fib.h>

#include "packet/route.h"

/* Where forwarding would send a packet. */
struct ringlb_way {
	struct dst_entry *dst;		/* to release; it may lack the gateway */
	__be32 saddr[RINGLB_IPV6_WORDS];	/* this host's address on that side */
	bool has_gateway;
};

bool __ringlb_iprule_selects(const struct net *net, unsigned int words);
bool ringlb_iprule_prefers(const struct ringlb_packet *pkt, const struct ringlb_tuple *sent);
int ringlb_iprule_forward(const struct ringlb_packet *pkt, const __be32 *daddr, __be16 dport,
			  struct ringlb_way *way);

/* Has a rule ever been added in this namespace? A VRF adds one. */
static __always_inline bool ringlb_iprule_any(const struct net *net, unsigned int words)
{
	return ringlb_is_ipv4(words) ? fib4_has_custom_rules(net) : fib6_has_custom_rules(net);
}

/* Is there one now that treats some packets otherwise than the rest? Under RCU. */
static __always_inline bool ringlb_iprule_selects(const struct net *net, unsigned int words)
{
	return unlikely(ringlb_iprule_any(net, words)) && __ringlb_iprule_selects(net, words);
}

#endif /* _RINGLB_IPRULE_H */
