/* SPDX-License-Identifier: GPL-2.0 */
/* Entering records of flows, and choosing which flows are shared. */
#ifndef _RINGLB_RECORDS_H
#define _RINGLB_RECORDS_H

#include "control/netlink.h"

int ringlb_nl_put_flows(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_set_sharing(struct sk_buff *skb, struct genl_info *info);

#endif /* _RINGLB_RECORDS_H */
