// SPDX-License-Identifier: GPL-2.0
/*
 * The one way to change the configuration: stage, prepare aside, publish.
 * Whatever can fail is in the preparation, and only what the change names is
 * visited.
 */
#include <linux/netdevice.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "control/change.h"
#include "control/event.h"
#include "control/options.h"
#include "datapath/hooks.h"
#include "datapath/ingress.h"
#include "flow/expire.h"
#include "service/exclusive.h"
#include "service/memory.h"
#include "shared/succession.h"

struct edit {
	struct rb_node node;
	char name[RINGLB_NAME_SIZE];
	struct ringlb_lineup *lineup;	/* NULL to delete the service */
	struct ringlb_service *running;	/* that has the name now */
	struct ringlb_seat before;	/* of running */
	struct ringlb_seat after;	/* of lineup */
};

/* The service of a running seat, which may be NULL. */
static struct ringlb_service *service_at(struct ringlb_seat *seat)
{
	return seat ? container_of(seat, struct edit, before)->running : NULL;
}

static struct edit *to_edit(const struct rb_node *node)
{
	return rb_entry_safe(node, struct edit, node);
}

/* A change can name every service, so each turn may yield the CPU. */
static struct edit *next_edit(const struct edit *edit)
{
	cond_resched();
	return to_edit(rb_next(&edit->node));
}

#define for_each_edit(change) \
	for (struct edit *edit = to_edit(rb_first(&(change)->edits)); edit; edit = next_edit(edit))

int ringlb_no_memory(struct netlink_ext_ack *extack)
{
	return ringlb_fail(extack, -ENOMEM, "the kernel has no memory for this change");
}

static bool take_memory(struct ringlb_change *change, u64 more)
{
	if (!ringlb_memory_allows(change->memory, more))
		return false;
	change->memory += more;
	return true;
}

struct ringlb_change *ringlb_change_alloc(void)
{
	struct ringlb_change *change = kzalloc(sizeof(*change), GFP_KERNEL);

	if (!change)
		return NULL;
	change->edits = RB_ROOT;
	INIT_LIST_HEAD(&change->vips);
	INIT_LIST_HEAD(&change->exclusive);
	return change;
}

void ringlb_change_free(struct ringlb_change *change)
{
	struct edit *edit, *next;

	if (!change)
		return;
	rbtree_postorder_for_each_entry_safe(edit, next, &change->edits, node) {
		if (edit->lineup)
			ringlb_lineup_free(edit->lineup);
		kfree(edit);
		cond_resched();
	}
	kfree(change);
}

static int edit_cmp(struct rb_node *a, const struct rb_node *b)
{
	return strcmp(to_edit(a)->name, to_edit(b)->name);
}

/* On success the change owns @lineup, which is NULL for a deletion. */
int ringlb_change_stage(struct ringlb_change *change, const char *name,
			struct ringlb_lineup *lineup, struct netlink_ext_ack *extack)
{
	struct edit *edit;

	/* Enough to replace every service with another. */
	if (change->edit_count == 2 * RINGLB_MAX_SERVICES)
		return ringlb_fail(extack, -E2BIG,
				   "a namespace holds at most 65536 services");

	/* A deletion frees memory, so a shortage is no reason to refuse it. */
	if (lineup && !take_memory(change, sizeof(*edit)))
		return ringlb_no_memory(extack);
	edit = kzalloc(sizeof(*edit), RINGLB_GFP);
	if (!edit)
		return ringlb_no_memory(extack);
	strscpy(edit->name, name, sizeof(edit->name));
	if (rb_find_add(&edit->node, &change->edits, edit_cmp)) {
		kfree(edit);
		return ringlb_fail(extack, -EEXIST,
				   "the change names one service twice");
	}
	if (change->last)
		change->memory += sizeof(*change->last) + change->last->check.length +
				  change->last->check_more.length +
				  change->last->room * sizeof(struct ringlb_member);
	edit->lineup = lineup;
	change->edit_count++;
	change->last = lineup;
	return 0;
}

static void touch_vip(struct ringlb_change *change, struct ringlb_host *vip)
{
	if (list_empty(&vip->touched))
		list_add_tail(&vip->touched, &change->vips);
}

static void attach(struct ringlb_change *change, struct ringlb_lineup *lineup,
		   struct ringlb_service *service)
{
	lineup->service = service;
	service->named = true;
	service->next = lineup;
	service->vip->arrivals++;
	touch_vip(change, service->vip);
}

static int find_running(struct ringlb_net *rn, struct ringlb_change *change,
			struct netlink_ext_ack *extack)
{
	for_each_edit(change) {
		struct ringlb_service *service = ringlb_service_named(rn, edit->name);

		if (!service && !edit->lineup)
			return ringlb_fail(extack, -ENOENT,
					   "there is no service of that name");
		if (!service)
			continue;
		edit->running = service;
		service->named = true;
		touch_vip(change, service->vip);
	}
	return 0;
}

static void add_seat(struct ringlb_seats *seats, struct ringlb_seat *seat,
		     const struct ringlb_lineup *lineup, struct ringlb_seat *namesake)
{
	seat->addr = lineup->opts.addr;
	seat->span = ringlb_service_span(&lineup->opts);
	seat->namesake = namesake;
	seats->seat[seats->count++] = seat;
}

static int find_succession(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	struct ringlb_seats running = {}, staged = {};

	running.seat = kvmalloc_array(2 * change->edit_count, sizeof(*running.seat), RINGLB_GFP);
	if (!running.seat)
		return ringlb_no_memory(extack);
	staged.seat = running.seat + change->edit_count;

	for_each_edit(change) {
		if (edit->running)
			add_seat(&running, &edit->before, ringlb_service_lineup(edit->running),
				 edit->lineup ? &edit->after : NULL);
		if (edit->lineup)
			add_seat(&staged, &edit->after, edit->lineup,
				 edit->running ? &edit->before : NULL);
	}
	ringlb_succeed(running, staged);
	kvfree(running.seat);
	return 0;
}

/*
 * The ringctl of revision 1 takes a swap of names for two moves, and for a move
 * to another address it sends the states that ran under the name. The operator
 * did not ask for those, and they would put each drain on the wrong service.
 */
static void ignore_echoed_states(struct edit *edit)
{
	const struct ringlb_backend *backend;
	struct ringlb_member *member;

	if (edit->lineup->revision != 1 || !edit->running || !edit->before.is_predecessor ||
	    edit->after.predecessor == &edit->before ||
	    ringlb_seats_share_vip(&edit->before, &edit->after))
		return;
	ringlb_for_each_member(member, edit->lineup) {
		backend = ringlb_backend_find(edit->running, &member->addr, member->port);
		if (backend && backend->member->draining == member->draining &&
		    !member->deadline_given) {
			member->state_given = false;
			member->draining = false;
		}
	}
}

static int refuse_backends(int err, struct netlink_ext_ack *extack)
{
	if (err == -EEXIST)
		return ringlb_fail(extack, err, "the service would have one backend twice");
	return ringlb_no_memory(extack);
}

static int inherit_settings(struct edit *edit, struct netlink_ext_ack *extack)
{
	const struct ringlb_service *predecessor = service_at(edit->after.predecessor);
	struct ringlb_lineup *lineup = edit->lineup;
	int err = 0;

	if (!predecessor)
		return 0;
	ignore_echoed_states(edit);
	/* Usually the two are one, and the drains come with the backends. */
	if (edit->after.predecessor != edit->after.donor)
		err = ringlb_backends_take_settings(lineup, predecessor);
	if (err)
		return refuse_backends(err, extack);

	return ringlb_options_keep_unspoken(lineup, ringlb_service_lineup(predecessor), extack);
}

/* Each lineup goes on in its donor's service, which has the flows, or in a new one. */
static int prepare_services(struct ringlb_net *rn, struct ringlb_change *change,
			    struct netlink_ext_ack *extack)
{
	for_each_edit(change) {
		struct ringlb_service *service = service_at(edit->after.donor);
		int err;

		if (!edit->lineup)
			continue;
		err = inherit_settings(edit, extack);
		if (err)
			return err;
		if (service)
			refcount_inc(&service->refs);
		else if (take_memory(change, sizeof(*service) + sizeof(*service->vip)))
			service = ringlb_service_alloc(rn, &edit->lineup->opts.addr);
		if (!service)
			return ringlb_no_memory(extack);
		attach(change, edit->lineup, service);
	}
	return 0;
}

static int no_memory_for_rings(struct netlink_ext_ack *extack)
{
	return ringlb_fail(extack, -ENOMEM,
			   "the rings do not fit in the kernel's free memory; lower vnodes or the weights");
}

static int check_totals(struct ringlb_net *rn, struct ringlb_change *change,
			struct netlink_ext_ack *extack)
{
	u32 services = rn->service_count;
	u64 memory = rn->ring_memory;

	for_each_edit(change) {
		if (edit->running) {
			services--;
			memory -= ringlb_ring_size(ringlb_service_lineup(edit->running)->vnodes);
		}
		if (edit->lineup) {
			services++;
			memory += ringlb_ring_size(edit->lineup->vnodes);
		}
	}
	if (services > RINGLB_MAX_SERVICES)
		return ringlb_fail(extack, -E2BIG,
				   "a namespace holds at most 65536 services");
	if (memory > ringlb_max_ring_memory(change->ring_limit))
		return ringlb_fail(extack, -E2BIG,
				   "the rings would pass max-ring-memory; raise it, or lower vnodes or the weights");
	if (memory > rn->ring_memory && !ringlb_memory_allows(0, memory - rn->ring_memory))
		return no_memory_for_rings(extack);
	return 0;
}

static int keep_listeners(struct ringlb_host *vip)
{
	const struct ringlb_ports *old = ringlb_host_ports(vip);
	u32 i, count = old ? old->count : 0;
	struct ringlb_ports *ports;

	ports = ringlb_ports_alloc(count + vip->arrivals);
	if (!ports)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		if (!old->listener[i].service->named)
			ports->listener[ports->count++] = old->listener[i];
	vip->next_ports = ports;
	return 0;
}

static int prepare_ports(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	struct ringlb_host *vip;

	list_for_each_entry(vip, &change->vips, touched)
		if (keep_listeners(vip))
			return ringlb_no_memory(extack);

	for_each_edit(change) {
		const struct ringlb_lineup *lineup = edit->lineup;
		struct ringlb_ports *ports;

		if (!lineup)
			continue;
		ports = lineup->service->vip->next_ports;
		ports->listener[ports->count++] = (struct ringlb_listener){
			.span = ringlb_service_span(&lineup->opts),
			.service = lineup->service,
		};
	}

	list_for_each_entry(vip, &change->vips, touched) {
		ringlb_ports_sort(vip->next_ports);
		if (ringlb_ports_overlap(vip->next_ports))
			return ringlb_fail(extack, -EADDRINUSE,
					   "two services would share a protocol, address and port");
	}
	return 0;
}

static int member_cmp(const void *left, const void *right)
{
	const struct ringlb_member *a = left, *b = right;

	return strcmp(a->identity, b->identity);
}

/* Roughly, with its host, and its counters and route on every CPU. */
static size_t backend_size(void)
{
	return sizeof(struct ringlb_backend) + sizeof(struct ringlb_host) +
	       num_possible_cpus() * 2 * __RINGLB_STAT_COUNT * sizeof(u64);
}

static int prepare_members(struct ringlb_change *change, struct edit *edit,
			   struct netlink_ext_ack *extack)
{
	struct ringlb_lineup *lineup = edit->lineup;
	const struct ringlb_lineup *old = ringlb_service_lineup(lineup->service);
	u32 i, added = lineup->count - min(lineup->count, old ? old->count : 0);
	int err;

	if (!take_memory(change, (u64)added * backend_size()))
		return ringlb_no_memory(extack);
	sort(lineup->members, lineup->count, sizeof(*lineup->members), member_cmp, NULL);
	err = ringlb_backends_stage(lineup, edit->after.predecessor == edit->after.donor);
	if (err)
		return refuse_backends(err, extack);

	for (i = 1; i < lineup->count; i++)
		if (!member_cmp(&lineup->members[i - 1], &lineup->members[i]))
			return ringlb_fail(extack, -EEXIST,
					   "two backends of the service would have one id");
	return 0;
}

/* A new backend can clash with a running service, and the other way round. */
static int check_loops(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	const struct ringlb_backend *backend;
	const struct ringlb_member *member;
	const struct ringlb_host *vip;
	int err;

	for_each_edit(change) {
		if (!edit->lineup)
			continue;
		ringlb_for_each_member(member, edit->lineup) {
			err = ringlb_check_loop(member->backend, extack);
			if (err)
				return err;
		}
	}
	list_for_each_entry(vip, &change->vips, touched) {
		hlist_for_each_entry(backend, &vip->backends, host_node) {
			err = ringlb_check_loop(backend, extack);
			if (err)
				return err;
		}
	}
	return 0;
}

static int prepare_exclusive(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	int err;

	for_each_edit(change) {
		if (edit->lineup)
			ringlb_exclusive_note_staged(&change->exclusive, edit->lineup);
		if (edit->running)
			ringlb_exclusive_note_running(&change->exclusive,
						      ringlb_service_lineup(edit->running));
	}
	err = ringlb_exclusive_prepare(&change->exclusive);
	if (err == -EADDRINUSE)
		return ringlb_fail(extack, err,
				   "a backend's port would be shared, and exclusive-backends forbids that");
	return err ? ringlb_no_memory(extack) : 0;
}

static int prepare_backends(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	for_each_edit(change) {
		int err = edit->lineup ? prepare_members(change, edit, extack) : 0;

		if (err)
			return err;
	}
	return check_loops(change, extack) ?: prepare_exclusive(change, extack);
}

static int build_rings(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	for_each_edit(change) {
		if (fatal_signal_pending(current))
			return ringlb_fail(extack, -EINTR, "the change was interrupted");
		if (!edit->lineup)
			continue;
		/* A large ring is checked before it is allocated. This catches many small ones. */
		if (!take_memory(change, 0) || ringlb_lineup_build(edit->lineup))
			return no_memory_for_rings(extack);
		change->memory += ringlb_lineup_built_size(edit->lineup);
	}
	return 0;
}

/* Most namespaces never have a service, and should not pay for the tables. */
static int prepare_tables(struct ringlb_net *rn)
{
	lockdep_assert_held(&rn->lock);
	if (rn->ready)
		return 0;

	if (ringlb_stats_init(rn))
		return -ENOMEM;
	if (ringlb_hosts_init(rn))
		goto free_stats;
	if (ringlb_flows_init(rn))
		goto free_hosts;
	rn->ready = true;
	return 0;

free_hosts:
	ringlb_hosts_free(rn);
free_stats:
	ringlb_stats_free(rn);
	return -ENOMEM;
}

/* Cheap refusals come before the rings are built. */
static int prepare(struct ringlb_net *rn, struct ringlb_change *change,
		   struct netlink_ext_ack *extack)
{
	if (prepare_tables(rn))
		return ringlb_no_memory(extack);

	return find_running(rn, change, extack) ?:
	       check_totals(rn, change, extack) ?:
	       find_succession(change, extack) ?:
	       prepare_services(rn, change, extack) ?:
	       prepare_ports(change, extack) ?:
	       prepare_backends(change, extack) ?:
	       build_rings(change, extack);
}

static void release_vips(struct ringlb_change *change)
{
	struct ringlb_host *vip, *next;

	list_for_each_entry_safe(vip, next, &change->vips, touched) {
		kvfree(vip->next_ports);
		vip->next_ports = NULL;
		vip->arrivals = 0;
		list_del_init(&vip->touched);
	}
}

static void unmark(struct ringlb_service *service)
{
	if (!service)
		return;
	service->named = false;
	service->next = NULL;
}

/*
 * Takes the marks off what runs, and frees the rings now, so that the next change
 * finds their memory. ringlb_change_free() frees the rest.
 */
static void abandon(struct ringlb_change *change)
{
	struct ringlb_member *member;

	release_vips(change);
	ringlb_exclusive_release(&change->exclusive);
	for_each_edit(change) {
		unmark(edit->running);
		if (!edit->lineup)
			continue;
		unmark(edit->lineup->service);
		ringlb_lineup_drop_rings(edit->lineup);
		ringlb_for_each_member(member, edit->lineup)
			if (member->backend)
				ringlb_backend_unstage(member->backend);
	}
}

/* Makes @lineup its service's running one, and reports what differs. It cannot fail. */
void ringlb_change_publish(struct ringlb_lineup *lineup)
{
	struct ringlb_lineup *old = ringlb_service_lineup(lineup->service);
	const struct ringlb_member *member;

	ringlb_service_publish(lineup);
	ringlb_event_service(old, lineup);
	ringlb_for_each_member(member, lineup) {
		ringlb_event_member(lineup, member);
		ringlb_backend_settle(member);
	}
	if (!old)
		return;
	ringlb_for_each_member(member, old)
		if (ringlb_member_is_left_behind(member))
			ringlb_event(RINGLB_EVENT_BACKEND_DELETED, old, member);
	ringlb_lineup_retire(old);
}

static void publish_ports(struct ringlb_change *change)
{
	struct ringlb_host *vip;

	list_for_each_entry(vip, &change->vips, touched)
		ringlb_ports_publish(vip, &vip->ports, &vip->next_ports);
	release_vips(change);
}

static void publish_limits(struct ringlb_net *rn, const struct ringlb_change *change)
{
	if (rn->flow_limit == change->flow_limit && rn->ring_limit == change->ring_limit)
		return;
	rn->flow_limit = change->flow_limit;
	rn->ring_limit = change->ring_limit;
	WRITE_ONCE(rn->max_flows, ringlb_max_flows(rn->flow_limit));
	ringlb_event_limits(rn);
}

/* New services go in before old ones go out, so no port is ever unserved. */
static void publish(struct ringlb_net *rn, struct ringlb_change *change)
{
	rn->generation = rn->generation + 1 ?: 1;
	publish_limits(rn, change);
	ringlb_exclusive_publish(&change->exclusive);

	for_each_edit(change)
		if (edit->running)
			ringlb_service_unlist(rn, edit->running);

	for_each_edit(change) {
		struct ringlb_lineup *lineup = edit->lineup;

		if (!lineup)
			continue;
		lineup->generation = rn->generation;
		ringlb_change_publish(lineup);
		ringlb_service_list(rn, lineup->service);
		unmark(lineup->service);
		edit->lineup = NULL;
	}

	publish_ports(change);

	for_each_edit(change) {
		if (!edit->running || !edit->running->named)
			continue;
		ringlb_event(RINGLB_EVENT_SERVICE_DELETED,
			     ringlb_service_lineup(edit->running), NULL);
		ringlb_service_delete(edit->running);
	}
}

static void update_hooks(struct ringlb_net *rn)
{
	ringlb_ingress_set(rn, rn->fastpath_count);
	if (rn->service_count) {
		ringlb_expire_start(rn);
	} else if (rn->hooked) {
		ringlb_hooks_unregister(rn);
		synchronize_net();
		ringlb_flows_flush(rn);
	}
}

static bool puts_service(const struct ringlb_change *change)
{
	for_each_edit(change)
		if (edit->lineup)
			return true;
	return false;
}

int ringlb_change_commit(struct ringlb_net *rn, struct ringlb_change *change,
			 bool dry_run, struct netlink_ext_ack *extack)
{
	int err;

	lockdep_assert_held(&rn->lock);

	err = prepare(rn, change, extack);
	if (!err && !dry_run && puts_service(change)) {
		err = ringlb_hooks_register(rn);
		if (err)
			NL_SET_ERR_MSG(extack, "the netfilter hooks could not be registered");
	}
	if (err || dry_run) {
		abandon(change);
		return err;
	}
	publish(rn, change);
	update_hooks(rn);
	return 0;
}
