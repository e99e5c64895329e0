// SPDX-License-Identifier: GPL-2.0
/* What a service matches, as netlink attributes. */
#include "control/encode.h"
#include "control/match.h"
#include "control/options.h"
#include "control/rules.h"

#define ATTR(id)	RINGLB_A_SERVICE_##id
#define invalid(text)	ringlb_fail(extack, -EINVAL, text)

static int get_protocols(struct ringlb_match *match, struct nlattr **tb,
			 struct netlink_ext_ack *extack)
{
	const struct nlattr *attr = tb[ATTR(PROTOCOLS)] ?: tb[ATTR(PROTOCOL)];
	const u8 *protocols = nla_data(attr);
	int i;

	for (i = 0; i < nla_len(attr); i++)
		if (!ringlb_match_add_protocol(match, protocols[i]))
			return invalid("the protocol must be TCP, UDP or SCTP");
	return 0;
}

static int add_ports(struct ringlb_match *match, u16 first, u16 last,
		     struct netlink_ext_ack *extack)
{
	if (!first)
		return invalid("ports start at 1");
	if (last < first)
		return invalid("a port range must ascend");
	/* The policy lets in no more ranges than there is room for. */
	ringlb_match_add_ports(match, first, last);
	return 0;
}

static int get_ports(struct ringlb_match *match, struct nlattr **tb, struct netlink_ext_ack *extack)
{
	const struct nlattr *list = tb[ATTR(PORTS)];
	u16 first = nla_get_u16(tb[ATTR(PORT)]);
	const struct ringlb_port_range *ranges;
	int i, err = 0;

	if (!list)
		return add_ports(match, first, ringlb_nl_get_uint(tb[ATTR(PORT_END)], first),
				 extack);
	if (nla_len(list) % sizeof(*ranges))
		return invalid("a list of ports has a first and a last port for each range");
	ranges = nla_data(list);
	for (i = 0; i < nla_len(list) / sizeof(*ranges) && !err; i++)
		err = add_ports(match, ranges[i].first, ranges[i].last, extack);
	return err;
}

/* @tb has the attributes that are required. */
int ringlb_nl_get_match(struct ringlb_match *match, struct nlattr **tb,
			struct netlink_ext_ack *extack)
{
	u32 bits, length;

	memset(match, 0, sizeof(*match));
	ringlb_nl_get_addr(&match->addr, tb[ATTR(ADDR)]);
	if (tb[ATTR(FWMARK)]) {
		if (memchr_inv(match->addr.word, 0, sizeof(match->addr.word)) ||
		    tb[ATTR(PROTOCOLS)] || tb[ATTR(PORTS)] || tb[ATTR(PREFIX_LEN)])
			return invalid("a service matches a mark or an address, not both");
		ringlb_match_set_mark(match, nla_get_u32(tb[ATTR(FWMARK)]), match->addr.words);
		return 0;
	}

	bits = 32 * match->addr.words;
	length = ringlb_nl_get_uint(tb[ATTR(PREFIX_LEN)], bits);
	if (length > bits)
		return invalid("a prefix cannot be longer than its address");
	match->host_bits = bits - length;
	return get_protocols(match, tb, extack) ?: get_ports(match, tb, extack);
}

static bool put_widening(struct sk_buff *skb, const struct ringlb_match *match)
{
	u8 protocols[ARRAY_SIZE(ringlb_protocols)];
	int i;

	if (match->fwmark)
		return nla_put_u32(skb, ATTR(FWMARK), match->fwmark);
	for (i = 0; i < hweight8(match->protocols); i++)
		protocols[i] = ringlb_match_nth_protocol(match, i);
	return (i > 1 && nla_put(skb, ATTR(PROTOCOLS), i, protocols)) ||
	       (match->range_count > 1 &&
		nla_put(skb, ATTR(PORTS), match->range_count * sizeof(*match->range),
			match->range)) ||
	       (match->host_bits &&
		nla_put_u8(skb, ATTR(PREFIX_LEN), 32 * match->addr.words - match->host_bits));
}

/* Returns true if it did not fit. */
bool ringlb_nl_put_match(struct sk_buff *skb, const struct ringlb_match *match)
{
	return nla_put_u8(skb, ATTR(PROTOCOL), ringlb_match_nth_protocol(match, 0)) ||
	       ringlb_nl_put_addr(skb, ATTR(ADDR), match->addr.word, match->addr.words) ||
	       nla_put_u16(skb, ATTR(PORT), match->range[0].first) ||
	       nla_put_u16(skb, ATTR(PORT_END), match->range[0].last) ||
	       put_widening(skb, match);
}
