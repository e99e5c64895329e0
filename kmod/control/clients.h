/* SPDX-License-Identifier: GPL-2.0 */
/* Reporting the clients that have the most open flows. */
#ifndef _RINGLB_CLIENTS_H
#define _RINGLB_CLIENTS_H

#include "control/netlink.h"

int ringlb_nl_get_clients(struct sk_buff *skb, struct genl_info *info);

#endif /* _RINGLB_CLIENTS_H */
