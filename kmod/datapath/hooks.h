/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_HOOKS_H
#define _RINGLB_HOOKS_H

#include "core/net.h"

/* hooks.c. Unregistering does not wait for hooks that are running. */
int ringlb_hooks_register(struct ringlb_net *rn);
void ringlb_hooks_unregister(struct ringlb_net *rn);

/* ingress.c */
void ringlb_ingress_set(struct ringlb_net *rn, bool on);
int ringlb_ingress_init(void);
void ringlb_ingress_exit(void);

#endif /* _RINGLB_HOOKS_H */
