/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_CONTROL_MATCH_H
#define _RINGLB_CONTROL_MATCH_H

#include <net/genetlink.h>

#include "shared/match.h"

int ringlb_nl_get_match(struct ringlb_match *match, struct nlattr **tb,
			struct netlink_ext_ack *extack);
bool ringlb_nl_put_match(struct sk_buff *skb, const struct ringlb_match *match);

/* Can a client of this revision read and change such a service? The first may send 0. */
static inline bool ringlb_match_is_known(const struct ringlb_match *match, u8 revision)
{
	return ringlb_match_revision(match) <= (revision ?: 1);
}

#endif /* _RINGLB_CONTROL_MATCH_H */
