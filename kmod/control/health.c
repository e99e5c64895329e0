// SPDX-License-Identifier: GPL-2.0
/* The commands that serve a health checker. */
#include "control/change.h"
#include "control/health.h"
#include "flow/open.h"
#include "shared/mode.h"

/* Returns how many members of @next have changed, or an error. */
static int read_health(struct ringlb_lineup *next, const struct ringlb_lineup *running,
		       struct genl_info *info)
{
	const struct nlattr *attr;
	int err, rem, changed = 0;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, rem) {
		struct nlattr *tb[__RINGLB_A_BACKEND_COUNT];
		const struct ringlb_backend *backend;
		struct ringlb_member named = {};
		enum ringlb_health health;

		if (nla_type(attr) != RINGLB_A_BACKEND)
			continue;
		err = ringlb_nl_get_backend(tb, &named, attr, info->extack);
		if (err)
			return err;
		if (!tb[RINGLB_A_BACKEND_HEALTH])
			return ringlb_fail(info->extack, -EINVAL, "a backend's health is missing");
		backend = ringlb_backend_find(running->service, &named.addr, named.port);
		if (!backend)
			continue;
		health = nla_get_u8(tb[RINGLB_A_BACKEND_HEALTH]);
		if (health == RINGLB_HEALTH_CHECKING)
			continue;
		next->members[backend->member - running->members].health = health;
		changed += health != backend->member->health;
	}
	return changed;
}

static int set_health(const struct ringlb_lineup *running, struct genl_info *info)
{
	struct ringlb_lineup *next = ringlb_lineup_clone(running);
	int changed;

	if (!next)
		return ringlb_no_memory(info->extack);
	changed = read_health(next, running, info);
	if (changed > 0 && ringlb_lineup_build(next))
		changed = ringlb_no_memory(info->extack);
	if (changed <= 0) {
		ringlb_lineup_free(next);
		return changed;
	}
	ringlb_change_publish(next);
	return 0;
}

int ringlb_nl_set_health(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	const struct nlattr *name = info->attrs[RINGLB_A_NAME];
	const struct ringlb_service *service;
	int err = 0;

	mutex_lock(&rn->lock);
	rn->heartbeat = get_jiffies_64();
	service = name ? ringlb_service_named(rn, nla_data(name)) : NULL;
	if (service && ringlb_service_lineup(service)->opts.checker != RINGLB_CHECKER_NONE)
		err = set_health(ringlb_service_lineup(service), info);
	mutex_unlock(&rn->lock);
	return err;
}

static int pin(struct ringlb_net *rn, struct genl_info *info)
{
	const struct ringlb_lineup *lineup = ringlb_nl_get_service(info);
	struct nlattr *tb[__RINGLB_A_BACKEND_COUNT];
	struct ringlb_member named = {};
	struct ringlb_backend *backend;
	struct ringlb_tuple request;
	int err;

	if (IS_ERR(lineup))
		return PTR_ERR(lineup);
	if (!ringlb_mode_is_direct(lineup->opts.mode))
		return ringlb_fail(info->extack, -EOPNOTSUPP,
				   "in mode nat, check the backend at its own address");
	if (!info->attrs[RINGLB_A_BACKEND])
		return ringlb_fail(info->extack, -EINVAL, "the request names no backend");
	err = ringlb_nl_get_backend(tb, &named, info->attrs[RINGLB_A_BACKEND], info->extack) ?:
	      ringlb_nl_get_request(info, &lineup->opts, &request);
	if (err)
		return err;

	backend = ringlb_backend_find(lineup->service, &named.addr, named.port);
	if (!backend)
		return ringlb_fail(info->extack, -ENOENT, "the service has no such backend");
	err = ringlb_pin(rn, backend, &request);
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
