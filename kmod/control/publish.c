// SPDX-License-Identifier: GPL-2.0
/* The part of a change that packets see. Nothing here can fail. */
#include <linux/netdevice.h>

#include "control/edit.h"
#include "control/event.h"
#include "control/health.h"
#include "control/prepare.h"
#include "control/publish.h"
#include "datapath/devices.h"
#include "datapath/hooks.h"
#include "flow/evict.h"
#include "flow/expire.h"
#include "service/exclusive.h"

/* Makes @lineup its service's running one, and reports what differs. */
void ringlb_publish_lineup(struct ringlb_lineup *lineup)
{
	struct ringlb_lineup *old = ringlb_service_lineup(lineup->service);
	const struct ringlb_member *member;
	bool cuts = false;

	ringlb_service_publish(lineup);
	ringlb_event_service(old, lineup);
	ringlb_for_each_member(member, lineup) {
		ringlb_event_member(lineup, member);
		cuts |= ringlb_backend_settle(lineup, member);
	}
	/* Packets find those flows cut already, but an idle connection's ends do not know. */
	if (cuts)
		mod_delayed_work(system_dfl_wq, &lineup->service->rn->expire_work, 0);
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
	ringlb_release_vips(change);
}

static void publish_limits(struct ringlb_net *rn, const struct ringlb_change *change)
{
	if (rn->flow_limit == change->flow_limit && rn->ring_limit == change->ring_limit)
		return;
	rn->flow_limit = change->flow_limit;
	rn->ring_limit = change->ring_limit;
	WRITE_ONCE(rn->max_flows, ringlb_max_flows(rn->flow_limit));
	/* What the shards have been promised may be more than the new cap. */
	ringlb_entries(rn);
	ringlb_event_limits(rn);
}

/* New services go in before old ones go out, so no port is ever unserved. */
static void publish_services(struct ringlb_net *rn, struct ringlb_change *change)
{
	rn->generation = rn->generation + 1 ?: 1;
	publish_limits(rn, change);
	ringlb_exclusive_publish(&change->exclusive);

	ringlb_for_each_edit(change)
		if (edit->running)
			ringlb_service_unlist(rn, edit->running);

	ringlb_for_each_edit(change) {
		struct ringlb_lineup *lineup = edit->lineup;

		if (!lineup)
			continue;
		lineup->generation = rn->generation;
		ringlb_health_drop_reasons(lineup);
		ringlb_publish_lineup(lineup);
		ringlb_service_list(rn, lineup->service);
		ringlb_unmark(lineup->service);
		edit->lineup = NULL;
	}

	publish_ports(change);

	ringlb_for_each_edit(change) {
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
	if (!rn->mark_count)
		ringlb_mark_hooks_unregister(rn);
	if (rn->service_count) {
		ringlb_expire_start(rn);
	} else if (rn->hooked) {
		ringlb_hooks_unregister(rn);
		synchronize_net();
		ringlb_flows_flush(rn);
	}
}

void ringlb_publish(struct ringlb_net *rn, struct ringlb_change *change)
{
	publish_services(rn, change);
	update_hooks(rn);
}
