// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <net/dst.h>

#include "service/routes.h"

/* Does nothing if the backend has its cache already. */
int ringlb_routes_alloc(struct ringlb_backend *backend)
{
	struct ringlb_net *rn = backend->host->rn;

	if (backend->route.cache)
		return 0;
	if (dst_cache_init(&backend->route, GFP_KERNEL))
		return -ENOMEM;
	spin_lock_bh(&rn->hosts_lock);
	list_add(&backend->routed_node, &rn->routed);
	spin_unlock_bh(&rn->hosts_lock);
	return 0;
}

void ringlb_routes_free(struct ringlb_backend *backend)
{
	struct ringlb_net *rn = backend->host->rn;

	if (!backend->route.cache)
		return;
	spin_lock_bh(&rn->hosts_lock);
	list_del(&backend->routed_node);
	spin_unlock_bh(&rn->hosts_lock);
	dst_cache_destroy(&backend->route);
}

static long prune_this_cpu(void *arg)
{
	struct ringlb_backend *backend;
	struct ringlb_net *rn = arg;

	spin_lock_bh(&rn->hosts_lock);
	list_for_each_entry(backend, &rn->routed, routed_node)
		dst_release(dst_cache_get(&backend->route));
	spin_unlock_bh(&rn->hosts_lock);
	return 0;
}

void ringlb_routes_work(struct work_struct *work)
{
	struct ringlb_net *rn = container_of(work, struct ringlb_net, routes_work);
	int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		work_on_cpu(cpu, prune_this_cpu, rn);
	cpus_read_unlock();
}
