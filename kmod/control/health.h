/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_HEALTH_H
#define _RINGLB_HEALTH_H

#include "control/netlink.h"

int ringlb_nl_set_health(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_pin(struct sk_buff *skb, struct genl_info *info);

#endif /* _RINGLB_HEALTH_H */
