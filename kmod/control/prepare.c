// SPDX-License-Identifier: GPL-2.0
/* The part of a change that can fail. It builds aside, where no packet looks. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "control/edit.h"
#include "control/health.h"
#include "control/match.h"
#include "control/options.h"
#include "control/prepare.h"
#include "flow/flow.h"
#include "service/exclusive.h"
#include "service/listen.h"

/* The service of a running seat, which may be NULL. */
static struct ringlb_service *service_at(struct ringlb_seat *seat)
{
	return seat ? container_of(seat, struct ringlb_edit, before)->running : NULL;
}

static void touch_vip(struct ringlb_change *change, struct ringlb_host *vip)
{
	if (!list_empty(&vip->touched))
		return;
	ringlb_host_hold(vip);
	list_add_tail(&vip->touched, &change->vips);
}

static const struct ringlb_match *running_match(const struct ringlb_service *service)
{
	return &ringlb_service_lineup(service)->opts.match;
}

static int find_running(struct ringlb_net *rn, struct ringlb_change *change,
			struct netlink_ext_ack *extack)
{
	ringlb_for_each_edit(change) {
		struct ringlb_service *service = ringlb_service_named(rn, edit->name);

		if (!service && !edit->lineup)
			return ringlb_fail(extack, -ENOENT,
					   "there is no service of that name");
		if (!service)
			continue;
		if (!ringlb_match_is_known(running_match(service), change->revision))
			return ringlb_fail(extack, -EOPNOTSUPP,
					   "a service of that name matches more than this client can describe; use a newer one");
		edit->running = service;
		service->named = true;
	}
	return 0;
}

static int refuse_backends(int err, struct netlink_ext_ack *extack)
{
	if (err == -EEXIST)
		return ringlb_fail(extack, err, "the service would have one backend twice");
	return ringlb_no_memory(extack);
}

/* Only who checks may differ, since that follows from words that a client may spell anew. */
static bool keeps_backends_valid(const struct ringlb_options *running,
				 const struct ringlb_options *staged)
{
	struct ringlb_options same;

	memcpy(&same, staged, sizeof(same));
	same.checker = running->checker;
	return !memcmp(&same, running, sizeof(same));
}

/* Adds the running backends that a partial put leaves as they are. */
static int complete_partial(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	ringlb_for_each_edit(change) {
		const struct ringlb_lineup *running;
		int err;

		if (!edit->lineup || !edit->lineup->partial)
			continue;
		running = edit->running ? ringlb_service_lineup(edit->running) : NULL;
		if (!running || !keeps_backends_valid(&running->opts, &edit->lineup->opts))
			return ringlb_fail(extack, -EINVAL,
					   "a partial put needs a running service with the same options");
		err = ringlb_lineup_complete(edit->lineup, running);
		if (err == -ENOENT)
			return ringlb_fail(extack, err, "the service has no such backend");
		if (err)
			return refuse_backends(err, extack);
		err = ringlb_check_size(edit->lineup->count, edit->lineup->vnodes, extack);
		if (err)
			return err;
	}
	return 0;
}

static void add_seat(struct ringlb_seats *seats, struct ringlb_seat *seat,
		     const struct ringlb_lineup *lineup, struct ringlb_seat *namesake)
{
	seat->match = &lineup->opts.match;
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

	ringlb_for_each_edit(change) {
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
static void ignore_echoed_states(struct ringlb_edit *edit)
{
	const struct ringlb_backend *backend;
	struct ringlb_member *member;

	if (edit->lineup->revision != 1 || !edit->running || !edit->before.is_predecessor ||
	    edit->after.predecessor == &edit->before ||
	    ringlb_keeps_vip(edit->before.match, edit->after.match))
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

static int inherit_settings(struct ringlb_edit *edit, struct netlink_ext_ack *extack)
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

static int attach(struct ringlb_lineup *lineup, struct ringlb_service *service)
{
	const struct ringlb_match *match = &lineup->opts.match;

	lineup->service = service;
	service->named = true;
	service->next = lineup;
	if (!ringlb_service_lineup(service) || !ringlb_site_cmp(match, running_match(service)))
		return 0;
	service->wider_vip = ringlb_host_get_site(service->rn, match);
	return service->wider_vip ? 0 : -ENOMEM;
}

/* Each lineup goes on in its donor's service, which has the flows, or in a new one. */
static int prepare_services(struct ringlb_net *rn, struct ringlb_change *change,
			    struct netlink_ext_ack *extack)
{
	ringlb_for_each_edit(change) {
		struct ringlb_service *service = service_at(edit->after.donor);
		int err;

		if (!edit->lineup)
			continue;
		err = inherit_settings(edit, extack);
		if (err)
			return err;
		if (service)
			refcount_inc(&service->refs);
		else if (ringlb_change_take(change, sizeof(*service) + sizeof(*service->vip)))
			service = ringlb_service_alloc(rn, &edit->lineup->opts.match);
		if (!service || attach(edit->lineup, service))
			return ringlb_no_memory(extack);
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

	ringlb_for_each_edit(change) {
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

static struct ringlb_host *next_vip(const struct ringlb_service *service)
{
	return service->wider_vip ?: service->vip;
}

/* Of a service that the change names. Most changes leave all ports as they are. */
static void touch_vips(struct ringlb_change *change, const struct ringlb_service *service)
{
	if (service->next && ringlb_service_lineup(service) &&
	    ringlb_match_equal(&service->next->opts.match, running_match(service)))
		return;
	touch_vip(change, service->vip);
	touch_vip(change, next_vip(service));
}

static int prepare_ports(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	struct ringlb_host *vip;
	int err;

	ringlb_for_each_edit(change) {
		if (edit->running)
			touch_vips(change, edit->running);
		if (edit->lineup)
			touch_vips(change, edit->lineup->service);
	}
	ringlb_for_each_edit(change) {
		vip = edit->lineup ? next_vip(edit->lineup->service) : NULL;
		if (!vip || list_empty(&vip->touched))
			continue;
		edit->lineup->service->next_arrival = vip->arrivals;
		vip->arrivals = edit->lineup->service;
	}

	list_for_each_entry(vip, &change->vips, touched) {
		err = ringlb_listen_prepare(vip);
		if (err == -EADDRINUSE)
			return ringlb_fail(extack, err,
					   "two services would share a protocol, address and port, and neither lies inside the other");
		if (err)
			return ringlb_no_memory(extack);
	}
	return 0;
}

/* Roughly, with its host, and its counters and route on every CPU. */
static size_t backend_size(void)
{
	return sizeof(struct ringlb_backend) + sizeof(struct ringlb_host) +
	       num_possible_cpus() * 2 * __RINGLB_STAT_COUNT * sizeof(u64);
}

static int prepare_members(struct ringlb_change *change, struct ringlb_edit *edit,
			   struct netlink_ext_ack *extack)
{
	struct ringlb_lineup *lineup = edit->lineup;
	const struct ringlb_lineup *old = ringlb_service_lineup(lineup->service);
	u32 i, added = lineup->count - min(lineup->count, old ? old->count : 0);
	int err;

	if (!ringlb_change_take(change, (u64)added * backend_size()))
		return ringlb_no_memory(extack);
	ringlb_lineup_sort(lineup);
	err = ringlb_backends_stage(lineup, edit->after.predecessor == edit->after.donor);
	if (err)
		return refuse_backends(err, extack);
	ringlb_health_stage(lineup);

	for (i = 1; i < lineup->count; i++)
		if (!strcmp(lineup->members[i - 1].identity, lineup->members[i].identity))
			return ringlb_fail(extack, -EEXIST,
					   "two backends of the service would have one id");
	return 0;
}

static int check_members(const struct ringlb_lineup *lineup, struct netlink_ext_ack *extack)
{
	const struct ringlb_member *member;
	int err;

	ringlb_for_each_member(member, lineup) {
		err = ringlb_check_loop(member->backend, extack);
		if (err)
			return err;
	}
	return 0;
}

static int check_running_members(struct ringlb_net *rn, struct netlink_ext_ack *extack)
{
	struct ringlb_service *service, *next;
	int err;

	rbtree_postorder_for_each_entry_safe(service, next, &rn->services, node) {
		err = check_members(ringlb_service_lineup(service), extack);
		if (err)
			return err;
		cond_resched();
	}
	return 0;
}

/* A new backend can clash with a running service, and the other way round. */
static int check_loops(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	const struct ringlb_backend *backend;
	const struct ringlb_host *vip;
	int err;

	ringlb_for_each_edit(change) {
		err = edit->lineup ? check_members(edit->lineup, extack) : 0;
		if (err)
			return err;
	}
	list_for_each_entry(vip, &change->vips, touched) {
		/* Nothing lists the backends that lie inside a prefix. */
		if (vip->arrivals && vip->arrivals->next->opts.match.host_bits)
			return check_running_members(vip->rn, extack);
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

	ringlb_for_each_edit(change) {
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
	ringlb_for_each_edit(change) {
		int err = edit->lineup ? prepare_members(change, edit, extack) : 0;

		if (err)
			return err;
	}
	return check_loops(change, extack) ?: prepare_exclusive(change, extack);
}

static int build_rings(struct ringlb_change *change, struct netlink_ext_ack *extack)
{
	ringlb_for_each_edit(change) {
		if (fatal_signal_pending(current))
			return ringlb_fail(extack, -EINTR, "the change was interrupted");
		if (!edit->lineup)
			continue;
		/* A large ring is checked before it is allocated. This catches many small ones. */
		if (!ringlb_change_take(change, 0) || ringlb_lineup_build(edit->lineup))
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
int ringlb_prepare(struct ringlb_net *rn, struct ringlb_change *change,
		   struct netlink_ext_ack *extack)
{
	if (prepare_tables(rn))
		return ringlb_no_memory(extack);

	return find_running(rn, change, extack) ?:
	       complete_partial(change, extack) ?:
	       check_totals(rn, change, extack) ?:
	       find_succession(change, extack) ?:
	       prepare_services(rn, change, extack) ?:
	       prepare_ports(change, extack) ?:
	       prepare_backends(change, extack) ?:
	       build_rings(change, extack);
}

void ringlb_release_vips(struct ringlb_change *change)
{
	struct ringlb_host *vip, *next;

	list_for_each_entry_safe(vip, next, &change->vips, touched) {
		kvfree(vip->next_ports);
		vip->next_ports = NULL;
		vip->arrivals = NULL;
		list_del_init(&vip->touched);
		ringlb_host_put(vip);
	}
}

void ringlb_unmark(struct ringlb_service *service)
{
	if (!service)
		return;
	service->named = false;
	service->next = NULL;
	if (service->wider_vip)
		ringlb_host_put(service->wider_vip);
	service->wider_vip = NULL;
}

/*
 * Takes the marks off what runs, and frees the rings now, so that the next change
 * finds their memory. ringlb_change_free() frees the rest.
 */
void ringlb_abandon(struct ringlb_change *change)
{
	struct ringlb_member *member;

	ringlb_release_vips(change);
	ringlb_exclusive_release(&change->exclusive);
	ringlb_for_each_edit(change) {
		ringlb_unmark(edit->running);
		if (!edit->lineup)
			continue;
		ringlb_unmark(edit->lineup->service);
		ringlb_lineup_drop_rings(edit->lineup);
		ringlb_for_each_member(member, edit->lineup)
			if (member->backend)
				ringlb_backend_unstage(member->backend);
	}
}
