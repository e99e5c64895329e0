/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A backend's trunk: the route that its flows share in the frame core. The first packet
 * that needs one makes it. It is never changed, only replaced, and packets use it
 * under RCU with no reference, so that they write nothing that CPUs share.
 */
#ifndef _RINGLB_TRUNK_H
#define _RINGLB_TRUNK_H

#include "packet/tunnel.h"
#include "service/backend.h"

struct ringlb_trunk {
	struct ringlb_hop hop;
	struct ringlb_next_hop next;
	u32 cookie;		/* of the route */
	u32 generation;		/* of the lineup, whose mode and mark it has */
	u32 room;		/* a packet of up to this fits, unless the path has learned less */
	u16 overhead;		/* of the tunnel, if there is one */
	bool is_usable;		/* it leaves this host, and is the same for every flow */
	struct rcu_head rcu;
};

const struct ringlb_trunk *ringlb_trunk_renew(struct ringlb_backend *backend,
					      const struct ringlb_lineup *lineup);
void ringlb_trunk_free(struct ringlb_backend *backend);

/* NULL if it has none that the frame core can use. @words is the backend's family. */
static __always_inline const struct ringlb_trunk *
ringlb_trunk_of(const struct net *net, struct ringlb_backend *backend,
		const struct ringlb_lineup *lineup, unsigned int words)
{
	const struct ringlb_trunk *trunk = rcu_dereference(backend->trunk);

	if (unlikely(!trunk || trunk->generation != lineup->generation ||
		     !ringlb_route_holds(net, trunk->hop.dst, trunk->cookie, words)))
		return ringlb_trunk_renew(backend, lineup);
	return likely(trunk->is_usable) ? trunk : NULL;
}

/* Does a packet of @size fit it, with the tunnel's headers? */
static __always_inline bool ringlb_trunk_fits(const struct ringlb_trunk *trunk, u32 size)
{
	const struct ringlb_hop *hop = &trunk->hop;

	if (likely(size <= trunk->room && !ringlb_route_has_pmtu(hop->dst)))
		return true;
	return size + trunk->overhead <=
	       ringlb_route_mtu(hop->dst, !ringlb_mode_is_direct(hop->mode), hop->addr->words);
}

#endif /* _RINGLB_TRUNK_H */
