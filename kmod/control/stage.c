// SPDX-License-Identifier: GPL-2.0
/* The commands that stage a change on a socket, and commit it. */
#include "control/change.h"
#include "control/options.h"
#include "control/stage.h"

static int put_backend(struct ringlb_lineup *lineup, const struct nlattr *nest,
		       struct netlink_ext_ack *extack)
{
	struct nlattr *tb[__RINGLB_A_BACKEND_COUNT];
	struct ringlb_member member = {};
	int err;

	err = ringlb_nl_get_backend(tb, &member, nest, extack);
	if (err)
		return err;

	member.weight = ringlb_nl_get_uint(tb[RINGLB_A_BACKEND_WEIGHT], 1);
	member.state_given = tb[RINGLB_A_BACKEND_STATE];
	member.draining = ringlb_nl_get_uint(tb[RINGLB_A_BACKEND_STATE], 0) ==
			  RINGLB_STATE_DRAINING;
	member.deadline_given = tb[RINGLB_A_BACKEND_DEADLINE];
	if (member.deadline_given)
		member.deadline = get_jiffies_64() +
				  msecs_to_jiffies(nla_get_u32(tb[RINGLB_A_BACKEND_DEADLINE]));
	member.has_id = tb[RINGLB_A_BACKEND_ID];
	if (member.has_id)
		nla_strscpy(member.identity, tb[RINGLB_A_BACKEND_ID], sizeof(member.identity));
	else
		ringlb_identity(member.identity, member.addr.word, member.addr.words, member.port);

	err = ringlb_check_member(lineup, &member, extack);
	if (err)
		return err;
	ringlb_claim_init(&member.claim, member.identity, lineup->opts.seed,
			  member.weight * lineup->opts.vnodes);
	return ringlb_lineup_add(lineup, &member) ? ringlb_no_memory(extack) : 0;
}

static int put_backends(struct ringlb_change *change, struct genl_info *info)
{
	const struct nlattr *attr;
	int err, rem;

	if (!change->last)
		return ringlb_fail(info->extack, -EINVAL, "backends must follow their service");
	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, rem) {
		if (nla_type(attr) != RINGLB_A_BACKEND)
			continue;
		err = put_backend(change->last, attr, info->extack);
		if (err)
			return err;
	}
	return 0;
}

static int put_service(struct ringlb_change *change, struct genl_info *info)
{
	struct nlattr *tb[__RINGLB_A_SERVICE_COUNT] = {};
	struct netlink_ext_ack *extack = info->extack;
	struct ringlb_options opts;
	struct ringlb_lineup *lineup;
	int err;

	if (info->attrs[RINGLB_A_SERVICE]) {
		err = nla_parse_nested(tb, ARRAY_SIZE(tb) - 1, info->attrs[RINGLB_A_SERVICE],
				       NULL, extack);
		if (err)
			return err;
	}
	if (!tb[RINGLB_A_SERVICE_NAME] || !tb[RINGLB_A_SERVICE_PROTOCOL] ||
	    !tb[RINGLB_A_SERVICE_ADDR] || !tb[RINGLB_A_SERVICE_PORT])
		return ringlb_fail(extack, -EINVAL,
				   "a service needs a name, a protocol, an address and a port");
	ringlb_nl_get_options(&opts, tb);
	err = ringlb_check_options(&opts, extack);
	if (err)
		return err;

	lineup = ringlb_lineup_alloc(&opts, opts.check_len ?
					    nla_data(tb[RINGLB_A_SERVICE_CHECK]) : NULL);
	if (!lineup)
		return ringlb_no_memory(extack);
	err = ringlb_change_stage(change, opts.name, lineup, extack);
	if (err) {
		ringlb_lineup_free(lineup);
		return err;
	}
	return put_backends(change, info);
}

static int del_service(struct ringlb_change *change, struct genl_info *info)
{
	if (!info->attrs[RINGLB_A_NAME])
		return ringlb_fail(info->extack, -EINVAL, "the request names no service");
	return ringlb_change_stage(change, nla_data(info->attrs[RINGLB_A_NAME]), NULL,
				   info->extack);
}

/* Takes the change with this port id off the list, for the caller alone. */
static struct ringlb_change *take_change(struct ringlb_net *rn, u32 portid)
{
	struct ringlb_change *change;

	lockdep_assert_held(&rn->stage_lock);
	list_for_each_entry(change, &rn->changes, node) {
		if (change->portid == portid) {
			list_del(&change->node);
			return change;
		}
	}
	return NULL;
}

/* A port id is free again just before we hear that its socket has closed. */
static struct ringlb_change *take_own_change(struct ringlb_net *rn, const struct sk_buff *skb,
					     struct genl_info *info)
{
	struct ringlb_change *change = take_change(rn, info->snd_portid);

	if (change && change->sk == NETLINK_CB(skb).sk)
		return change;
	ringlb_change_free(change);
	NL_SET_ERR_MSG(info->extack, "no change has been begun on this socket");
	return NULL;
}

void ringlb_nl_discard(struct ringlb_net *rn, u32 portid)
{
	struct ringlb_change *change;

	mutex_lock(&rn->stage_lock);
	change = take_change(rn, portid);
	mutex_unlock(&rn->stage_lock);
	ringlb_change_free(change);
}

int ringlb_nl_begin(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	struct ringlb_change *change = ringlb_change_alloc();

	mutex_lock(&rn->stage_lock);
	ringlb_change_free(take_change(rn, info->snd_portid));
	if (change) {
		change->sk = NETLINK_CB(skb).sk;
		change->portid = info->snd_portid;
		list_add(&change->node, &rn->changes);
	}
	mutex_unlock(&rn->stage_lock);
	return change ? 0 : ringlb_no_memory(info->extack);
}

static int stage(struct ringlb_change *change, struct genl_info *info)
{
	switch (info->genlhdr->cmd) {
	case RINGLB_CMD_PUT_SERVICE:
		return put_service(change, info);
	case RINGLB_CMD_PUT_BACKENDS:
		return put_backends(change, info);
	default:
		return del_service(change, info);
	}
}

/* A message that fails half way ends the change, so none of it can be committed. */
int ringlb_nl_stage(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	struct ringlb_change *change;
	int err;

	mutex_lock(&rn->stage_lock);
	change = take_own_change(rn, skb, info);
	err = change ? stage(change, info) : -EINVAL;
	if (err) {
		ringlb_change_free(change);
	} else {
		change->messages++;
		list_add(&change->node, &rn->changes);
	}
	mutex_unlock(&rn->stage_lock);
	return err;
}

static int commit(struct ringlb_net *rn, struct ringlb_change *change, struct genl_info *info)
{
	struct nlattr *limits[__RINGLB_A_LIMITS_COUNT] = {};
	struct nlattr **tb = info->attrs;
	int err;

	if (!tb[RINGLB_A_STAGED] || nla_get_u32(tb[RINGLB_A_STAGED]) != change->messages)
		return ringlb_fail(info->extack, -EINVAL,
				   "a part of the change was refused or lost");
	if (ringlb_nl_get_uint(tb[RINGLB_A_GENERATION], rn->generation) != rn->generation)
		return ringlb_fail(info->extack, -ESTALE,
				   "the configuration has changed since it was read");
	if (tb[RINGLB_A_LIMITS]) {
		err = nla_parse_nested(limits, ARRAY_SIZE(limits) - 1, tb[RINGLB_A_LIMITS], NULL,
				       info->extack);
		if (err)
			return err;
	}
	change->flow_limit = ringlb_nl_get_uint(limits[RINGLB_A_LIMITS_FLOWS], rn->flow_limit);
	change->ring_limit = limits[RINGLB_A_LIMITS_RING_MEMORY] ?
			     nla_get_u64(limits[RINGLB_A_LIMITS_RING_MEMORY]) : rn->ring_limit;
	return ringlb_change_commit(rn, change, tb[RINGLB_A_DRY_RUN], info->extack);
}

int ringlb_nl_commit(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	struct ringlb_change *change;
	int err;

	mutex_lock(&rn->stage_lock);
	change = take_own_change(rn, skb, info);
	mutex_unlock(&rn->stage_lock);
	if (!change)
		return -EINVAL;

	mutex_lock(&rn->lock);
	err = commit(rn, change, info);
	mutex_unlock(&rn->lock);
	ringlb_change_free(change);
	return err;
}
