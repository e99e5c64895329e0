/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_SWEEP_H
#define _RINGLB_SWEEP_H

#include <linux/workqueue.h>

#include "flow/flow.h"

void ringlb_reset_both_ends(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_sweep_work(struct work_struct *work);

#endif /* _RINGLB_SWEEP_H */
