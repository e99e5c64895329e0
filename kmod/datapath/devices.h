/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_DEVICES_H
#define _RINGLB_DEVICES_H

#include "core/net.h"

void ringlb_ingress_set(struct ringlb_net *rn, bool on);
int ringlb_devices_init(void);
void ringlb_devices_exit(void);

#endif /* _RINGLB_DEVICES_H */
