// SPDX-License-Identifier: GPL-2.0
/* A service's options as netlink attributes: what is accepted, read and sent. */
#include "control/encode.h"
#include "control/options.h"
#include "control/rules.h"

int ringlb_nl_validate_addr(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	if (nla_len(attr) == sizeof(struct in_addr) || nla_len(attr) == sizeof(struct in6_addr))
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "an address has 4 or 16 bytes");
	return -EINVAL;
}

int ringlb_nl_validate_word(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	const char *text = nla_data(attr);
	int err;

	/* What followed a NUL would be lost without a word. */
	if (strnlen(text, nla_len(attr)) + 1 != nla_len(attr))
		err = ringlb_fail(extack, -EINVAL, "a name or an id ends at its only NUL");
	else
		err = ringlb_check_name(text, extack);
	if (err)
		NL_SET_BAD_ATTR(extack, attr);
	return err;
}

/* Each of these turns a row of RINGLB_OPTIONS into one line of code. */
#define ATTR(id)	RINGLB_A_SERVICE_##id

#define RANGE(id, revision, type, field, bits, min, max, ...) \
	[ATTR(id)] = { min, max },
#define POLICY(id, revision, type, field, bits, ...) \
	[ATTR(id)] = NLA_POLICY_FULL_RANGE(NLA_U##bits, &ranges[ATTR(id)]),
#define GET(id, revision, type, field, bits, min, max, otherwise, ...) \
	opts->field = ringlb_nl_get_uint(tb[ATTR(id)], otherwise);
#define PUT(id, revision, type, field, bits, ...) \
	err |= nla_put_u##bits(skb, ATTR(id), opts->field);
#define NOTE(id, since, ...) \
	lineup->unspoken |= (u64)((since) > lineup->revision && !tb[ATTR(id)]) << ATTR(id);
#define KEEP(id, revision, type, field, ...) \
	opts->field = (lineup->unspoken & BIT_ULL(ATTR(id)) ? running : opts)->field;

static_assert(sizeof_field(struct ringlb_lineup, unspoken) * 8 >= __RINGLB_A_SERVICE_COUNT);

/* Not const: 6.1's policies point to them without it. */
static struct netlink_range_validation ranges[] = { RINGLB_OPTIONS(RANGE) };
struct netlink_range_validation ringlb_flows_range = { 0, RINGLB_MAX_FLOWS };
struct netlink_range_validation ringlb_duration_range = { 0, RINGLB_MAX_DURATION };

const struct nla_policy ringlb_service_policy[__RINGLB_A_SERVICE_COUNT] = {
	[RINGLB_A_SERVICE_NAME]		= POLICY_NAME,
	[RINGLB_A_SERVICE_PROTOCOL]	= { .type = NLA_U8 },
	[RINGLB_A_SERVICE_ADDR]		= POLICY_ADDR,
	[RINGLB_A_SERVICE_PORT]		= NLA_POLICY_MIN(NLA_U16, 1),
	[RINGLB_A_SERVICE_PORT_END]	= NLA_POLICY_MIN(NLA_U16, 1),
	[RINGLB_A_SERVICE_SNAT_FIRST]	= POLICY_ADDR,
	[RINGLB_A_SERVICE_SNAT_LAST]	= POLICY_ADDR,
	[RINGLB_A_SERVICE_CHECK]	= NLA_POLICY_MAX(NLA_BINARY, RINGLB_MAX_CHECK),
	RINGLB_OPTIONS(POLICY)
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
	u8 protocol = nla_get_u8(tb[RINGLB_A_SERVICE_PROTOCOL]);

	memset(opts, 0, sizeof(*opts));
	nla_strscpy(opts->name, tb[RINGLB_A_SERVICE_NAME], sizeof(opts->name));
	opts->protocol = protocol;
	ringlb_nl_get_addr(&opts->addr, tb[RINGLB_A_SERVICE_ADDR]);
	opts->port = nla_get_u16(tb[RINGLB_A_SERVICE_PORT]);
	opts->port_end = ringlb_nl_get_uint(tb[RINGLB_A_SERVICE_PORT_END], opts->port);

	ringlb_nl_get_addr(&opts->snat_first, tb[RINGLB_A_SERVICE_SNAT_FIRST]);
	opts->snat_last = opts->snat_first;
	ringlb_nl_get_addr(&opts->snat_last, tb[RINGLB_A_SERVICE_SNAT_LAST]);
	if (tb[RINGLB_A_SERVICE_CHECK])
		opts->check_len = nla_len(tb[RINGLB_A_SERVICE_CHECK]);
	RINGLB_OPTIONS(GET)
}

/* Notes which options are absent because a client of this revision does not know them. */
void ringlb_nl_get_revision(struct ringlb_lineup *lineup, struct nlattr **tb, u8 revision)
{
	/* The first release ignored the version, so its clients may send 0. */
	lineup->revision = revision ?: 1;
	RINGLB_OPTIONS(NOTE)
}

/* Those options keep their running values, where any other would take its default. */
void ringlb_options_keep_unspoken(struct ringlb_lineup *lineup,
				  const struct ringlb_options *running)
{
	struct ringlb_options *opts = &lineup->opts;

	RINGLB_OPTIONS(KEEP)
}

/* Returns true if they did not fit. */
bool ringlb_nl_put_options(struct sk_buff *skb, const struct ringlb_options *opts)
{
	int err = nla_put_string(skb, RINGLB_A_SERVICE_NAME, opts->name) ||
		  nla_put_u8(skb, RINGLB_A_SERVICE_PROTOCOL, opts->protocol) ||
		  ringlb_nl_put_addr(skb, RINGLB_A_SERVICE_ADDR, opts->addr.word,
				     opts->addr.words) ||
		  nla_put_u16(skb, RINGLB_A_SERVICE_PORT, opts->port) ||
		  nla_put_u16(skb, RINGLB_A_SERVICE_PORT_END, opts->port_end) ||
		  ringlb_nl_put_addr(skb, RINGLB_A_SERVICE_SNAT_FIRST, opts->snat_first.word,
				     opts->snat_first.words) ||
		  ringlb_nl_put_addr(skb, RINGLB_A_SERVICE_SNAT_LAST, opts->snat_last.word,
				     opts->snat_last.words);

	RINGLB_OPTIONS(PUT)
	return err;
}
