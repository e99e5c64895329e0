// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/sort.h>

#include "service/host.h"
#include "service/memory.h"
#include "shared/rules.h"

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

	host = kzalloc(sizeof(*host), RINGLB_GFP);
	if (!host)
		return NULL;
	host->addr = *addr;
	host->rn = rn;
	host->users = 1;
	INIT_LIST_HEAD(&host->touched);
	INIT_LIST_HEAD(&host->exclusive_touched);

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

	return kvzalloc(struct_size(ports, listener, room), RINGLB_GFP);
}

static int listener_cmp(const void *left, const void *right)
{
	const struct ringlb_listener *a = left, *b = right;

	return (int)a->span.first - (int)b->span.first;
}

void ringlb_ports_sort(struct ringlb_ports *ports)
{
	sort(ports->listener, ports->count, sizeof(ports->listener[0]), listener_cmp, NULL);
}

/* Whether two of these sorted services share a port. */
bool ringlb_ports_overlap(const struct ringlb_ports *ports)
{
	struct ringlb_sweep sweep = {};
	u32 i;

	for (i = 0; i < ports->count; i++) {
		struct ringlb_use use = { ports->listener[i].span, true, &ports->listener[i] };

		if (ringlb_sweep_next(&sweep, &use))
			return true;
	}
	return false;
}

static __always_inline const struct ringlb_listener *search(const struct ringlb_ports *ports,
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
			return listener;
	}
	return NULL;
}

/* A service that listens on any port of @span. @ports may be NULL. */
struct ringlb_service *ringlb_ports_find(const struct ringlb_ports *ports,
					 struct ringlb_span span)
{
	const struct ringlb_listener *listener = search(ports, span);

	return listener ? listener->service : NULL;
}

/* The same, in a host's exclusive ports. */
struct ringlb_backend *ringlb_ports_find_backend(const struct ringlb_ports *ports,
						 struct ringlb_span span)
{
	const struct ringlb_listener *listener = search(ports, span);

	return listener ? listener->backend : NULL;
}

static void replace_ports(struct ringlb_host *host, struct ringlb_ports __rcu **slot,
			  struct ringlb_ports *ports)
{
	struct ringlb_ports *old;

	old = rcu_replace_pointer(*slot, ports, lockdep_is_held(&host->rn->lock));
	if (old)
		kvfree_rcu(old, rcu);
}

/* Moves *@next into one of @host's slots. An empty table is left for the caller to free. */
void ringlb_ports_publish(struct ringlb_host *host, struct ringlb_ports __rcu **slot,
			  struct ringlb_ports **next)
{
	replace_ports(host, slot, (*next)->count ? xchg(next, NULL) : NULL);
}

/* For when every service goes. */
void ringlb_host_clear(struct ringlb_host *host)
{
	replace_ports(host, &host->ports, NULL);
	replace_ports(host, &host->exclusive, NULL);
}
