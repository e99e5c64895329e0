/* SPDX-License-Identifier: GPL-2.0 */
/* The route that a backend of a direct mode keeps on each CPU. */
#ifndef _RINGLB_ROUTES_H
#define _RINGLB_ROUTES_H

#include "service/backend.h"

int ringlb_routes_alloc(struct ringlb_backend *backend);
void ringlb_routes_free(struct ringlb_backend *backend);
void ringlb_routes_work(struct work_struct *work);

/*
 * Call this when a device goes. On some kernels a held IPv6 route keeps its device
 * from being freed, and a cache lets go of a stale route only when it is asked.
 */
static inline void ringlb_routes_prune(struct ringlb_net *rn)
{
	if (!list_empty(&rn->routed))
		queue_work(system_dfl_wq, &rn->routes_work);
}

#endif /* _RINGLB_ROUTES_H */
