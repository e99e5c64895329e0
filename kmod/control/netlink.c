// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family: its commands, and what they accept. */
#include <linux/module.h>

#include "control/change.h"
#include "control/clients.h"
#include "control/filter.h"
#include "control/flows.h"
#include "control/flush.h"
#include "control/health.h"
#include "control/options.h"
#include "control/query.h"
#include "control/records.h"
#include "control/stage.h"
#include "core/compat.h"

static bool restrict_reads __ro_after_init;
module_param(restrict_reads, bool, 0444);
MODULE_PARM_DESC(restrict_reads, "Only CAP_NET_ADMIN may read the configuration and its events");

static unsigned int control_id __read_mostly;

static const struct nla_policy backend_policy[__RINGLB_A_BACKEND_COUNT] = {
	[RINGLB_A_BACKEND_ADDR]		= POLICY_ADDR,
	[RINGLB_A_BACKEND_PORT]		= { .type = NLA_U16 },
	[RINGLB_A_BACKEND_ID]		= POLICY_ID,
	[RINGLB_A_BACKEND_WEIGHT]	= { .type = NLA_U16 },
	[RINGLB_A_BACKEND_STATE]	= NLA_POLICY_MAX(NLA_U8, RINGLB_STATE_DRAINING),
	[RINGLB_A_BACKEND_DEADLINE]	= NLA_POLICY_FULL_RANGE(NLA_U32, &ringlb_duration_range),
	[RINGLB_A_BACKEND_HEALTH]	= NLA_POLICY_MAX(NLA_U8, RINGLB_HEALTH_DOWN),
	[RINGLB_A_BACKEND_BACKUP]	= { .type = NLA_FLAG },
	[RINGLB_A_BACKEND_LEAVING]	= { .type = NLA_FLAG },
	[RINGLB_A_BACKEND_DELETED]	= { .type = NLA_FLAG },
	[RINGLB_A_BACKEND_MAX_FLOWS]	= NLA_POLICY_FULL_RANGE(NLA_U32, &ringlb_flows_range),
};

static const struct nla_policy checked_backend_policy[__RINGLB_A_BACKEND_COUNT] = {
	[RINGLB_A_BACKEND_ADDR]		= POLICY_ADDR,
	[RINGLB_A_BACKEND_PORT]		= { .type = NLA_U16 },
	[RINGLB_A_BACKEND_HEALTH]	= NLA_POLICY_MAX(NLA_U8, RINGLB_HEALTH_CHECKING),
	[RINGLB_A_BACKEND_EPOCH]	= { .type = NLA_U32 },
	[RINGLB_A_BACKEND_REASON]	= POLICY_REASON,
};

static const struct nla_policy limits_policy[__RINGLB_A_LIMITS_COUNT] = {
	[RINGLB_A_LIMITS_FLOWS]		= NLA_POLICY_FULL_RANGE(NLA_U32, &ringlb_flows_range),
	[RINGLB_A_LIMITS_RING_MEMORY]	= { .type = NLA_U64 },
};

static const struct nla_policy name_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
};

static const struct nla_policy flow_policy[__RINGLB_A_FLOW_COUNT] = {
	[RINGLB_A_FLOW_SERVICE]		= POLICY_NAME,
	[RINGLB_A_FLOW_PROTOCOL]	= { .type = NLA_U8 },
	[RINGLB_A_FLOW_CLIENT_ADDR]	= POLICY_ADDR,
	[RINGLB_A_FLOW_CLIENT_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_FLOW_VIRTUAL_ADDR]	= POLICY_ADDR,
	[RINGLB_A_FLOW_VIRTUAL_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_FLOW_BACKEND_ADDR]	= POLICY_ADDR,
	[RINGLB_A_FLOW_BACKEND_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_FLOW_SOURCE_ADDR]	= POLICY_ADDR,
	[RINGLB_A_FLOW_SOURCE_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_FLOW_STATE]		= NLA_POLICY_MAX(NLA_U8, RINGLB_FLOW_TIE),
	[RINGLB_A_FLOW_HOST_BITS]	= { .type = NLA_U8 },
	[RINGLB_A_FLOW_IDLE]		= { .type = NLA_U32 },
	[RINGLB_A_FLOW_EXPIRES]		= { .type = NLA_U32 },
	[RINGLB_A_FLOW_FAST]		= { .type = NLA_FLAG },
	[RINGLB_A_FLOW_HINT]		= { .type = NLA_FLAG },
	[RINGLB_A_FLOW_ENDED]		= { .type = NLA_FLAG },
	[RINGLB_A_FLOW_FWMARK]		= { .type = NLA_U32 },
};

static const struct nla_policy get_flows_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
	[RINGLB_A_SELECT]	= NLA_POLICY_MAX(NLA_U8, RINGLB_SELECT_SHARED),
	[RINGLB_A_FILTER]	= NLA_POLICY_NESTED(ringlb_filter_policy),
	[RINGLB_A_MOST]		= { .type = NLA_U32 },
};

static const struct nla_policy clients_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
	[RINGLB_A_FILTER]	= NLA_POLICY_NESTED(ringlb_filter_policy),
};

static const struct nla_policy flush_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
	[RINGLB_A_DRY_RUN]	= { .type = NLA_FLAG },
	[RINGLB_A_FILTER]	= NLA_POLICY_NESTED(ringlb_filter_policy),
};

static const struct nla_policy put_flows_policy[] = {
	[RINGLB_A_FLOW]		= NLA_POLICY_NESTED(flow_policy),
};

static const struct nla_policy sharing_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
	[RINGLB_A_SHARING]	= NLA_POLICY_MAX(NLA_U8, RINGLB_SHARING_ALL),
};

static const struct nla_policy changes_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
	[RINGLB_A_SINCE]	= { .type = NLA_U32 },
};

static const struct nla_policy lookup_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
	[RINGLB_A_CLIENT_ADDR]	= POLICY_ADDR,
	[RINGLB_A_CLIENT_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_VIRTUAL_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_VIRTUAL_ADDR]	= POLICY_ADDR,
	[RINGLB_A_PROTOCOL]	= { .type = NLA_U8 },
};

static const struct nla_policy share_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
	[RINGLB_A_BACKEND]	= NLA_POLICY_NESTED(backend_policy),
};

static const struct nla_policy put_service_policy[] = {
	[RINGLB_A_SERVICE]	= NLA_POLICY_NESTED(ringlb_service_policy),
	[RINGLB_A_BACKEND]	= NLA_POLICY_NESTED(backend_policy),
	[RINGLB_A_PARTIAL]	= { .type = NLA_FLAG },
};

static const struct nla_policy put_backends_policy[] = {
	[RINGLB_A_BACKEND]	= NLA_POLICY_NESTED(backend_policy),
};

static const struct nla_policy commit_policy[] = {
	[RINGLB_A_GENERATION]	= { .type = NLA_U32 },
	[RINGLB_A_LIMITS]	= NLA_POLICY_NESTED(limits_policy),
	[RINGLB_A_STAGED]	= { .type = NLA_U32 },
	[RINGLB_A_DRY_RUN]	= { .type = NLA_FLAG },
	[RINGLB_A_SINCE]	= { .type = NLA_U32 },
	[RINGLB_A_REPLACE]	= { .type = NLA_FLAG },
};

static const struct nla_policy health_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
	[RINGLB_A_BACKEND]	= NLA_POLICY_NESTED(checked_backend_policy),
	[RINGLB_A_CHECKS_AT_ONCE] = { .type = NLA_FLAG },
};

static const struct nla_policy pin_policy[] = {
	[RINGLB_A_NAME]		= POLICY_NAME,
	[RINGLB_A_BACKEND]	= NLA_POLICY_NESTED(checked_backend_policy),
	[RINGLB_A_CLIENT_ADDR]	= POLICY_ADDR,
	[RINGLB_A_CLIENT_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_VIRTUAL_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_VIRTUAL_ADDR]	= POLICY_ADDR,
	[RINGLB_A_PROTOCOL]	= { .type = NLA_U8 },
};

/* Leaves @addr as it is if @attr is absent. */
void ringlb_nl_get_addr(struct ringlb_addr *addr, const struct nlattr *attr)
{
	if (!attr)
		return;
	nla_memcpy(addr->word, attr, sizeof(addr->word));
	addr->words = nla_len(attr) / sizeof(__be32);
}

/* Parses @nest into @tb, and its address and port into a zeroed @member. */
int ringlb_nl_get_backend(struct nlattr **tb, struct ringlb_member *member,
			  const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	int err = nla_parse_nested(tb, __RINGLB_A_BACKEND_COUNT - 1, nest, NULL, extack);

	if (err)
		return err;
	if (!tb[RINGLB_A_BACKEND_ADDR])
		return ringlb_fail(extack, -EINVAL, "a backend needs an address");
	ringlb_nl_get_addr(&member->addr, tb[RINGLB_A_BACKEND_ADDR]);
	if (tb[RINGLB_A_BACKEND_PORT])
		member->port = nla_get_u16(tb[RINGLB_A_BACKEND_PORT]);
	return 0;
}

/* The running lineup of the service that the request names. */
struct ringlb_lineup *ringlb_nl_get_service(struct genl_info *info)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	struct ringlb_service *service;

	if (!info->attrs[RINGLB_A_NAME])
		return ERR_PTR(ringlb_fail(info->extack, -EINVAL, "the request names no service"));
	service = ringlb_service_named(rn, nla_data(info->attrs[RINGLB_A_NAME]));
	if (!service)
		return ERR_PTR(ringlb_fail(info->extack, -ENOENT,
					   "there is no service of that name"));
	return ringlb_service_lineup(service);
}

/* The tuple of the request's client, on its way to a service that has this @match. */
int ringlb_nl_get_request(struct genl_info *info, const struct ringlb_match *match,
			  struct ringlb_tuple *request)
{
	struct nlattr **tb = info->attrs;
	struct ringlb_addr client = {}, vip = match->addr;
	u16 port = ringlb_nl_get_uint(tb[RINGLB_A_VIRTUAL_PORT], match->range[0].first);
	u8 protocol = ringlb_nl_get_uint(tb[RINGLB_A_PROTOCOL],
					 ringlb_match_nth_protocol(match, 0));

	ringlb_nl_get_addr(&client, tb[RINGLB_A_CLIENT_ADDR]);
	ringlb_nl_get_addr(&vip, tb[RINGLB_A_VIRTUAL_ADDR]);
	if (client.words != match->addr.words || !tb[RINGLB_A_CLIENT_PORT])
		return ringlb_fail(info->extack, -EINVAL,
				   "the client needs a port, and an address of the service's family");
	if (!ringlb_match_has_port(match, port))
		return ringlb_fail(info->extack, -EINVAL, "the service does not have that port");
	if (!ringlb_match_has_protocol(match, protocol) ||
	    !ringlb_match_has_addr(match, vip.word, vip.words))
		return ringlb_fail(info->extack, -EINVAL,
				   "the service does not have that protocol or address");

	ringlb_tuple_make(request, protocol, client.words, client.word,
			  htons(nla_get_u16(tb[RINGLB_A_CLIENT_PORT])), vip.word, htons(port));
	return 0;
}

/* GENL_ADMIN_PERM asks for the capability in the initial user namespace. */
static struct genl_ops ringlb_ops[] __ro_after_init = {
	{
		.cmd		= RINGLB_CMD_GET_INFO,
		.doit		= ringlb_nl_get_info,
	}, {
		.cmd		= RINGLB_CMD_GET_SERVICES,
		.start		= ringlb_nl_dump_start,
		.dumpit		= ringlb_nl_dump_services,
		.done		= ringlb_nl_dump_done,
		.policy		= name_policy,
		.maxattr	= ARRAY_SIZE(name_policy) - 1,
	}, {
		.cmd		= RINGLB_CMD_GET_CHANGES,
		.start		= ringlb_nl_dump_start,
		.dumpit		= ringlb_nl_dump_changes,
		.done		= ringlb_nl_dump_done,
		.policy		= changes_policy,
		.maxattr	= ARRAY_SIZE(changes_policy) - 1,
	}, {
		.cmd		= RINGLB_CMD_GET_FLOWS,
		.start		= ringlb_nl_flows_start,
		.dumpit		= ringlb_nl_dump_flows,
		.done		= ringlb_nl_dump_done,
		.policy		= get_flows_policy,
		.maxattr	= ARRAY_SIZE(get_flows_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_GET_CLIENTS,
		.doit		= ringlb_nl_get_clients,
		.policy		= clients_policy,
		.maxattr	= ARRAY_SIZE(clients_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_FLUSH,
		.doit		= ringlb_nl_flush,
		.policy		= flush_policy,
		.maxattr	= ARRAY_SIZE(flush_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_GET_NEWS,
		.start		= ringlb_nl_flows_start,
		.dumpit		= ringlb_nl_dump_news,
		.done		= ringlb_nl_dump_done,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_PUT_FLOWS,
		.doit		= ringlb_nl_put_flows,
		.policy		= put_flows_policy,
		.maxattr	= ARRAY_SIZE(put_flows_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_SET_SHARING,
		.doit		= ringlb_nl_set_sharing,
		.policy		= sharing_policy,
		.maxattr	= ARRAY_SIZE(sharing_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_LOOKUP,
		.doit		= ringlb_nl_lookup,
		.policy		= lookup_policy,
		.maxattr	= ARRAY_SIZE(lookup_policy) - 1,
	}, {
		.cmd		= RINGLB_CMD_GET_SHARE,
		.doit		= ringlb_nl_get_share,
		.policy		= share_policy,
		.maxattr	= ARRAY_SIZE(share_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_BEGIN,
		.doit		= ringlb_nl_begin,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_PUT_SERVICE,
		.doit		= ringlb_nl_stage,
		.policy		= put_service_policy,
		.maxattr	= ARRAY_SIZE(put_service_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_PUT_BACKENDS,
		.doit		= ringlb_nl_stage,
		.policy		= put_backends_policy,
		.maxattr	= ARRAY_SIZE(put_backends_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_DEL_SERVICE,
		.doit		= ringlb_nl_stage,
		.policy		= name_policy,
		.maxattr	= ARRAY_SIZE(name_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_COMMIT,
		.doit		= ringlb_nl_commit,
		.policy		= commit_policy,
		.maxattr	= ARRAY_SIZE(commit_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_SET_HEALTH,
		.doit		= ringlb_nl_set_health,
		.policy		= health_policy,
		.maxattr	= ARRAY_SIZE(health_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	}, {
		.cmd		= RINGLB_CMD_PIN,
		.doit		= ringlb_nl_pin,
		.policy		= pin_policy,
		.maxattr	= ARRAY_SIZE(pin_policy) - 1,
		.flags		= GENL_ADMIN_PERM,
	},
};

static struct genl_multicast_group ringlb_groups[] __ro_after_init = {
	{ .name = RINGLB_GENL_EVENTS },
};

struct genl_family ringlb_family __ro_after_init = {
	.name		= RINGLB_GENL_NAME,
	.version	= RINGLB_GENL_VERSION,
	.netnsok	= true,
	.parallel_ops	= true,
	.module		= THIS_MODULE,
	.ops		= ringlb_ops,
	.n_ops		= ARRAY_SIZE(ringlb_ops),
	.mcgrps		= ringlb_groups,
	.n_mcgrps	= ARRAY_SIZE(ringlb_groups),
};

static int socket_event(struct notifier_block *nb, unsigned long event, void *ptr)
{
	const struct netlink_notify *closed = ptr;

	if (event == NETLINK_URELEASE && closed->protocol == NETLINK_GENERIC)
		ringlb_nl_discard(ringlb_control(closed->net), closed->portid);
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = {
	.notifier_call = socket_event,
};

struct ringlb_control *ringlb_control(const struct net *net)
{
	return net_generic(net, control_id);
}

static int __net_init control_init(struct net *net)
{
	struct ringlb_control *control = ringlb_control(net);

	ringlb_journal_init(&control->journal);
	mutex_init(&control->stage_lock);
	INIT_LIST_HEAD(&control->stages);
	control->rn = ringlb_pernet(net);
	INIT_DELAYED_WORK(&control->lapse_work, ringlb_health_lapse_work);
	return 0;
}

/* The drain work outlives the journal, and must make no change after this. */
static void __net_exit control_pre_exit(struct net *net)
{
	struct ringlb_net *rn = ringlb_pernet(net);

	mutex_lock(&rn->lock);
	rn->closing = true;
	mutex_unlock(&rn->lock);
	cancel_delayed_work_sync(&ringlb_control(net)->lapse_work);
}

static void __net_exit control_exit(struct net *net)
{
	struct ringlb_control *control = ringlb_control(net);

	ringlb_nl_discard_all(control);
	ringlb_journal_free(&control->journal);
}

static struct pernet_operations control_ops = {
	.init		= control_init,
	.pre_exit	= control_pre_exit,
	.exit		= control_exit,
	.id		= &control_id,
	.size		= sizeof(struct ringlb_control),
};

/* A group can ask for no more than the capability over its namespace, so reads ask the same. */
static void __init close_to_users(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(ringlb_ops); i++)
		ringlb_ops[i].flags |= GENL_UNS_ADMIN_PERM;
	for (i = 0; i < ARRAY_SIZE(ringlb_groups); i++)
		ringlb_groups[i].flags |= GENL_MCAST_CAP_NET_ADMIN;
}

int __init ringlb_netlink_init(void)
{
	int err;

	if (restrict_reads)
		close_to_users();
	err = register_pernet_subsys(&control_ops);
	if (err)
		return err;
	err = netlink_register_notifier(&socket_notifier);
	if (err)
		goto unregister_pernet;
	err = genl_register_family(&ringlb_family);
	if (err)
		goto unregister_notifier;
	return 0;

unregister_notifier:
	netlink_unregister_notifier(&socket_notifier);
unregister_pernet:
	unregister_pernet_subsys(&control_ops);
	return err;
}

void ringlb_netlink_exit(void)
{
	genl_unregister_family(&ringlb_family);
	netlink_unregister_notifier(&socket_notifier);
	unregister_pernet_subsys(&control_ops);
}
