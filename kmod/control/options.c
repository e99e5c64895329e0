// SPDX-License-Identifier: GPL-2.0
/* A service's options as netlink attributes: what is accepted, read and sent. */
#include "control/encode.h"
#include "control/options.h"

int ringlb_nl_validate_addr(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	if (nla_len(attr) == sizeof(struct in_addr) || nla_len(attr) == sizeof(struct in6_addr))
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "an address has 4 or 16 bytes");
	return -EINVAL;
}

/* A name or an id must stand as one word in a configuration file. */
int ringlb_nl_validate_word(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	const u8 *text = nla_data(attr);
	int i, len = nla_len(attr) - 1;

	for (i = 0; i < len && text[i] > ' ' && text[i] != 0x7f; i++)
		;
	if (i == len && len && !text[len])
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "a name or an id is one word of 1 to 63 bytes");
	return -EINVAL;
}

/* Not const: 6.1's policies point to them without it. */
static struct netlink_range_validation vnodes_range = { 1, RINGLB_MAX_VNODES };
static struct netlink_range_validation bound_range = { 0, RINGLB_MAX_BOUND };
static struct netlink_range_validation idle_range = { 1, RINGLB_MAX_DURATION };
struct netlink_range_validation ringlb_flows_range = { 0, RINGLB_MAX_FLOWS };
struct netlink_range_validation ringlb_duration_range = { 0, RINGLB_MAX_DURATION };

const struct nla_policy ringlb_service_policy[__RINGLB_A_SERVICE_COUNT] = {
	[RINGLB_A_SERVICE_NAME]		= POLICY_NAME,
	[RINGLB_A_SERVICE_PROTOCOL]	= { .type = NLA_U8 },
	[RINGLB_A_SERVICE_ADDR]		= POLICY_ADDR,
	[RINGLB_A_SERVICE_PORT]		= NLA_POLICY_MIN(NLA_U16, 1),
	[RINGLB_A_SERVICE_PORT_END]	= NLA_POLICY_MIN(NLA_U16, 1),
	[RINGLB_A_SERVICE_VNODES]	= NLA_POLICY_FULL_RANGE(NLA_U32, &vnodes_range),
	[RINGLB_A_SERVICE_SEED]		= { .type = NLA_U32 },
	[RINGLB_A_SERVICE_HASH]		= NLA_POLICY_MAX(NLA_U8, RINGLB_HASH_SOURCE),
	[RINGLB_A_SERVICE_FASTPATH]	= NLA_POLICY_MAX(NLA_U8, 1),
	[RINGLB_A_SERVICE_IDLE_TIMEOUT]	= NLA_POLICY_FULL_RANGE(NLA_U32, &idle_range),
	[RINGLB_A_SERVICE_SNAT]		= NLA_POLICY_MAX(NLA_U8, RINGLB_SNAT_RANGE),
	[RINGLB_A_SERVICE_SNAT_FIRST]	= POLICY_ADDR,
	[RINGLB_A_SERVICE_SNAT_LAST]	= POLICY_ADDR,
	[RINGLB_A_SERVICE_MARK]		= { .type = NLA_U32 },
	[RINGLB_A_SERVICE_BOUND]	= NLA_POLICY_FULL_RANGE(NLA_U32, &bound_range),
	[RINGLB_A_SERVICE_SLOW_START]	= NLA_POLICY_FULL_RANGE(NLA_U32, &ringlb_duration_range),
	[RINGLB_A_SERVICE_MODE]		= NLA_POLICY_MAX(NLA_U8, RINGLB_MODE_GUE),
	[RINGLB_A_SERVICE_GUE_PORT]	= NLA_POLICY_MIN(NLA_U16, 1),
	[RINGLB_A_SERVICE_ADOPT]	= NLA_POLICY_MAX(NLA_U8, RINGLB_ADOPT_OFF),
	[RINGLB_A_SERVICE_EXCLUSIVE]	= NLA_POLICY_MAX(NLA_U8, 1),
	[RINGLB_A_SERVICE_CHECK]	= NLA_POLICY_MAX(NLA_BINARY, RINGLB_MAX_CHECK),
	[RINGLB_A_SERVICE_MAX_FLOWS]	= NLA_POLICY_FULL_RANGE(NLA_U32, &ringlb_flows_range),
};

u32 ringlb_nl_get_uint(const struct nlattr *attr, u32 otherwise)
{
	if (!attr)
		return otherwise;
	if (nla_len(attr) == sizeof(u8))
		return nla_get_u8(attr);
	return nla_len(attr) == sizeof(u16) ? nla_get_u16(attr) : nla_get_u32(attr);
}

void ringlb_nl_get_options(struct ringlb_options *opts, struct nlattr **tb)
{
	memset(opts, 0, sizeof(*opts));
	nla_strscpy(opts->name, tb[RINGLB_A_SERVICE_NAME], sizeof(opts->name));
	ringlb_nl_get_addr(&opts->addr, tb[RINGLB_A_SERVICE_ADDR]);
	ringlb_nl_get_addr(&opts->snat_first, tb[RINGLB_A_SERVICE_SNAT_FIRST]);
	opts->snat_last = opts->snat_first;
	ringlb_nl_get_addr(&opts->snat_last, tb[RINGLB_A_SERVICE_SNAT_LAST]);

	opts->protocol = nla_get_u8(tb[RINGLB_A_SERVICE_PROTOCOL]);
	opts->port = nla_get_u16(tb[RINGLB_A_SERVICE_PORT]);
	opts->port_end = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_PORT_END], opts->port);
	opts->vnodes = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_VNODES], RINGLB_DEFAULT_VNODES);
	opts->seed = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_SEED], 0);
	opts->hash = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_HASH], RINGLB_HASH_FLOW);
	opts->fastpath = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_FASTPATH], false);
	opts->idle_ms = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_IDLE_TIMEOUT],
				 opts->protocol == IPPROTO_TCP ? RINGLB_DEFAULT_TCP_IDLE :
								 RINGLB_DEFAULT_UDP_IDLE);
	opts->snat = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_SNAT], RINGLB_SNAT_OFF);
	opts->mark = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_MARK], 0);
	opts->max_flows = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_MAX_FLOWS], 0);
	opts->bound = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_BOUND], 0);
	opts->slow_start_ms = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_SLOW_START], 0);
	opts->mode = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_MODE], RINGLB_MODE_NAT);
	opts->gue_port = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_GUE_PORT], RINGLB_DEFAULT_GUE_PORT);
	opts->adopt = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_ADOPT], RINGLB_ADOPT_HASH);
	opts->exclusive = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_EXCLUSIVE], false);
	if (tb[RINGLB_A_SERVICE_CHECK])
		opts->check_len = nla_len(tb[RINGLB_A_SERVICE_CHECK]);
}

void ringlb_nl_get_revision(struct ringlb_lineup *lineup, struct nlattr **tb, u8 revision)
{
	lineup->revision = revision;
	if (revision < 2 && !tb[RINGLB_A_SERVICE_MAX_FLOWS])
		lineup->unspoken = BIT_ULL(RINGLB_A_SERVICE_MAX_FLOWS);
}

bool ringlb_nl_put_options(struct sk_buff *skb, const struct ringlb_options *opts)
{
	return nla_put_string(skb, RINGLB_A_SERVICE_NAME, opts->name) ||
	       nla_put_u8(skb, RINGLB_A_SERVICE_PROTOCOL, opts->protocol) ||
	       ringlb_nl_put_addr(skb, RINGLB_A_SERVICE_ADDR, opts->addr.word, opts->addr.words) ||
	       nla_put_u16(skb, RINGLB_A_SERVICE_PORT, opts->port) ||
	       nla_put_u16(skb, RINGLB_A_SERVICE_PORT_END, opts->port_end) ||
	       nla_put_u32(skb, RINGLB_A_SERVICE_VNODES, opts->vnodes) ||
	       nla_put_u32(skb, RINGLB_A_SERVICE_SEED, opts->seed) ||
	       nla_put_u8(skb, RINGLB_A_SERVICE_HASH, opts->hash) ||
	       nla_put_u8(skb, RINGLB_A_SERVICE_FASTPATH, opts->fastpath) ||
	       nla_put_u32(skb, RINGLB_A_SERVICE_IDLE_TIMEOUT, opts->idle_ms) ||
	       nla_put_u8(skb, RINGLB_A_SERVICE_SNAT, opts->snat) ||
	       ringlb_nl_put_addr(skb, RINGLB_A_SERVICE_SNAT_FIRST, opts->snat_first.word,
				  opts->snat_first.words) ||
	       ringlb_nl_put_addr(skb, RINGLB_A_SERVICE_SNAT_LAST, opts->snat_last.word,
				  opts->snat_last.words) ||
	       nla_put_u32(skb, RINGLB_A_SERVICE_MARK, opts->mark) ||
	       nla_put_u32(skb, RINGLB_A_SERVICE_MAX_FLOWS, opts->max_flows) ||
	       nla_put_u32(skb, RINGLB_A_SERVICE_BOUND, opts->bound) ||
	       nla_put_u32(skb, RINGLB_A_SERVICE_SLOW_START, opts->slow_start_ms) ||
	       nla_put_u8(skb, RINGLB_A_SERVICE_MODE, opts->mode) ||
	       nla_put_u16(skb, RINGLB_A_SERVICE_GUE_PORT, opts->gue_port) ||
	       nla_put_u8(skb, RINGLB_A_SERVICE_ADOPT, opts->adopt) ||
	       nla_put_u8(skb, RINGLB_A_SERVICE_EXCLUSIVE, opts->exclusive);
}
