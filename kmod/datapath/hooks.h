/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_HOOKS_H
#define _RINGLB_HOOKS_H

#include "core/net.h"

/* Unregistering does not wait for hooks that are running. */
int ringlb_hooks_register(struct ringlb_net *rn, bool marks);
void ringlb_mark_hooks_unregister(struct ringlb_net *rn);
void ringlb_hooks_unregister(struct ringlb_net *rn);

#endif /* _RINGLB_HOOKS_H */
