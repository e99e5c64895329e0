// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "service/backend.h"
#include "service/lineup.h"
#include "service/memory.h"
#include "service/service.h"

/* The reference that it starts with is for its first lineup. */
struct ringlb_service *ringlb_service_alloc(struct ringlb_net *rn,
					    const struct ringlb_match *match)
{
	static atomic_t last_id;
	struct ringlb_service *service;

	service = kzalloc(sizeof(*service), RINGLB_GFP);
	if (!service)
		return NULL;
	service->vip = ringlb_host_get_site(rn, match);
	if (!service->vip) {
		kfree(service);
		return NULL;
	}
	service->rn = rn;
	service->fwmark = match->fwmark;
	service->id = atomic_inc_return(&last_id);
	spin_lock_init(&service->bound_lock);
	refcount_set(&service->refs, 1);
	service->backends = RB_ROOT;
	INIT_LIST_HEAD(&service->leaving_node);
	if (!ringlb_gauge_init(&service->open))
		return service;
	ringlb_service_put(service);
	return NULL;
}

void ringlb_service_put(struct ringlb_service *service)
{
	if (!refcount_dec_and_test(&service->refs))
		return;
	ringlb_host_put(service->vip);
	ringlb_gauge_free(&service->open);
	kfree(service);
}

static const char *name_of(const struct rb_node *node)
{
	const struct ringlb_service *service;

	service = rb_entry(node, struct ringlb_service, node);
	return ringlb_service_lineup(service)->opts.name;
}

/* The first service whose name is @name or sorts after it. */
struct ringlb_service *ringlb_service_from(struct ringlb_net *rn, const char *name)
{
	struct rb_node *node = rn->services.rb_node, *found = NULL;

	while (node) {
		if (strcmp(name, name_of(node)) <= 0) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return rb_entry_safe(found, struct ringlb_service, node);
}

struct ringlb_service *ringlb_service_named(struct ringlb_net *rn, const char *name)
{
	struct ringlb_service *service = ringlb_service_from(rn, name);

	return service && !strcmp(name, name_of(&service->node)) ? service : NULL;
}

static bool name_less(struct rb_node *a, const struct rb_node *b)
{
	return strcmp(name_of(a), name_of(b)) < 0;
}

static bool has_leavers(const struct ringlb_lineup *lineup)
{
	const struct ringlb_member *member;

	ringlb_for_each_member(member, lineup)
		if (member->leaving)
			return true;
	return lineup->leaving;
}

/* Enters the service, as it now runs, in its namespace's tree and totals. */
void ringlb_service_list(struct ringlb_net *rn, struct ringlb_service *service)
{
	const struct ringlb_lineup *lineup = ringlb_service_lineup(service);

	rb_add(&service->node, &rn->services, name_less);
	hlist_add_head(&service->vip_node, &service->vip->services);
	rn->service_count++;
	rn->mark_count += !!service->fwmark;
	rn->fastpath_count += lineup->opts.fastpath != RINGLB_FASTPATH_OFF;
	WRITE_ONCE(rn->fastpath_on_count,
		   rn->fastpath_on_count + (lineup->opts.fastpath == RINGLB_FASTPATH_ON));
	rn->ring_memory += ringlb_ring_size(lineup->vnodes);
	if (has_leavers(lineup)) {
		list_add_tail(&service->leaving_node, &rn->leaving);
		ringlb_drains_review(rn);
	}
}

void ringlb_service_unlist(struct ringlb_net *rn, struct ringlb_service *service)
{
	const struct ringlb_lineup *lineup = ringlb_service_lineup(service);

	rb_erase(&service->node, &rn->services);
	list_del_init(&service->leaving_node);
	hlist_del(&service->vip_node);
	rn->service_count--;
	rn->mark_count -= !!service->fwmark;
	rn->fastpath_count -= lineup->opts.fastpath != RINGLB_FASTPATH_OFF;
	WRITE_ONCE(rn->fastpath_on_count,
		   rn->fastpath_on_count - (lineup->opts.fastpath == RINGLB_FASTPATH_ON));
	rn->ring_memory -= ringlb_ring_size(lineup->vnodes);
}

/* A new backend starts slowly only if an older one can carry the load meanwhile. */
static bool has_veteran(const struct ringlb_lineup *lineup)
{
	const struct ringlb_member *member;

	ringlb_for_each_member(member, lineup)
		if (member->usable && member->backend->member &&
		    member->backend->member->usable)
			return true;
	return false;
}

/* Deletes the backends that still belong to @old, and frees it. */
void ringlb_lineup_retire(struct ringlb_lineup *old)
{
	struct ringlb_member *member;

	ringlb_for_each_member(member, old)
		if (ringlb_member_is_left_behind(member))
			ringlb_backend_delete(member->backend);
	ringlb_lineup_free(old);
}

/* It is unlisted. The new site has every address of the old one, and so all its flows. */
static void widen(struct ringlb_service *service)
{
	ringlb_host_add_roles(service->wider_vip, service->vip->roles & RINGLB_ROLE_DIRECT_VIP);
	ringlb_host_put(service->vip);
	service->vip = service->wider_vip;
	service->wider_vip = NULL;
}

/*
 * Makes @lineup the one that packets see, and cannot fail. The caller then
 * settles its backends, and retires the old one.
 */
void ringlb_service_publish(struct ringlb_lineup *lineup)
{
	struct ringlb_service *service = lineup->service;
	struct ringlb_lineup *old = ringlb_service_lineup(service);
	bool warm_up = lineup->slow_start && has_veteran(lineup);
	struct ringlb_member *member;

	if (service->wider_vip)
		widen(service);
	ringlb_host_add_roles(service->vip, RINGLB_ROLE_VIP);
	if (ringlb_mode_is_direct(lineup->opts.mode))
		ringlb_host_add_roles(service->vip, RINGLB_ROLE_DIRECT_VIP);
	ringlb_for_each_member(member, lineup)
		ringlb_backend_update(lineup, member, warm_up);
	ringlb_gauge_keep_exact(&service->open, lineup->opts.bound || lineup->opts.max_flows);

	rcu_assign_pointer(service->lineup, lineup);

	/* The successor is freed no sooner than @old, so it can take the ring. */
	if (old && lineup->ring == old->ring) {
		old->owns_ring = false;
		lineup->owns_ring = true;
	}
}

/* It must already be unlisted, and out of its VIP's ports. */
void ringlb_service_delete(struct ringlb_service *service)
{
	struct ringlb_lineup *old = ringlb_service_lineup(service);

	RCU_INIT_POINTER(service->lineup, NULL);
	ringlb_lineup_retire(old);
}

void ringlb_services_flush(struct ringlb_net *rn)
{
	struct ringlb_service *service;

	while ((service = ringlb_service_from(rn, ""))) {
		const struct ringlb_lineup *lineup = ringlb_service_lineup(service);
		const struct ringlb_member *member;

		ringlb_host_clear(service->vip);
		ringlb_for_each_member(member, lineup)
			ringlb_host_clear(member->backend->host);
		ringlb_service_unlist(rn, service);
		ringlb_service_delete(service);
		cond_resched();
	}
}
