/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hosts that are each balancer and backend of a direct service. What one sends to another
 * still bears the VIP, and must not be balanced again: if the two disagree, it would bounce.
 */
#ifndef _RINGLB_COLOCATED_H
#define _RINGLB_COLOCATED_H

#include <linux/if_arp.h>

#include "datapath/path.h"
#include "shared/mode.h"

bool __ringlb_may_be_colocated(const struct ringlb_lineup *lineup, const struct net_device *in);
bool ringlb_is_balanced_already(const struct ringlb_packet *pkt,
				const struct ringlb_lineup *lineup);
void ringlb_note_doubtful_sender(const struct ringlb_packet *pkt, struct ringlb_flow *flow,
				 const struct ringlb_lineup *lineup);
bool ringlb_flow_was_balanced_already(const struct ringlb_packet *pkt, struct ringlb_flow *flow,
				      const struct ringlb_lineup *lineup);

/* A tunnel that has one far end is a link, by which clients may come. */
static inline bool ringlb_unwraps_for_anyone(const struct net_device *dev)
{
	return (dev->type == ARPHRD_TUNNEL || dev->type == ARPHRD_TUNNEL6 ||
		dev->type == ARPHRD_SIT) && !(dev->flags & IFF_POINTOPOINT);
}

/* For a direct service: has it a backend on this host, which another balancer reaches by @in? */
static inline bool ringlb_may_be_colocated(const struct ringlb_lineup *lineup,
					   const struct net_device *in)
{
	return (!ringlb_mode_is_tunnel(lineup->opts.mode) || ringlb_unwraps_for_anyone(in)) &&
	       __ringlb_may_be_colocated(lineup, in);
}

#endif /* _RINGLB_COLOCATED_H */
