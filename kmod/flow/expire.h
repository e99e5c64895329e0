/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_EXPIRE_H
#define _RINGLB_EXPIRE_H

#include "flow/flow.h"

u32 ringlb_flow_timeout(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup);
bool ringlb_evict(struct ringlb_net *rn, u32 first_shard, bool spare_active);
void ringlb_expire_start(struct ringlb_net *rn);
void ringlb_expire_work(struct work_struct *work);
void ringlb_flows_flush(struct ringlb_net *rn);

#endif /* _RINGLB_EXPIRE_H */
