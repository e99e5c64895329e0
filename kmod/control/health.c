// SPDX-License-Identifier: GPL-2.0
/* The health of backends: what a change and a checker do to it, and the checker's commands. */
#include "control/change.h"
#include "control/health.h"
#include "control/options.h"
#include "control/publish.h"
#include "flow/open.h"
#include "shared/mode.h"
#include "shared/protocol.h"

static struct ringlb_control *control_of(const struct ringlb_lineup *lineup)
{
	return ringlb_control(lineup->service->rn->net);
}

static bool checks_at_once(const struct ringlb_control *control)
{
	return control->promised_until && time_before64(get_jiffies_64(), control->promised_until);
}

/* What is known of its health is from before it was started, or started again. */
static bool needs_fresh_check(const struct ringlb_member *member)
{
	const struct ringlb_member *running = member->backend->member;

	return !member->health_given && (!running || (running->draining && !member->draining));
}

/* For a lineup that is being prepared, once its members have inherited their health. */
void ringlb_health_stage(struct ringlb_lineup *lineup)
{
	struct ringlb_control *control = control_of(lineup);
	bool checked = lineup->opts.checker == RINGLB_CHECKER_DAEMON && checks_at_once(control);
	struct ringlb_member *member;

	control->epoch = control->epoch + 1 ?: 1;
	ringlb_for_each_member(member, lineup) {
		if (checked && needs_fresh_check(member)) {
			member->health = RINGLB_HEALTH_CHECKING;
			member->epoch = control->epoch;
		} else if (member->health == RINGLB_HEALTH_CHECKING) {
			member->epoch = member->backend->member->epoch;
		}
	}
}

static void set_reason(struct ringlb_backend *backend, const struct nlattr *reason)
{
	kfree(backend->reason);
	/* With no memory it has no reason, and its health is still right. */
	backend->reason = reason ? nla_strdup(reason, GFP_KERNEL) : NULL;
}

/* Just before a change publishes @lineup: a reason goes with the verdict that it explained. */
void ringlb_health_drop_reasons(const struct ringlb_lineup *lineup)
{
	const struct ringlb_lineup *old = ringlb_service_lineup(lineup->service);
	const struct ringlb_member *member, *running;

	ringlb_for_each_member(member, lineup) {
		running = member->backend->member;
		if (running && (running->health != member->health ||
				running->epoch != member->epoch ||
				old->opts.checker != lineup->opts.checker))
			set_reason(member->backend, NULL);
	}
}

/* Sets a member's health in @next, a copy of its lineup that is made when first needed. */
static int set_health(struct ringlb_lineup **next, const struct ringlb_member *member,
		      enum ringlb_health health)
{
	const struct ringlb_lineup *running = ringlb_service_lineup(member->backend->service);
	struct ringlb_member *copy;

	if (!*next && health == member->health)
		return 0;
	*next = *next ?: ringlb_lineup_clone(running);
	if (!*next)
		return -ENOMEM;
	copy = &(*next)->members[member - running->members];
	copy->health = health;
	copy->epoch = 0;
	return 0;
}

static int lapse_service(const struct ringlb_lineup *running)
{
	struct ringlb_lineup *next = NULL;
	const struct ringlb_member *member;

	ringlb_for_each_member(member, running)
		if (member->epoch && set_health(&next, member, RINGLB_HEALTH_UP))
			return -ENOMEM;
	if (!next)
		return 0;
	if (ringlb_lineup_build(next)) {
		ringlb_lineup_free(next);
		return -ENOMEM;
	}
	ringlb_publish_lineup(next);
	return 0;
}

/* The daemon has fallen silent, so no backend may wait for its verdict any longer. */
void ringlb_health_lapse_work(struct work_struct *work)
{
	struct ringlb_control *control = container_of(work, struct ringlb_control, lapse_work.work);
	struct ringlb_net *rn = control->rn;
	struct rb_node *node;
	int err = 0;

	mutex_lock(&rn->lock);
	node = checks_at_once(control) ? NULL : rb_first(&rn->services);
	for (; node && !err; node = rb_next(node)) {
		const struct ringlb_service *service = rb_entry(node, struct ringlb_service, node);

		err = lapse_service(ringlb_service_lineup(service));
		cond_resched();
	}
	if (err || checks_at_once(control))
		queue_delayed_work(system_dfl_wq, &control->lapse_work, HZ);
	mutex_unlock(&rn->lock);
}

/* One BACKEND of SET_HEALTH. */
struct report {
	struct ringlb_backend *backend;	/* NULL if the report does not count */
	enum ringlb_health health;
	const struct nlattr *reason;
};

static int get_report(struct report *report, const struct ringlb_service *service,
		      const struct nlattr *attr, struct genl_info *info)
{
	struct nlattr *tb[__RINGLB_A_BACKEND_COUNT];
	struct ringlb_member named = {};
	u32 epoch;
	int err;

	*report = (struct report){};
	if (nla_type(attr) != RINGLB_A_BACKEND)
		return 0;
	err = ringlb_nl_get_backend(tb, &named, attr, info->extack);
	if (err)
		return err;
	if (!tb[RINGLB_A_BACKEND_HEALTH])
		return ringlb_fail(info->extack, -EINVAL, "a backend's health is missing");
	report->health = nla_get_u8(tb[RINGLB_A_BACKEND_HEALTH]);
	report->reason = tb[RINGLB_A_BACKEND_REASON];
	report->backend = ringlb_backend_find(service, &named.addr, named.port);

	/* An older daemon, which has taken over, would not say it again. */
	epoch = report->backend ? report->backend->member->epoch : 0;
	if (epoch && info->genlhdr->version >= RINGLB_REVISION_TIERS &&
	    epoch != ringlb_nl_get_uint(tb[RINGLB_A_BACKEND_EPOCH], 0))
		report->backend = NULL;
	return 0;
}

static int take_verdicts(struct ringlb_lineup **next, const struct ringlb_service *service,
			 struct genl_info *info)
{
	const struct nlattr *attr;
	struct report report;
	int err, rem;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, rem) {
		err = get_report(&report, service, attr, info);
		if (err)
			return err;
		if (report.backend && report.health != RINGLB_HEALTH_CHECKING &&
		    set_health(next, report.backend->member, report.health))
			return ringlb_no_memory(info->extack);
	}
	return *next && ringlb_lineup_build(*next) ? ringlb_no_memory(info->extack) : 0;
}

static int take_reports(const struct ringlb_service *service, struct genl_info *info)
{
	struct ringlb_lineup *next = NULL;
	const struct nlattr *attr;
	struct report report;
	int err, rem;

	err = take_verdicts(&next, service, info);
	if (err) {
		if (next)
			ringlb_lineup_free(next);
		return err;
	}
	/* The reasons go first, so that the events have them. */
	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, rem)
		if (!get_report(&report, service, attr, info) && report.backend)
			set_reason(report.backend, report.reason);
	if (next)
		ringlb_publish_lineup(next);
	return 0;
}

static void take_heartbeat(struct ringlb_net *rn, struct genl_info *info)
{
	struct ringlb_control *control = ringlb_control(rn->net);
	unsigned long promise = msecs_to_jiffies(RINGLB_HEALTH_STALE);

	/* Newer tools other than the daemon report health too, and are no sign of its life. */
	if (!info->attrs[RINGLB_A_NAME] || info->genlhdr->version < RINGLB_REVISION_TIERS)
		rn->heartbeat = get_jiffies_64();
	if (!info->attrs[RINGLB_A_CHECKS_AT_ONCE])
		return;
	control->promised_until = get_jiffies_64() + promise;
	mod_delayed_work(system_dfl_wq, &control->lapse_work, promise);
}

int ringlb_nl_set_health(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	const struct nlattr *name = info->attrs[RINGLB_A_NAME];
	const struct ringlb_service *service;
	int err = 0;

	mutex_lock(&rn->lock);
	take_heartbeat(rn, info);
	service = name ? ringlb_service_named(rn, nla_data(name)) : NULL;
	if (service && ringlb_service_lineup(service)->opts.checker != RINGLB_CHECKER_NONE)
		err = take_reports(service, info);
	mutex_unlock(&rn->lock);
	return err;
}

/* A check of a NAT service goes to the backend's own address, at any port. */
static int get_plain_request(struct genl_info *info, const struct ringlb_match *service,
			     const struct ringlb_addr *backend, struct ringlb_tuple *request)
{
	u8 protocol = ringlb_nl_get_uint(info->attrs[RINGLB_A_PROTOCOL],
					 ringlb_match_nth_protocol(service, 0));
	struct ringlb_match match = { .addr = *backend };

	if (!ringlb_match_add_protocol(&match, protocol) || !info->attrs[RINGLB_A_VIRTUAL_PORT])
		return ringlb_fail(info->extack, -EINVAL, "the check needs a protocol and a port");
	ringlb_match_add_ports(&match, 1, U16_MAX);
	return ringlb_nl_get_request(info, &match, request);
}

static int pin(struct ringlb_net *rn, struct genl_info *info)
{
	const struct ringlb_lineup *lineup = ringlb_nl_get_service(info);
	struct nlattr *tb[__RINGLB_A_BACKEND_COUNT];
	struct ringlb_member named = {};
	struct ringlb_backend *backend;
	struct ringlb_tuple request;
	struct ringlb_pool pool;
	bool direct;
	int err;

	if (IS_ERR(lineup))
		return PTR_ERR(lineup);
	direct = ringlb_mode_is_direct(lineup->opts.mode);
	if (!direct && lineup->opts.snat != RINGLB_SNAT_RANGE)
		return ringlb_fail(info->extack, -EOPNOTSUPP,
				   "in mode nat, check the backend at its own address");
	if (!info->attrs[RINGLB_A_BACKEND])
		return ringlb_fail(info->extack, -EINVAL, "the request names no backend");
	err = ringlb_nl_get_backend(tb, &named, info->attrs[RINGLB_A_BACKEND], info->extack) ?:
	      (direct ? ringlb_nl_get_request(info, &lineup->opts.match, &request) :
			get_plain_request(info, &lineup->opts.match, &named.addr, &request));
	if (err)
		return err;

	backend = ringlb_backend_find(lineup->service, &named.addr, named.port);
	if (!backend)
		return ringlb_fail(info->extack, -ENOENT, "the service has no such backend");
	if (!direct)
		ringlb_pool_of_range(&pool, &lineup->opts, NULL);
	err = ringlb_pin(rn, backend, &request, direct ? NULL : &pool);
	return err ? ringlb_fail(info->extack, err, "the flow table has no room") : 0;
}

int ringlb_nl_pin(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	int err;

	mutex_lock(&rn->lock);
	err = pin(rn, info);
	mutex_unlock(&rn->lock);
	return err;
}
