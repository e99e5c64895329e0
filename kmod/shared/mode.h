/* SPDX-License-Identifier: GPL-2.0 */
/* What sets the modes apart. Other code asks these, and names no mode. */
#ifndef _RINGLB_MODE_H
#define _RINGLB_MODE_H

#include "shared/ring.h"

/* The packet keeps the VIP as its destination, and replies go round the balancer. */
static inline bool ringlb_mode_is_direct(enum ringlb_mode mode)
{
	return mode != RINGLB_MODE_NAT;
}

static inline bool ringlb_mode_is_tunnel(enum ringlb_mode mode)
{
	return mode == RINGLB_MODE_IPIP || mode == RINGLB_MODE_GUE;
}

/* Its tunnel runs over UDP, to the service's gue-port. */
static inline bool ringlb_mode_uses_udp(enum ringlb_mode mode)
{
	return mode == RINGLB_MODE_GUE;
}

#endif /* _RINGLB_MODE_H */
