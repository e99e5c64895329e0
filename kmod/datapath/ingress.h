/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_INGRESS_H
#define _RINGLB_INGRESS_H

#include "core/net.h"

void ringlb_ingress_set(struct ringlb_net *rn, bool on);
int ringlb_ingress_init(void);
void ringlb_ingress_exit(void);

#endif /* _RINGLB_INGRESS_H */
