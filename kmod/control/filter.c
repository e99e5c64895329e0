// SPDX-License-Identifier: GPL-2.0
#include <net/xfrm.h>

#include "control/filter.h"
#include "control/options.h"
#include "control/rules.h"
#include "flow/former.h"
#include "flow/state.h"
#include "flow/tie.h"

const struct nla_policy ringlb_filter_policy[__RINGLB_A_FILTER_COUNT] = {
	[RINGLB_A_FILTER_CLIENT_ADDR]	= POLICY_ADDR,
	[RINGLB_A_FILTER_CLIENT_PREFIX]	= { .type = NLA_U8 },
	[RINGLB_A_FILTER_CLIENT_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_FILTER_BACKEND_ADDR]	= POLICY_ADDR,
	[RINGLB_A_FILTER_BACKEND_PORT]	= { .type = NLA_U16 },
	[RINGLB_A_FILTER_STATE]		= NLA_POLICY_MAX(NLA_U8, RINGLB_FLOW_TIE),
};

/* Reads NAME and FILTER into a zeroed @filter. The policy has checked them. */
int ringlb_nl_get_filter(struct ringlb_filter *filter, const struct nlmsghdr *request,
			 struct netlink_ext_ack *extack)
{
	const struct nlattr *nest = nlmsg_find_attr(request, GENL_HDRLEN, RINGLB_A_FILTER);
	const struct nlattr *name = nlmsg_find_attr(request, GENL_HDRLEN, RINGLB_A_NAME);
	struct nlattr *tb[__RINGLB_A_FILTER_COUNT];
	u32 all_bits;
	int err;

	if (name)
		nla_strscpy(filter->name, name, sizeof(filter->name));
	if (!nest)
		return 0;
	err = nla_parse_nested(tb, __RINGLB_A_FILTER_COUNT - 1, nest, NULL, extack);
	if (err)
		return err;

	ringlb_nl_get_addr(&filter->client, tb[RINGLB_A_FILTER_CLIENT_ADDR]);
	ringlb_nl_get_addr(&filter->backend, tb[RINGLB_A_FILTER_BACKEND_ADDR]);
	filter->client_port = ringlb_nl_get_uint(tb[RINGLB_A_FILTER_CLIENT_PORT], 0);
	filter->backend_port = ringlb_nl_get_uint(tb[RINGLB_A_FILTER_BACKEND_PORT], 0);
	if (tb[RINGLB_A_FILTER_STATE])
		filter->states = BIT(nla_get_u8(tb[RINGLB_A_FILTER_STATE]));
	all_bits = filter->client.words * BITS_PER_TYPE(__be32);
	filter->client_bits = ringlb_nl_get_uint(tb[RINGLB_A_FILTER_CLIENT_PREFIX], all_bits);
	if (filter->client_bits > all_bits)
		return ringlb_fail(extack, -EINVAL, "the prefix is longer than its address");
	return 0;
}

/* To an operator, the client's FIN closes a direct flow. */
enum ringlb_flow_state ringlb_shown_state(const struct ringlb_flow *flow)
{
	enum ringlb_flow_state state = ringlb_flow_state(flow);

	return flow->is_direct && state == RINGLB_FLOW_CLOSING ? RINGLB_FLOW_CLOSED : state;
}

/* The client of a tie is a prefix, and matches any address in it. */
static bool has_client(const struct ringlb_filter *filter, const struct ringlb_flow *flow)
{
	const struct ringlb_tuple *request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);
	u32 bits = filter->client_bits;

	if (ringlb_flow_is_tie(flow))
		bits = min(bits, 32U * request->words - ringlb_tie_host_bits(flow));
	if (filter->client_port && filter->client_port != ntohs(request->port[RINGLB_SRC]))
		return false;
	return !filter->client.words ||
	       (filter->client.words == request->words &&
		addr_match(filter->client.word, request->addr, bits));
}

static bool has_backend(const struct ringlb_filter *filter, const struct ringlb_tuple *request,
			const struct ringlb_backend *backend)
{
	u16 port = READ_ONCE(backend->port) ?: ntohs(request->port[RINGLB_DST]);

	return (!filter->backend_port || filter->backend_port == port) &&
	       (!filter->backend.words || !ringlb_addr_cmp(&filter->backend, &backend->addr));
}

static const struct ringlb_lineup *match_ends(const struct ringlb_filter *filter,
					      const struct ringlb_flow *flow,
					      const struct ringlb_backend *backend)
{
	const struct ringlb_tuple *request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);
	const struct ringlb_lineup *lineup;

	/* The client comes first, since the rest is in other cache lines. */
	if (!has_client(filter, flow) || !has_backend(filter, request, backend))
		return NULL;
	lineup = rcu_dereference(backend->service->lineup);
	if (lineup && filter->name[0] && strcmp(filter->name, lineup->opts.name))
		return NULL;
	return lineup;
}

/* Under RCU. The lineup of the flow's service if the flow matches, or else NULL. */
const struct ringlb_lineup *ringlb_filter_match(const struct ringlb_filter *filter,
						const struct ringlb_flow *flow)
{
	if (filter->states && !(filter->states & BIT(ringlb_shown_state(flow))))
		return NULL;
	return match_ends(filter, flow, flow->backend);
}

/* Does the earlier connection on a direct flow's tuple match? It counts as established. */
bool ringlb_filter_match_former(const struct ringlb_filter *filter, const struct ringlb_flow *flow)
{
	return ringlb_former_is_alive(flow) &&
	       (!filter->states || filter->states & BIT(RINGLB_FLOW_ESTABLISHED)) &&
	       match_ends(filter, flow, flow->direct.former.backend);
}
