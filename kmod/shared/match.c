// SPDX-License-Identifier: GPL-2.0
#include "shared/match.h"

void ringlb_match_set_mark(struct ringlb_match *match, u32 fwmark, unsigned int words)
{
	*match = (struct ringlb_match){
		.addr.words = words,
		.fwmark = fwmark,
		.protocols = RINGLB_ALL_PROTOCOLS,
		.range_count = 1,
		.range = { { 1, U16_MAX } },
	};
}

static u8 protocol_bit(u8 protocol)
{
	const struct ringlb_protocol *row = ringlb_protocol_find(protocol);

	return row ? 1 << (row - ringlb_protocols) : 0;
}

/* False if ringlb does not balance it. */
bool ringlb_match_add_protocol(struct ringlb_match *match, u8 protocol)
{
	match->protocols |= protocol_bit(protocol);
	return protocol_bit(protocol);
}

/* Joins it with the ranges that it meets or adjoins. False if that leaves too many. */
bool ringlb_match_add_ports(struct ringlb_match *match, u16 first, u16 last)
{
	struct ringlb_port_range *range = match->range;
	unsigned int from = 0, to, count = match->range_count;

	while (from < count && range[from].last + 1 < first)
		from++;
	for (to = from; to < count && range[to].first <= last + 1; to++) {
		if (range[to].first < first)
			first = range[to].first;
		if (range[to].last > last)
			last = range[to].last;
	}
	if (to == from && count == RINGLB_MAX_PORT_RANGES)
		return false;

	memmove(range + from + 1, range + to, (count - to) * sizeof(*range));
	range[from] = (struct ringlb_port_range){ first, last };
	count = from + 1 + count - to;
	memset(range + count, 0, (RINGLB_MAX_PORT_RANGES - count) * sizeof(*range));
	match->range_count = count;
	return true;
}

bool ringlb_match_has_protocol(const struct ringlb_match *match, u8 protocol)
{
	return match->protocols & protocol_bit(protocol);
}

static bool has_any_port(const struct ringlb_match *match, u16 first, u16 last)
{
	for (unsigned int i = 0; i < match->range_count; i++)
		if (match->range[i].first <= last && first <= match->range[i].last)
			return true;
	return false;
}

bool ringlb_match_has_port(const struct ringlb_match *match, u16 port)
{
	return has_any_port(match, port, port);
}

/* A mark can be on a packet to any address of its family. */
bool ringlb_match_has_addr(const struct ringlb_match *match, const __be32 *addr,
			   unsigned int words)
{
	struct ringlb_addr prefix = ringlb_prefix_of(addr, words,
						     match->fwmark ? 32 * words : match->host_bits);

	return !ringlb_addr_cmp(&prefix, &match->addr);
}

/* Counting from 0, in the table's order. 0 if it has no more. */
u8 ringlb_match_nth_protocol(const struct ringlb_match *match, unsigned int n)
{
	for (size_t i = 0; i < ARRAY_SIZE(ringlb_protocols); i++)
		if (match->protocols & 1 << i && !n--)
			return ringlb_protocols[i].number;
	return 0;
}

/**
 * ringlb_match_span - one of the ranges of ports that a match has, over all its protocols
 * @match: the match
 * @port: if not 0, it stands in for all the match's ports, as a backend's own port does
 * @n: which, counting from 0
 * @span: the result
 *
 * Return: false if there are no more.
 */
bool ringlb_match_span(const struct ringlb_match *match, u16 port, unsigned int n,
		       struct ringlb_span *span)
{
	unsigned int ranges = port ? 1 : match->range_count;
	const struct ringlb_port_range *range = &match->range[n % ranges];
	u8 protocol = ringlb_match_nth_protocol(match, n / ranges);

	*span = ringlb_span(protocol, port ?: range->first, port ?: range->last);
	return protocol;
}

int ringlb_site_cmp(const struct ringlb_match *a, const struct ringlb_match *b)
{
	return ringlb_addr_cmp(&a->addr, &b->addr) ?: a->host_bits - b->host_bits ?:
	       (a->fwmark > b->fwmark) - (a->fwmark < b->fwmark);
}

/* A place is a site, protocols and a first port. */
int ringlb_place_cmp(const struct ringlb_match *a, const struct ringlb_match *b)
{
	return ringlb_site_cmp(a, b) ?: a->protocols - b->protocols ?:
	       a->range[0].first - b->range[0].first;
}

/* The two have one site, or that of @outer is a prefix around that of @inner. */
bool ringlb_site_covers(const struct ringlb_match *outer, const struct ringlb_match *inner)
{
	return outer->fwmark == inner->fwmark && outer->host_bits >= inner->host_bits &&
	       ringlb_match_has_addr(outer, inner->addr.word, inner->addr.words);
}

/* The two share a protocol and a port, whatever their sites. */
bool ringlb_ports_meet(const struct ringlb_match *a, const struct ringlb_match *b)
{
	for (unsigned int i = 0; i < a->range_count; i++)
		if (has_any_port(b, a->range[i].first, a->range[i].last))
			return a->protocols & b->protocols;
	return false;
}
