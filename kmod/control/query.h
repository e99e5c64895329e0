/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_QUERY_H
#define _RINGLB_QUERY_H

#include "control/netlink.h"

int ringlb_nl_get_info(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_get_share(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_lookup(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_dump_start(struct netlink_callback *cb);
int ringlb_nl_dump_services(struct sk_buff *skb, struct netlink_callback *cb);
int ringlb_nl_dump_changes(struct sk_buff *skb, struct netlink_callback *cb);
int ringlb_nl_dump_done(struct netlink_callback *cb);

#endif /* _RINGLB_QUERY_H */
