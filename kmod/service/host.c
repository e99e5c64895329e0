// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/sort.h>

#include "service/host.h"
#include "service/memory.h"

int ringlb_hosts_init(struct ringlb_net *rn)
{
	rn->hosts = kvcalloc(BIT(RINGLB_HOST_BITS), sizeof(*rn->hosts), GFP_KERNEL);
	rn->scopes = kcalloc(2, sizeof(*rn->scopes), GFP_KERNEL);
	if (rn->hosts && rn->scopes)
		return 0;
	ringlb_hosts_free(rn);
	return -ENOMEM;
}

void ringlb_hosts_free(struct ringlb_net *rn)
{
	kvfree(rn->hosts);
	kfree(rn->scopes);
}

static void count_scope(const struct ringlb_host *host, int change)
{
	unsigned int scope = ringlb_host_scope(host);
	struct ringlb_net *rn = host->rn;
	struct ringlb_scopes *own = &rn->scopes[ringlb_is_ipv4((u8)host->shape)];

	if (!scope)
		return;
	own->hosts[scope] += change;
	assign_bit(scope, own->used, own->hosts[scope]);
	WRITE_ONCE(rn->wide_hosts,
		   !bitmap_empty(rn->scopes[0].used, RINGLB_SCOPE_MARK + 1) ||
		   !bitmap_empty(rn->scopes[1].used, RINGLB_SCOPE_MARK + 1));
}

/* A new host has no role, so packets take no notice of it yet. */
static struct ringlb_host *host_get(struct ringlb_net *rn, const struct ringlb_addr *addr,
				    unsigned int scope)
{
	struct ringlb_host *host;

	/* This keeps other callers out between the search and the insertion. */
	lockdep_assert_held(&rn->lock);

	spin_lock_bh(&rn->hosts_lock);
	host = __ringlb_host_find(rn, addr->word, addr->words, scope);
	if (host)
		host->users++;
	spin_unlock_bh(&rn->hosts_lock);
	if (host)
		return host;

	host = kzalloc(sizeof(*host), RINGLB_GFP);
	if (!host)
		return NULL;
	memcpy(host->word, addr->word, sizeof(host->word));
	host->shape = addr->words | scope << RINGLB_SCOPE_SHIFT;
	host->rn = rn;
	host->users = 1;
	INIT_LIST_HEAD(&host->touched);
	INIT_LIST_HEAD(&host->exclusive_touched);

	spin_lock_bh(&rn->hosts_lock);
	hlist_add_head_rcu(&host->node,
			   ringlb_host_bucket(rn, addr->word, addr->words));
	count_scope(host, 1);
	spin_unlock_bh(&rn->hosts_lock);
	return host;
}

struct ringlb_host *ringlb_host_get(struct ringlb_net *rn, const struct ringlb_addr *addr)
{
	return host_get(rn, addr, 0);
}

struct ringlb_host *ringlb_host_get_site(struct ringlb_net *rn, const struct ringlb_match *match)
{
	struct ringlb_addr mark = { { htonl(match->fwmark) }, match->addr.words };

	return match->fwmark ? host_get(rn, &mark, RINGLB_SCOPE_MARK) :
			       host_get(rn, &match->addr, match->host_bits);
}

void ringlb_host_hold(struct ringlb_host *host)
{
	spin_lock_bh(&host->rn->hosts_lock);
	host->users++;
	spin_unlock_bh(&host->rn->hosts_lock);
}

/* Also called from RCU callbacks, when a backend's last flow is freed. */
void ringlb_host_put(struct ringlb_host *host)
{
	struct ringlb_net *rn = host->rn;

	spin_lock_bh(&rn->hosts_lock);
	if (!--host->users) {
		hlist_del_rcu(&host->node);
		count_scope(host, -1);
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
