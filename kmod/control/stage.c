// SPDX-License-Identifier: GPL-2.0
/* The commands that stage a change on a socket, and commit it. */
#include "control/change.h"
#include "control/match.h"
#include "control/options.h"
#include "control/stage.h"

/* The change that one socket has begun. */
struct stage {
	struct list_head node;
	const struct sock *sk;		/* only compared */
	u32 portid;
	u32 messages;
	struct ringlb_change *change;
	struct list_head drafts;	/* for the journal, one for each name */
};

static void stage_free(struct stage *stage)
{
	if (!stage)
		return;
	ringlb_change_free(stage->change);
	ringlb_journal_discard(&stage->drafts);
	kfree(stage);
}

static struct stage *stage_alloc(const struct sk_buff *skb, struct genl_info *info)
{
	struct stage *stage = kzalloc(sizeof(*stage), GFP_KERNEL);

	if (!stage)
		return NULL;
	stage->sk = NETLINK_CB(skb).sk;
	stage->portid = info->snd_portid;
	INIT_LIST_HEAD(&stage->drafts);
	stage->change = ringlb_change_alloc();
	if (stage->change)
		return stage;
	kfree(stage);
	return NULL;
}

/* On success the change owns @lineup, which is NULL for a deletion. */
static int stage_name(struct stage *stage, const char *name, struct ringlb_lineup *lineup,
		      struct netlink_ext_ack *extack)
{
	if (ringlb_journal_draft(&stage->drafts, name, !lineup))
		return ringlb_no_memory(extack);
	return ringlb_change_stage(stage->change, name, lineup, extack);
}

static int put_backend(struct ringlb_lineup *lineup, const struct nlattr *nest,
		       struct netlink_ext_ack *extack)
{
	struct ringlb_member member = {};
	int err;

	err = ringlb_nl_get_member(&member, &lineup->opts, nest, extack) ?:
	      ringlb_check_member(lineup, &member, extack);
	if (err)
		return err;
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

static int put_service(struct stage *stage, struct genl_info *info)
{
	struct nlattr *tb[__RINGLB_A_SERVICE_COUNT] = {};
	struct netlink_ext_ack *extack = info->extack;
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
	lineup = ringlb_nl_get_lineup(tb, info->genlhdr->version, extack);
	if (IS_ERR(lineup))
		return PTR_ERR(lineup);
	lineup->partial = info->attrs[RINGLB_A_PARTIAL];
	err = stage_name(stage, lineup->opts.name, lineup, extack);
	if (err) {
		ringlb_lineup_free(lineup);
		return err;
	}
	return put_backends(stage->change, info);
}

static int del_service(struct stage *stage, struct genl_info *info)
{
	if (!info->attrs[RINGLB_A_NAME])
		return ringlb_fail(info->extack, -EINVAL, "the request names no service");
	return stage_name(stage, nla_data(info->attrs[RINGLB_A_NAME]), NULL, info->extack);
}

/* Takes the stage with this port id off the list, for the caller alone. */
static struct stage *take_stage(struct ringlb_control *control, u32 portid)
{
	struct stage *stage;

	lockdep_assert_held(&control->stage_lock);
	list_for_each_entry(stage, &control->stages, node) {
		if (stage->portid == portid) {
			list_del(&stage->node);
			return stage;
		}
	}
	return NULL;
}

/* A new socket can get a port id before we hear that its last owner has closed. */
static struct stage *take_own_stage(struct ringlb_control *control, const struct sk_buff *skb,
				    struct genl_info *info)
{
	struct stage *stage = take_stage(control, info->snd_portid);

	if (stage && stage->sk == NETLINK_CB(skb).sk)
		return stage;
	stage_free(stage);
	NL_SET_ERR_MSG(info->extack, "no change has been begun on this socket");
	return NULL;
}

void ringlb_nl_discard(struct ringlb_control *control, u32 portid)
{
	struct stage *stage;

	mutex_lock(&control->stage_lock);
	stage = take_stage(control, portid);
	mutex_unlock(&control->stage_lock);
	stage_free(stage);
}

/* Only once no request can arrive. */
void ringlb_nl_discard_all(struct ringlb_control *control)
{
	struct stage *stage, *next;

	list_for_each_entry_safe(stage, next, &control->stages, node)
		stage_free(stage);
}

int ringlb_nl_begin(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_control *control = ringlb_control(genl_info_net(info));
	struct stage *stage = stage_alloc(skb, info);

	mutex_lock(&control->stage_lock);
	stage_free(take_stage(control, info->snd_portid));
	if (stage)
		list_add(&stage->node, &control->stages);
	mutex_unlock(&control->stage_lock);
	return stage ? 0 : ringlb_no_memory(info->extack);
}

static int stage_message(struct stage *stage, struct genl_info *info)
{
	switch (info->genlhdr->cmd) {
	case RINGLB_CMD_PUT_SERVICE:
		return put_service(stage, info);
	case RINGLB_CMD_PUT_BACKENDS:
		return put_backends(stage->change, info);
	default:
		return del_service(stage, info);
	}
}

/* A message that fails half way ends the change, so none of it can be committed. */
int ringlb_nl_stage(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_control *control = ringlb_control(genl_info_net(info));
	struct stage *stage;
	int err;

	mutex_lock(&control->stage_lock);
	stage = take_own_stage(control, skb, info);
	err = stage ? stage_message(stage, info) : -EINVAL;
	if (err) {
		stage_free(stage);
	} else {
		stage->messages++;
		list_add(&stage->node, &control->stages);
	}
	mutex_unlock(&control->stage_lock);
	return err;
}

/* Stages the deletion of each running service that the client sees and does not name. */
static int delete_others(struct ringlb_net *rn, struct stage *stage,
			 struct netlink_ext_ack *extack)
{
	struct rb_node *node;
	int err;

	for (node = rb_first(&rn->services); node; node = rb_next(node)) {
		const struct ringlb_service *service = rb_entry(node, struct ringlb_service, node);
		const struct ringlb_options *opts = &ringlb_service_lineup(service)->opts;
		const char *name = opts->name;

		if (!ringlb_match_is_known(&opts->match, stage->change->revision))
			continue;
		err = ringlb_change_stage(stage->change, name, NULL, NULL);
		if (!err)
			err = ringlb_journal_draft(&stage->drafts, name, true);
		if (err == -E2BIG)
			return ringlb_fail(extack, err, "the change names too many services");
		if (err && err != -EEXIST)
			return ringlb_no_memory(extack);
		cond_resched();
	}
	return 0;
}

/* Whether the change rests on a reading that another change has overtaken. */
static bool is_stale(const struct ringlb_net *rn, const struct stage *stage, struct nlattr **tb)
{
	const struct ringlb_journal *journal = &ringlb_control(rn->net)->journal;
	u64 since;

	if (tb[RINGLB_A_GENERATION] && nla_get_u32(tb[RINGLB_A_GENERATION]) != rn->generation)
		return true;
	if (!tb[RINGLB_A_SINCE])
		return false;
	since = ringlb_journal_tick(journal, nla_get_u32(tb[RINGLB_A_SINCE]));
	return (tb[RINGLB_A_LIMITS] && journal->limits_tick > since) ||
	       ringlb_journal_conflicts(journal, &stage->drafts, since);
}

static int read_limits(const struct ringlb_net *rn, struct ringlb_change *change,
		       struct genl_info *info)
{
	struct nlattr *tb[__RINGLB_A_LIMITS_COUNT] = {};
	int err;

	if (info->attrs[RINGLB_A_LIMITS]) {
		err = nla_parse_nested(tb, ARRAY_SIZE(tb) - 1, info->attrs[RINGLB_A_LIMITS], NULL,
				       info->extack);
		if (err)
			return err;
	}
	change->flow_limit = ringlb_nl_get_uint(tb[RINGLB_A_LIMITS_FLOWS], rn->flow_limit);
	change->ring_limit = tb[RINGLB_A_LIMITS_RING_MEMORY] ?
			     nla_get_u64(tb[RINGLB_A_LIMITS_RING_MEMORY]) : rn->ring_limit;
	return 0;
}

static int commit(struct ringlb_net *rn, struct stage *stage, struct genl_info *info)
{
	struct ringlb_journal *journal = &ringlb_control(rn->net)->journal;
	struct nlattr **tb = info->attrs;
	int err;

	if (!tb[RINGLB_A_STAGED] || nla_get_u32(tb[RINGLB_A_STAGED]) != stage->messages)
		return ringlb_fail(info->extack, -EINVAL,
				   "a part of the change was refused or lost");
	stage->change->revision = info->genlhdr->version;
	err = tb[RINGLB_A_REPLACE] ? delete_others(rn, stage, info->extack) : 0;
	if (err)
		return err;
	if (is_stale(rn, stage, tb))
		return ringlb_fail(info->extack, -ESTALE,
				   "the configuration has changed since it was read");
	err = read_limits(rn, stage->change, info) ?:
	      ringlb_change_commit(rn, stage->change, tb[RINGLB_A_DRY_RUN], info->extack);
	if (err || tb[RINGLB_A_DRY_RUN])
		return err;

	ringlb_journal_record(journal, &stage->drafts, rn->generation);
	if (tb[RINGLB_A_LIMITS])
		journal->limits_tick = journal->now;
	return 0;
}

int ringlb_nl_commit(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_control *control = ringlb_control(genl_info_net(info));
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	struct stage *stage;
	int err;

	mutex_lock(&control->stage_lock);
	stage = take_own_stage(control, skb, info);
	mutex_unlock(&control->stage_lock);
	if (!stage)
		return -EINVAL;

	mutex_lock(&rn->lock);
	err = commit(rn, stage, info);
	mutex_unlock(&rn->lock);
	stage_free(stage);
	return err;
}
