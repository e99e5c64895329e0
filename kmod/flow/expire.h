/* SPDX-License-Identifier: GPL-2.0 */
/* How flows leave the table by age, or all at once. */
#ifndef _RINGLB_EXPIRE_H
#define _RINGLB_EXPIRE_H

#include "flow/state.h"
#include "flow/table.h"

u32 ringlb_flow_timeout(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup);
bool ringlb_flow_age(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flows_sweep(struct ringlb_net *rn, ringlb_visit_fn *visit);
void ringlb_expire_start(struct ringlb_net *rn);
void ringlb_expire_now(struct ringlb_net *rn);
void ringlb_flows_flush(struct ringlb_net *rn);

#endif /* _RINGLB_EXPIRE_H */
