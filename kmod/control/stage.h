/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_STAGE_H
#define _RINGLB_STAGE_H

#include "control/netlink.h"

int ringlb_nl_begin(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_stage(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_commit(struct sk_buff *skb, struct genl_info *info);
void ringlb_nl_discard(struct ringlb_control *control, u32 portid);
void ringlb_nl_discard_all(struct ringlb_control *control);

#endif /* _RINGLB_STAGE_H */
