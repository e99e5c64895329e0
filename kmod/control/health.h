/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_HEALTH_H
#define _RINGLB_HEALTH_H

#include "control/netlink.h"

int ringlb_nl_set_health(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_pin(struct sk_buff *skb, struct genl_info *info);
void ringlb_health_stage(struct ringlb_lineup *lineup);
void ringlb_health_drop_reasons(const struct ringlb_lineup *lineup);
void ringlb_health_lapse_work(struct work_struct *work);

#endif /* _RINGLB_HEALTH_H */
