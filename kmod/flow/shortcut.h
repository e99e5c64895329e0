/* SPDX-License-Identifier: GPL-2.0 */
/* What a flow remembers of the host's routes. It has 24 bytes for this. */
#ifndef _RINGLB_SHORTCUT_H
#define _RINGLB_SHORTCUT_H

#include "core/net.h"

/* What the fast path has learned of a NAT flow, by direction. Written under the shard's lock. */
struct ringlb_shortcuts {
	struct dst_entry __rcu *dst[2];
	u32 cookie[2];		/* mixed with the device that packets must come in by */
};

#endif /* _RINGLB_SHORTCUT_H */
