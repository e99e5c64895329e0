// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "service/backend.h"
#include "service/memory.h"
#include "service/routes.h"
#include "service/trunk.h"
#include "shared/rules.h"
#include "shared/succession.h"

/* A batch stays whole for its last backend, so a larger one could waste more memory. */
#define STATS_BATCH	16U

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

/* At any port. It runs under RCU. */
bool ringlb_has_backend_at(const struct ringlb_lineup *lineup, const __be32 *addr,
			   unsigned int words)
{
	const struct ringlb_host *host = ringlb_host_find(lineup->service->rn, addr, words);
	const struct ringlb_backend *backend;

	if (host)
		hlist_for_each_entry_rcu(backend, &host->backends, host_node)
			if (backend->service == lineup->service)
				return true;
	return false;
}

/* The backend of an exclusive service that sent a packet with this tuple, and its lineup. */
const struct ringlb_lineup *ringlb_backend_exclusive(const struct ringlb_net *rn,
						     const struct ringlb_tuple *t,
						     struct ringlb_backend **found)
{
	u16 port = ntohs(t->port[RINGLB_SRC]);
	struct ringlb_span span = ringlb_span(t->protocol, port, port);
	const struct ringlb_lineup *lineup;
	const struct ringlb_host *host;
	struct ringlb_backend *backend;
	u16 own_port;

	host = ringlb_host_find(rn, t->addr, t->words);
	if (!host || !rcu_access_pointer(host->exclusive))
		return NULL;
	backend = ringlb_ports_find_backend(rcu_dereference(host->exclusive), span);
	lineup = backend ? ringlb_backend_lineup(backend) : NULL;

	/* A change publishes the table a moment before the lineups. */
	if (!lineup || !lineup->opts.exclusive)
		return NULL;
	own_port = READ_ONCE(backend->port);
	if (!ringlb_match_has_protocol(&lineup->opts.match, t->protocol) ||
	    !(own_port ? own_port == port : ringlb_match_has_port(&lineup->opts.match, port)))
		return NULL;
	*found = backend;
	return lineup;
}

static struct ringlb_backend *backend_create(struct ringlb_service *service,
					     const struct ringlb_member *member,
					     struct ringlb_stats_batch *batch)
{
	struct ringlb_backend *backend;

	backend = kzalloc(sizeof(*backend), RINGLB_GFP);
	if (!backend)
		return NULL;
	backend->host = ringlb_host_get(service->rn, &member->addr);
	if (!backend->host) {
		kfree(backend);
		return NULL;
	}

	backend->batch = batch;
	backend->stats = ringlb_stats_take(batch);
	backend->addr = member->addr;
	backend->port = member->port;
	backend->service = service;
	refcount_inc(&service->refs);
	refcount_set(&backend->refs, 1);
	INIT_LIST_HEAD(&backend->drain_node);
	rb_add(&backend->node, &service->backends, backend_less);
	hlist_add_head_rcu(&backend->host_node, &backend->host->backends);
	return backend;
}

void ringlb_backend_put(struct ringlb_backend *backend)
{
	if (!refcount_dec_and_test(&backend->refs))
		return;
	ringlb_trunk_free(backend);
	ringlb_routes_free(backend);
	ringlb_stats_batch_put(backend->batch);
	ringlb_host_put(backend->host);
	ringlb_service_put(backend->service);
	kfree(backend->reason);
	kfree(backend);
}

static void pair(struct ringlb_member *member, struct ringlb_backend *backend)
{
	member->backend = backend;
	backend->next = member;
	ringlb_backend_get(backend);
}

static int pair_respelled(struct ringlb_lineup *lineup, const struct ringlb_lineup *old)
{
	const struct ringlb_match *before = &old->opts.match, *after = &lineup->opts.match;
	struct ringlb_backend *backend;
	struct ringlb_member *member;
	u16 other;

	ringlb_for_each_member(member, lineup) {
		if (member->backend || !ringlb_other_spelling(before, after, member->port, &other))
			continue;
		backend = ringlb_backend_find(old->service, &member->addr, other);
		if (backend && !backend->next)
			pair(member, backend);
		else if (backend && backend->next->port == member->port)
			return -EEXIST;
	}
	return 0;
}

/* Pairs members with the running backends of @service that they continue. */
static int pair_members(struct ringlb_lineup *lineup, const struct ringlb_service *service)
{
	const struct ringlb_lineup *old = ringlb_service_lineup(service);
	struct ringlb_backend *backend;
	struct ringlb_member *member;
	u32 paired = 0;

	if (!old)
		return 0;
	ringlb_for_each_member(member, lineup) {
		backend = ringlb_backend_find(service, &member->addr, member->port);
		if (!backend)
			continue;
		if (backend->next)
			return -EEXIST;
		pair(member, backend);
		paired++;
	}
	return paired < lineup->count ? pair_respelled(lineup, old) : 0;
}

static struct ringlb_drain drain_of(const struct ringlb_member *member)
{
	return (struct ringlb_drain){
		.draining = member->draining,
		.leaving = member->leaving,
		.state_given = member->state_given,
		.deadline_given = member->deadline_given,
		.deadline = member->deadline,
	};
}

static void inherit_settings(const struct ringlb_lineup *lineup, struct ringlb_member *member)
{
	const struct ringlb_member *running = member->backend->member;
	struct ringlb_drain drain;

	if (lineup->revision < RINGLB_REVISION_TIERS) {
		member->backup |= running->backup;
		member->leaving |= running->leaving && (member->draining || !member->state_given);
	}
	if (lineup->revision < RINGLB_REVISION_CAPS)
		member->max_flows = member->max_flows ?: running->max_flows;
	drain = ringlb_inherit_drain(drain_of(member), drain_of(running));
	member->draining = drain.draining;
	member->deadline = drain.deadline;
}

/*
 * Inherits the drains and backups of a service whose flows @lineup does not get.
 * No backend may be staged yet. Fails with -EEXIST if two members are one backend.
 */
int ringlb_backends_take_settings(struct ringlb_lineup *lineup,
				  const struct ringlb_service *from)
{
	int err = pair_members(lineup, from);
	struct ringlb_member *member;

	ringlb_for_each_member(member, lineup) {
		if (!member->backend)
			continue;
		inherit_settings(lineup, member);
		member->backend->next = NULL;
		ringlb_backend_put(member->backend);
		member->backend = NULL;
	}
	return err;
}

static int create_backend(struct ringlb_service *service, struct ringlb_member *member,
			  struct ringlb_stats_batch *batch)
{
	if (ringlb_backend_find(service, &member->addr, member->port))
		return -EEXIST;
	member->backend = backend_create(service, member, batch);
	if (!member->backend)
		return -ENOMEM;
	member->backend->next = member;
	return 0;
}

/* For the members that continue no running backend. */
static int create_backends(struct ringlb_lineup *lineup)
{
	struct ringlb_stats_batch *batch = NULL;
	struct ringlb_member *member;
	u32 wanted = 0;
	int err = 0;

	ringlb_for_each_member(member, lineup)
		wanted += !member->backend;
	for (member = lineup->members; wanted && !err; member++) {
		if (member->backend)
			continue;
		if (!batch || !batch->left) {
			ringlb_stats_batch_put(batch);
			batch = ringlb_stats_batch_alloc(min(wanted, STATS_BATCH),
							 __RINGLB_STAT_COUNT);
			cond_resched();
		}
		err = batch ? create_backend(lineup->service, member, batch) : -ENOMEM;
		wanted--;
	}
	ringlb_stats_batch_put(batch);
	return err;
}

static int stage_member(struct ringlb_lineup *lineup, struct ringlb_member *member,
			bool take_settings)
{
	const struct ringlb_member *running = member->backend->member;

	if (running && take_settings)
		inherit_settings(lineup, member);
	if (running && !member->health_given)
		member->health = running->health;
	member->health = ringlb_inherit_health(lineup->opts.checker, member->health);
	if (ringlb_mode_is_direct(lineup->opts.mode))
		return ringlb_routes_alloc(member->backend);
	return 0;
}

/*
 * Gives each member its backend: a running one, or a new one that packets
 * ignore. Fails with -EEXIST if two members have the same address and port.
 */
int ringlb_backends_stage(struct ringlb_lineup *lineup, bool take_settings)
{
	int err = pair_members(lineup, lineup->service) ?: create_backends(lineup);
	u32 i;

	for (i = 0; i < lineup->count && !err; i++) {
		err = stage_member(lineup, &lineup->members[i], take_settings);
		lineup->leaving &= lineup->members[i].leaving;
		cond_resched();
	}
	return err;
}

void ringlb_backend_unstage(struct ringlb_backend *backend)
{
	backend->next = NULL;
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

static u32 backend_roles(const struct ringlb_options *opts, const struct ringlb_addr *addr)
{
	u32 roles = RINGLB_ROLE_BACKEND;

	if (ringlb_mode_is_direct(opts->mode))
		return ringlb_mode_is_tunnel(opts->mode) ? RINGLB_ROLE_TUNNEL : 0;
	if (opts->snat != RINGLB_SNAT_OFF || opts->mark || opts->fastpath == RINGLB_FASTPATH_ON ||
	    ringlb_addr_is_loopback(addr))
		roles |= RINGLB_ROLE_WATCHED;
	if (opts->fastpath != RINGLB_FASTPATH_OFF)
		roles |= RINGLB_ROLE_FAST;
	return roles;
}

/* Both spellings lead to the same endpoint, so a packet may see either. */
static void respell(struct ringlb_backend *backend, u16 port)
{
	rb_erase(&backend->node, &backend->service->backends);
	WRITE_ONCE(backend->port, port);
	rb_add(&backend->node, &backend->service->backends, backend_less);
}

static bool is_reset(const struct ringlb_lineup *lineup, const struct ringlb_member *member)
{
	return lineup->opts.on_down == RINGLB_ON_DOWN_RESET && ringlb_member_is_out(lineup, member);
}

/* Sets what packets read, just before @lineup is published. */
void ringlb_backend_update(const struct ringlb_lineup *lineup,
			   const struct ringlb_member *member, bool warm_up)
{
	struct ringlb_backend *backend = member->backend;
	const struct ringlb_member *old = backend->member;

	ringlb_host_add_roles(backend->host, backend_roles(&lineup->opts, &backend->addr));
	if (backend->port != member->port)
		respell(backend, member->port);
	if (ringlb_mode_is_direct(lineup->opts.mode)) {
		WRITE_ONCE(backend->direct_mode, lineup->opts.mode);
		dst_cache_reset(&backend->route);
	}
	if (!old || !old->usable) {
		WRITE_ONCE(backend->warm_since, jiffies);
		WRITE_ONCE(backend->warming, warm_up && member->usable);
	}
	WRITE_ONCE(backend->draining, member->draining);
	WRITE_ONCE(backend->down,
		   ringlb_is_down(ringlb_member_standing(member).tier, lineup->tier));
	WRITE_ONCE(backend->out, ringlb_member_is_out(lineup, member));
	/* A reset begins only once no new flow can be placed here, and then goes on. */
	if (is_reset(lineup, member))
		return;
	if (member->deadline)
		WRITE_ONCE(backend->deadline, (unsigned long)member->deadline);
	/* Pairs with ringlb_backend_lineup(). */
	smp_store_release(&backend->phase, member->deadline ? RINGLB_PHASE_ENDING :
							      RINGLB_PHASE_SERVING);
}

/* Moves the backend over to @lineup, now published. Returns true if that cuts open flows. */
bool ringlb_backend_settle(const struct ringlb_lineup *lineup, const struct ringlb_member *member)
{
	struct ringlb_backend *backend = member->backend;
	const struct ringlb_member *old = backend->member;
	struct ringlb_net *rn = backend->host->rn;

	backend->member = member;
	backend->next = NULL;

	if (!member->draining) {
		list_del_init(&backend->drain_node);
	} else if (!old || !old->draining || member->leaving > old->leaving) {
		list_move_tail(&backend->drain_node, &rn->draining);
		ringlb_drains_review(rn);
	}

	if (!is_reset(lineup, member) || backend->phase == RINGLB_PHASE_RESET)
		return false;
	WRITE_ONCE(backend->phase, RINGLB_PHASE_RESET);
	return atomic_read(&backend->open);
}

void ringlb_backend_close(struct ringlb_backend *backend)
{
	ringlb_gauge_add(&backend->service->open, -1);
	if (atomic_dec_and_test(&backend->open) && READ_ONCE(backend->draining))
		ringlb_drains_review(backend->host->rn);
}

void ringlb_backend_untie(struct ringlb_backend *backend)
{
	if (atomic_dec_and_test(&backend->ties) && READ_ONCE(backend->draining))
		ringlb_drains_review(backend->host->rn);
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

	/* Once warm it stays warm, even if slow-start is made longer later. */
	WRITE_ONCE(backend->warming, false);
	return RINGLB_WARM;
}
