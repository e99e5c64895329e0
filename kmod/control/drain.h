/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_DRAIN_H
#define _RINGLB_DRAIN_H

#include <linux/workqueue.h>

void ringlb_drain_work(struct work_struct *work);

#endif /* _RINGLB_DRAIN_H */
