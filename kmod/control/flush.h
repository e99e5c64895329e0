/* SPDX-License-Identifier: GPL-2.0 */
/* Ending flows at the operator's word. */
#ifndef _RINGLB_FLUSH_H
#define _RINGLB_FLUSH_H

#include "control/netlink.h"

int ringlb_nl_flush(struct sk_buff *skb, struct genl_info *info);

#endif /* _RINGLB_FLUSH_H */
