/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How this host routes to a backend. The module routes a packet in the VRF that it
 * came in by. A service names no VRF, so the tools have to work out which that is.
 */
#ifndef RINGLB_ROUTING_H
#define RINGLB_ROUTING_H

#include "model/config.h"

/* All zero is the main routing table, outside any VRF. */
struct vrf {
	u32 device;
	u32 table;
};

/* All zero is a host that has no VRF. */
struct routing {
	struct vrf *vrfs;
	size_t count;
};

struct way {
	struct vrf vrf;
	bool routed;
	bool local;		/* to an address of this host, in that VRF */
	bool on_link;		/* to a neighbour, in a subnet of this host */
	u8 prefix;		/* the length of the route's */
	u32 device;		/* 0 if it has several next hops */
	u32 mtu;		/* 0 unless the route sets one */
	struct address gateway;	/* all 0 for none */
};

/* Lists the VRFs anew. It must have succeeded once before the others are called. */
int routing_read(struct routing *routing, struct error *err);
void routing_free(struct routing *routing);

struct way routing_lookup(struct vrf vrf, const struct address *to, u32 mark);
/* Whether routing accepts such a packet that comes in by @device: rules, rp_filter and all. */
bool routing_passes(const struct address *from, const struct address *to, u32 device, u32 mark);
/* Whether the kernel has asked for that neighbour's link address, and has no answer. */
bool routing_neighbour_is_silent(u32 device, const struct address *address);
/* Whether this host has the address, in any VRF or outside them. */
bool routing_owns(const struct routing *routing, const struct address *address);
/*
 * The way in the VRF that holds the VIP, or else in the one that has the most
 * specific route to the backend. The main table wins a tie.
 */
struct way routing_to_backend(const struct routing *routing, const struct service *service,
			      const struct backend *backend);

#endif
