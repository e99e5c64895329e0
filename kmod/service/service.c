// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "control/netlink.h"
#include "service/backend.h"
#include "service/service.h"

#define FIRST_ROOM	8

struct ringlb_config *ringlb_config_alloc(const struct ringlb_options *opts,
					  const void *check)
{
	struct ringlb_config *config;

	config = kzalloc(sizeof(*config) + opts->check_len, GFP_KERNEL);
	if (!config)
		return NULL;
	memcpy(&config->opts, opts, sizeof(*opts));
	config->idle = msecs_to_jiffies(opts->idle_ms);
	config->slow_start = msecs_to_jiffies(opts->slow_start_ms);
	config->check = (u8 *)(config + 1);
	if (opts->check_len)
		memcpy(config->check, check, opts->check_len);
	return config;
}

static int reserve_members(struct ringlb_config *config, u32 room)
{
	struct ringlb_member *members;

	members = kvmalloc_array(room, sizeof(*members), GFP_KERNEL);
	if (!members)
		return -ENOMEM;
	if (config->count)
		memcpy(members, config->members, config->count * sizeof(*members));
	kvfree(config->members);
	config->members = members;
	config->room = room;
	return 0;
}

int ringlb_config_add(struct ringlb_config *config,
		      const struct ringlb_member *member)
{
	if (config->count == config->room &&
	    reserve_members(config, 2 * config->room ?: FIRST_ROOM))
		return -ENOMEM;
	config->members[config->count++] = *member;
	config->vnodes += member->claim.vnodes;
	return 0;
}

/* A successor to a running configuration, with the same members. */
struct ringlb_config *ringlb_config_clone(const struct ringlb_config *config)
{
	const struct ringlb_member *member;
	struct ringlb_config *clone;

	clone = ringlb_config_alloc(&config->opts, config->check);
	if (!clone)
		return NULL;
	if (reserve_members(clone, config->count)) {
		ringlb_config_free(clone);
		return NULL;
	}
	ringlb_for_each_member(member, config) {
		ringlb_backend_get(member->backend);
		clone->members[clone->count++] = *member;
	}
	clone->vnodes = config->vnodes;
	clone->service = config->service;
	refcount_inc(&clone->service->refs);
	return clone;
}

static void config_destroy(struct ringlb_config *config)
{
	struct ringlb_member *member;

	ringlb_for_each_member(member, config)
		if (member->backend)
			ringlb_backend_put(member->backend);
	if (config->service)
		ringlb_service_put(config->service);
	if (config->owns_ring)
		kvfree(config->ring);
	kvfree(config->spare);
	kvfree(config->members);
	kfree(config);
}

static void config_destroy_rcu(struct rcu_head *rcu)
{
	config_destroy(container_of(rcu, struct ringlb_config, rcu));
}

/* Even unpublished, its backends may have been seen on their hosts' lists. */
void ringlb_config_free(struct ringlb_config *config)
{
	if (config->service)
		call_rcu(&config->rcu, config_destroy_rcu);
	else
		config_destroy(config);
}

/* The reference that it starts with is for its first configuration. */
struct ringlb_service *ringlb_service_alloc(struct ringlb_net *rn,
					    const struct ringlb_addr *vip)
{
	struct ringlb_service *service;

	service = kzalloc(sizeof(*service), GFP_KERNEL);
	if (!service)
		return NULL;
	service->vip = ringlb_host_get(rn, vip);
	if (!service->vip) {
		kfree(service);
		return NULL;
	}
	spin_lock_init(&service->bound_lock);
	refcount_set(&service->refs, 1);
	service->backends = RB_ROOT;
	return service;
}

void ringlb_service_put(struct ringlb_service *service)
{
	if (!refcount_dec_and_test(&service->refs))
		return;
	ringlb_host_put(service->vip);
	kfree(service);
}

static const char *name_of(const struct rb_node *node)
{
	const struct ringlb_service *service;

	service = rb_entry(node, struct ringlb_service, node);
	return ringlb_service_config(service)->opts.name;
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

/* Enters the service, as it now runs, in its namespace's tree and totals. */
void ringlb_service_list(struct ringlb_net *rn, struct ringlb_service *service)
{
	const struct ringlb_config *config = ringlb_service_config(service);

	rb_add(&service->node, &rn->services, name_less);
	rn->service_count++;
	rn->fastpath_count += config->opts.fastpath;
	rn->ring_memory += ringlb_ring_size(config->vnodes);
}

void ringlb_service_unlist(struct ringlb_net *rn, struct ringlb_service *service)
{
	const struct ringlb_config *config = ringlb_service_config(service);

	rb_erase(&service->node, &rn->services);
	rn->service_count--;
	rn->fastpath_count -= config->opts.fastpath;
	rn->ring_memory -= ringlb_ring_size(config->vnodes);
}

/* Warm-up needs someone to carry the load meanwhile. */
static bool has_veteran(const struct ringlb_config *config)
{
	const struct ringlb_member *member;

	ringlb_for_each_member(member, config)
		if (member->usable && member->backend->member &&
		    member->backend->member->usable)
			return true;
	return false;
}

static bool same_options(const struct ringlb_config *a,
			 const struct ringlb_config *b)
{
	return !memcmp(&a->opts, &b->opts, sizeof(a->opts)) &&
	       !memcmp(a->check, b->check, a->opts.check_len);
}

/* Deletes the backends that still belong to @old, and frees it. */
static void retire_config(struct ringlb_config *old, bool announce)
{
	struct ringlb_member *member;

	ringlb_for_each_member(member, old) {
		if (member->backend->member != member)
			continue;
		ringlb_backend_delete(member->backend);
		if (announce)
			ringlb_event(RINGLB_EVENT_BACKEND_DELETED, old, member);
	}
	ringlb_config_free(old);
}

/* Makes @config the running configuration of its service. It cannot fail. */
void ringlb_service_publish(struct ringlb_config *config)
{
	struct ringlb_service *service = config->service;
	struct ringlb_config *old = ringlb_service_config(service);
	bool warm_up = config->slow_start && has_veteran(config);
	struct ringlb_member *member;

	ringlb_host_add_roles(service->vip, RINGLB_ROLE_VIP);
	if (config->opts.mode != RINGLB_MODE_NAT)
		ringlb_host_add_roles(service->vip, RINGLB_ROLE_DIRECT_VIP);
	ringlb_for_each_member(member, config)
		ringlb_backend_update(config, member, warm_up);

	rcu_assign_pointer(service->config, config);

	if (!old)
		ringlb_event(RINGLB_EVENT_SERVICE_ADDED, config, NULL);
	else if (!same_options(old, config))
		ringlb_event(RINGLB_EVENT_SERVICE_CHANGED, config, NULL);
	ringlb_for_each_member(member, config)
		ringlb_backend_settle(config, member);
	if (!old)
		return;

	/* The successor is freed no sooner than @old, so it can take the ring. */
	if (config->ring == old->ring) {
		old->owns_ring = false;
		config->owns_ring = true;
	}
	retire_config(old, true);
}

/* It must already be unlisted, and out of its VIP's ports. */
void ringlb_service_delete(struct ringlb_service *service)
{
	struct ringlb_config *old = ringlb_service_config(service);

	RCU_INIT_POINTER(service->config, NULL);
	retire_config(old, false);
}

void ringlb_services_flush(struct ringlb_net *rn)
{
	struct ringlb_service *service;

	while ((service = ringlb_service_from(rn, ""))) {
		ringlb_ports_replace(service->vip, NULL);
		ringlb_service_unlist(rn, service);
		ringlb_service_delete(service);
		cond_resched();
	}
}
