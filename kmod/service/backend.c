// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "service/backend.h"

static int backend_cmp(const struct ringlb_addr *addr, u16 port,
		       const struct rb_node *node)
{
	const struct ringlb_backend *b = rb_entry(node, struct ringlb_backend, node);

	return ringlb_addr_cmp(addr, &b->addr) ?: port - b->port;
}

static bool backend_less(struct rb_node *node, const struct rb_node *other)
{
	const struct ringlb_backend *b = rb_entry(node, struct ringlb_backend, node);

	return backend_cmp(&b->addr, b->port, other) < 0;
}

struct ringlb_backend *ringlb_backend_find(const struct ringlb_service *service,
					   const struct ringlb_addr *addr, u16 port)
{
	struct rb_node *node = service->backends.rb_node;
	int order;

	while (node && (order = backend_cmp(addr, port, node)))
		node = order < 0 ? node->rb_left : node->rb_right;
	return rb_entry_safe(node, struct ringlb_backend, node);
}

/* The backend of an exclusive service that sent a packet with this tuple, and its lineup. */
const struct ringlb_lineup *ringlb_backend_exclusive(const struct ringlb_net *rn,
						     const struct ringlb_tuple *t,
						     struct ringlb_backend **found)
{
	u16 port = ntohs(t->port[RINGLB_SRC]);
	const struct ringlb_host *host;
	struct ringlb_backend *backend;

	host = ringlb_host_find(rn, t->addr, t->words);
	if (!host || !(READ_ONCE(host->roles) & RINGLB_ROLE_EXCLUSIVE))
		return NULL;

	hlist_for_each_entry_rcu(backend, &host->backends, host_node) {
		const struct ringlb_lineup *lineup = ringlb_backend_lineup(backend);

		if (lineup && lineup->opts.exclusive &&
		    ringlb_spans_meet(ringlb_backend_span(backend, &lineup->opts),
				      ringlb_span(t->protocol, port, port))) {
			*found = backend;
			return lineup;
		}
	}
	return NULL;
}

static struct ringlb_backend *backend_create(struct ringlb_service *service,
					     const struct ringlb_member *member)
{
	struct ringlb_backend *backend;

	backend = kzalloc(sizeof(*backend), GFP_KERNEL);
	if (!backend)
		return NULL;
	backend->stats = ringlb_stats_alloc(__RINGLB_STAT_COUNT);
	if (!backend->stats)
		goto free;
	backend->host = ringlb_host_get(service->vip->rn, &member->addr);
	if (!backend->host)
		goto free;

	backend->addr = member->addr;
	backend->port = member->port;
	backend->service = service;
	refcount_inc(&service->refs);
	refcount_set(&backend->refs, 1);
	INIT_LIST_HEAD(&backend->drain_node);
	rb_add(&backend->node, &service->backends, backend_less);
	hlist_add_head_rcu(&backend->host_node, &backend->host->backends);
	return backend;

free:
	free_percpu(backend->stats);
	kfree(backend);
	return NULL;
}

void ringlb_backend_put(struct ringlb_backend *backend)
{
	if (!refcount_dec_and_test(&backend->refs))
		return;
	dst_cache_destroy(&backend->route);
	free_percpu(backend->stats);
	ringlb_host_put(backend->host);
	ringlb_service_put(backend->service);
	kfree(backend);
}

static void inherit(const struct ringlb_lineup *lineup,
		    struct ringlb_member *member, const struct ringlb_member *old)
{
	if (!member->state_given)
		member->draining = old->draining;
	if (!member->deadline_given && member->draining)
		member->deadline = old->deadline;
	member->down = old->down && lineup->opts.check_len;
}

/*
 * Gives a staged member its backend: the running one, or a new one that packets
 * ignore. Fails with -EEXIST if another member has the same address and port.
 */
int ringlb_backend_stage(struct ringlb_lineup *lineup, struct ringlb_member *member)
{
	struct ringlb_backend *backend;

	backend = ringlb_backend_find(lineup->service, &member->addr, member->port);
	if (backend && backend->staged)
		return -EEXIST;
	if (backend) {
		ringlb_backend_get(backend);
		inherit(lineup, member, backend->member);
	} else {
		backend = backend_create(lineup->service, member);
		if (!backend)
			return -ENOMEM;
	}
	backend->staged = true;
	member->backend = backend;

	if (lineup->opts.mode != RINGLB_MODE_NAT && !backend->route.cache)
		return dst_cache_init(&backend->route, GFP_KERNEL);
	return 0;
}

void ringlb_backend_unstage(struct ringlb_backend *backend)
{
	backend->staged = false;
	if (!backend->member)
		ringlb_backend_delete(backend);
}

/* Its flows keep it allocated until they have been cut and have expired. */
void ringlb_backend_delete(struct ringlb_backend *backend)
{
	WRITE_ONCE(backend->phase, RINGLB_PHASE_ABSENT);
	backend->member = NULL;
	list_del_init(&backend->drain_node);
	hlist_del_rcu(&backend->host_node);
	rb_erase(&backend->node, &backend->service->backends);
}

static u32 backend_roles(const struct ringlb_options *opts)
{
	u32 roles = RINGLB_ROLE_BACKEND;

	if (opts->mode == RINGLB_MODE_DR)
		return 0;
	if (opts->mode != RINGLB_MODE_NAT)
		return RINGLB_ROLE_TUNNEL;
	if (opts->snat != RINGLB_SNAT_OFF || opts->mark || opts->fastpath)
		roles |= RINGLB_ROLE_WATCHED;
	if (opts->exclusive)
		roles |= RINGLB_ROLE_EXCLUSIVE;
	return roles;
}

/* Sets what packets read, just before @lineup is published. */
void ringlb_backend_update(const struct ringlb_lineup *lineup,
			   const struct ringlb_member *member, bool warm_up)
{
	struct ringlb_backend *backend = member->backend;
	const struct ringlb_member *old = backend->member;

	ringlb_host_add_roles(backend->host, backend_roles(&lineup->opts));
	if (lineup->opts.mode != RINGLB_MODE_NAT) {
		WRITE_ONCE(backend->direct_mode, lineup->opts.mode);
		dst_cache_reset(&backend->route);
	}
	if (!old || !old->usable) {
		WRITE_ONCE(backend->warm_since, jiffies);
		WRITE_ONCE(backend->warming, warm_up && member->usable);
	}
	WRITE_ONCE(backend->draining, member->draining);
	WRITE_ONCE(backend->down, member->down && !lineup->health_ignored);
	if (member->deadline)
		WRITE_ONCE(backend->deadline, (unsigned long)member->deadline);
	/* Pairs with ringlb_backend_lineup(). */
	smp_store_release(&backend->phase, member->deadline ? RINGLB_PHASE_ENDING :
							      RINGLB_PHASE_SERVING);
}

/* Moves the backend over to the lineup of @member, now published. */
void ringlb_backend_settle(const struct ringlb_member *member)
{
	struct ringlb_backend *backend = member->backend;
	const struct ringlb_member *old = backend->member;
	struct ringlb_net *rn = backend->host->rn;

	backend->member = member;
	backend->staged = false;

	if (!member->draining) {
		list_del_init(&backend->drain_node);
	} else if (!old || !old->draining) {
		list_add_tail(&backend->drain_node, &rn->draining);
		schedule_work(&rn->drain_work);
	}
}

void ringlb_backend_close(struct ringlb_backend *backend)
{
	atomic_dec(&backend->service->open);
	if (atomic_dec_and_test(&backend->open) && READ_ONCE(backend->draining))
		schedule_work(&backend->host->rn->drain_work);
}

/* How far its slow start has come, from 0 to RINGLB_WARM. */
u32 ringlb_backend_warmth(const struct ringlb_lineup *lineup,
			  struct ringlb_backend *backend)
{
	unsigned long age;

	if (!READ_ONCE(backend->warming))
		return RINGLB_WARM;
	age = jiffies - READ_ONCE(backend->warm_since);
	if (age < lineup->slow_start)
		return div_u64((u64)age * RINGLB_WARM, lineup->slow_start);

	/* For good: a longer slow start, set later, must not cool it again. */
	WRITE_ONCE(backend->warming, false);
	return RINGLB_WARM;
}
