/* SPDX-License-Identifier: GPL-2.0 */
/* What a flow remembers of the host's routes. It has 24 bytes for this. */
#ifndef _RINGLB_SHORTCUT_H
#define _RINGLB_SHORTCUT_H

#include "core/net.h"

/*
 * The way of a NAT flow's packets, by direction. A cookie sums up what the way
 * depends on: the state of the host's routes, the input device and the DSCP.
 *
 * The ordinary path writes a route and its cookie, under the shard's lock. Requests
 * mostly take their backend's shared route instead. Then their cookie is inverted,
 * so that it never fits @dst, and needs no lock.
 */
struct ringlb_shortcuts {
	struct dst_entry __rcu *dst[2];
	u32 cookie[2];
};

#endif /* _RINGLB_SHORTCUT_H */
