// SPDX-License-Identifier: GPL-2.0
/* The end of a drain: telling of it, and deleting what was leaving. */
#include "control/change.h"
#include "control/drain.h"
#include "control/event.h"
#include "control/netlink.h"
#include "service/backend.h"

/* A flow closes with its second FIN, and the acknowledgment of that must still get through. */
#define LINGER	HZ

static void report_drained(struct ringlb_net *rn)
{
	struct ringlb_backend *backend, *next;

	list_for_each_entry_safe(backend, next, &rn->draining, drain_node) {
		if (atomic_read(&backend->open) || atomic_read(&backend->ties))
			continue;
		list_del_init(&backend->drain_node);
		backend->drained = get_jiffies_64();
		ringlb_event(RINGLB_EVENT_BACKEND_DRAINED,
			     ringlb_service_lineup(backend->service), backend->member);
	}
}

/* It has been reported as drained. But a peer's flows on it may yet fail over to this host. */
static bool has_left(const struct ringlb_member *member)
{
	const struct ringlb_backend *backend = member->backend;
	u64 now = get_jiffies_64();

	return member->leaving && list_empty(&backend->drain_node) &&
	       time_after_eq64(now, backend->drained + LINGER) &&
	       (!backend->host->rn->sharing || !member->deadline ||
		time_after_eq64(now, member->deadline));
}

/* A partial put that deletes the backends that have left. */
static struct ringlb_lineup *put_without_leavers(const struct ringlb_lineup *running)
{
	struct ringlb_lineup *lineup = ringlb_lineup_like(running);
	const struct ringlb_member *member;

	if (!lineup)
		return NULL;
	lineup->partial = true;
	ringlb_for_each_member(member, running) {
		struct ringlb_member gone = {
			.addr = member->addr, .port = member->port, .deleted = true,
		};

		if (has_left(member) && ringlb_lineup_add(lineup, &gone)) {
			ringlb_lineup_free(lineup);
			return NULL;
		}
	}
	return lineup;
}

static int stage_departures(struct ringlb_change *change, struct list_head *drafts,
			    const struct ringlb_lineup *running)
{
	const struct ringlb_member *member;
	struct ringlb_lineup *lineup = NULL;
	u32 left = 0;
	int err;

	ringlb_for_each_member(member, running)
		left += has_left(member);
	if (!running->leaving || left < running->count) {
		if (!left)
			return 0;
		lineup = put_without_leavers(running);
		if (!lineup)
			return -ENOMEM;
	}
	err = ringlb_journal_draft(drafts, running->opts.name, !lineup) ?:
	      ringlb_change_stage(change, running->opts.name, lineup, NULL);
	if (err && lineup)
		ringlb_lineup_free(lineup);
	return err;
}

static int commit_departures(struct ringlb_net *rn, struct ringlb_change *change,
			     struct list_head *drafts)
{
	const struct ringlb_service *service;
	int err;

	list_for_each_entry(service, &rn->leaving, leaving_node) {
		err = stage_departures(change, drafts, ringlb_service_lineup(service));
		if (err)
			return err;
		cond_resched();
	}
	if (!change->edit_count)
		return 0;
	change->flow_limit = rn->flow_limit;
	change->ring_limit = rn->ring_limit;
	err = ringlb_change_commit(rn, change, false, NULL);
	if (!err)
		ringlb_journal_record(&ringlb_control(rn->net)->journal, drafts, rn->generation);
	return err;
}

/* One change, like an operator's. It is tried again for as long as anything is leaving. */
static void delete_leavers(struct ringlb_net *rn)
{
	struct ringlb_change *change = ringlb_change_alloc();
	LIST_HEAD(drafts);

	if (!change || commit_departures(rn, change, &drafts) || !list_empty(&rn->leaving))
		queue_delayed_work(system_dfl_wq, &rn->drain_work, HZ);
	ringlb_journal_discard(&drafts);
	ringlb_change_free(change);
}

void ringlb_drain_work(struct work_struct *work)
{
	struct ringlb_net *rn = container_of(work, struct ringlb_net, drain_work.work);

	mutex_lock(&rn->lock);
	if (!rn->closing) {
		report_drained(rn);
		if (!list_empty(&rn->leaving))
			delete_leavers(rn);
	}
	mutex_unlock(&rn->lock);
}
