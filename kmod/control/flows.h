/* SPDX-License-Identifier: GPL-2.0 */
/* Reading flows: the table's, and the news. */
#ifndef _RINGLB_FLOWS_H
#define _RINGLB_FLOWS_H

#include "control/netlink.h"
#include "flow/flow.h"

int ringlb_nl_put_flow(struct sk_buff *skb, const struct ringlb_flow *flow, const char *name);
int ringlb_nl_flows_start(struct netlink_callback *cb);
int ringlb_nl_dump_flows(struct sk_buff *skb, struct netlink_callback *cb);
int ringlb_nl_dump_news(struct sk_buff *skb, struct netlink_callback *cb);

#endif /* _RINGLB_FLOWS_H */
