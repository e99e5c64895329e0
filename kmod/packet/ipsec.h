/* SPDX-License-Identifier: GPL-2.0 */
/*
 * IPsec policy. The stack checks it on the packet that we hand back, but the
 * operator wrote it for the packet that arrived, so we check that one ourselves.
 */
#ifndef _RINGLB_IPSEC_H
#define _RINGLB_IPSEC_H

#include <net/xfrm.h>

#include "packet/route.h"

#ifdef CONFIG_XFRM
bool ringlb_ipsec_check(struct ringlb_packet *pkt, int dir);
void ringlb_ipsec_hand_over(struct ringlb_packet *pkt, int dir);
bool ringlb_ipsec_route_again(struct ringlb_packet *pkt);
bool ringlb_ipsec_lets_out(const struct ringlb_packet *pkt, const struct ringlb_tuple *t,
			   struct dst_entry *route, bool encrypted);

static __always_inline bool ringlb_ipsec_has_policy(const struct net *net, int dir)
{
	return READ_ONCE(net->xfrm.policy_count[dir]) ||
	       READ_ONCE(net->xfrm.policy_default[dir]) != XFRM_USERPOLICY_ACCEPT;
}

/* In any direction. Every packet asks, so it has one branch. */
static __always_inline bool ringlb_ipsec_any(const struct net *net)
{
	const struct netns_xfrm *x = &net->xfrm;

	/* A packet that races with a new policy may go by either. */
	return data_race(x->policy_count[XFRM_POLICY_IN] | x->policy_count[XFRM_POLICY_OUT] |
			 x->policy_count[XFRM_POLICY_FWD] |
			 ((x->policy_default[XFRM_POLICY_IN] | x->policy_default[XFRM_POLICY_OUT] |
			   x->policy_default[XFRM_POLICY_FWD]) & XFRM_USERPOLICY_BLOCK));
}
#else
static inline bool ringlb_ipsec_check(struct ringlb_packet *pkt, int dir) { return true; }
static inline void ringlb_ipsec_hand_over(struct ringlb_packet *pkt, int dir) { }
static inline bool ringlb_ipsec_route_again(struct ringlb_packet *pkt) { return true; }
static inline bool ringlb_ipsec_has_policy(const struct net *net, int dir) { return false; }
static inline bool ringlb_ipsec_any(const struct net *net) { return false; }

static inline bool ringlb_ipsec_lets_out(const struct ringlb_packet *pkt,
					 const struct ringlb_tuple *t,
					 struct dst_entry *route, bool encrypted)
{
	return true;
}
#endif

int ringlb_ipsec_direction(const struct ringlb_packet *pkt, const __be32 *daddr);
bool __ringlb_ipsec_admits(struct ringlb_packet *pkt);

/* May we act on this packet, as it arrived? */
static __always_inline bool ringlb_ipsec_admits(struct ringlb_packet *pkt)
{
	return likely(!ringlb_ipsec_any(pkt->state->net) && !secpath_exists(pkt->skb)) ||
	       __ringlb_ipsec_admits(pkt);
}

#endif /* _RINGLB_IPSEC_H */
