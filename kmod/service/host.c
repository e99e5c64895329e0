// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/sort.h>

#include "service/host.h"

int ringlb_hosts_init(struct ringlb_net *rn)
{
	rn->hosts = kvcalloc(BIT(RINGLB_HOST_BITS), sizeof(*rn->hosts), GFP_KERNEL);
	return rn->hosts ? 0 : -ENOMEM;
}

void ringlb_hosts_free(struct ringlb_net *rn)
{
	kvfree(rn->hosts);
}

/* A new host has no role, so packets take no notice of it yet. */
struct ringlb_host *ringlb_host_get(struct ringlb_net *rn,
				    const struct ringlb_addr *addr)
{
	struct ringlb_host *host;

	/* This keeps other callers out between the search and the insertion. */
	lockdep_assert_held(&rn->lock);

	spin_lock_bh(&rn->hosts_lock);
	host = ringlb_host_find(rn, addr->word, addr->words);
	if (host)
		host->users++;
	spin_unlock_bh(&rn->hosts_lock);
	if (host)
		return host;

	host = kzalloc(sizeof(*host), GFP_KERNEL);
	if (!host)
		return NULL;
	host->addr = *addr;
	host->rn = rn;
	host->users = 1;
	INIT_LIST_HEAD(&host->touched);

	spin_lock_bh(&rn->hosts_lock);
	hlist_add_head_rcu(&host->node,
			   ringlb_host_bucket(rn, addr->word, addr->words));
	spin_unlock_bh(&rn->hosts_lock);
	return host;
}

/* Also called from RCU callbacks, when a backend's last flow is freed. */
void ringlb_host_put(struct ringlb_host *host)
{
	struct ringlb_net *rn = host->rn;

	spin_lock_bh(&rn->hosts_lock);
	if (!--host->users) {
		hlist_del_rcu(&host->node);
		kfree_rcu(host, rcu);
	}
	spin_unlock_bh(&rn->hosts_lock);
}

struct ringlb_ports *ringlb_ports_alloc(u32 room)
{
	struct ringlb_ports *ports;

	return kvzalloc(struct_size(ports, listener, room), GFP_KERNEL);
}

static int listener_cmp(const void *left, const void *right)
{
	const struct ringlb_listener *a = left, *b = right;

	return (int)a->span.first - (int)b->span.first;
}

/* Returns false if two of the services overlap. */
bool ringlb_ports_sort(struct ringlb_ports *ports)
{
	u32 i;

	sort(ports->listener, ports->count, sizeof(ports->listener[0]),
	     listener_cmp, NULL);
	for (i = 1; i < ports->count; i++)
		if (ringlb_spans_meet(ports->listener[i - 1].span,
				      ports->listener[i].span))
			return false;
	return true;
}

/* A service that listens on any port of @span. @ports may be NULL. */
struct ringlb_service *ringlb_ports_find(const struct ringlb_ports *ports,
					 struct ringlb_span span)
{
	u32 low = 0, high = ports ? ports->count : 0;

	while (low < high) {
		u32 middle = (low + high) / 2;
		const struct ringlb_listener *listener = &ports->listener[middle];

		if (span.last < listener->span.first)
			high = middle;
		else if (span.first > listener->span.last)
			low = middle + 1;
		else
			return listener->service;
	}
	return NULL;
}

void ringlb_ports_replace(struct ringlb_host *host, struct ringlb_ports *ports)
{
	struct ringlb_ports *old = ringlb_host_ports(host);

	rcu_assign_pointer(host->ports, ports);
	if (old)
		kvfree_rcu(old, rcu);
}
