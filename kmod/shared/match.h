/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a service matches: a firewall mark, or protocols, an address or prefix, and ports.
 * The mark, address or prefix is its "site".
 */
#ifndef _RINGLB_MATCH_H
#define _RINGLB_MATCH_H

#include "shared/addr.h"
#include "shared/protocol.h"
#include "shared/span.h"

#define RINGLB_ALL_PROTOCOLS	((1U << ARRAY_SIZE(ringlb_protocols)) - 1)

/*
 * One set of packets has one spelling, and no padding, so matches can be compared as bytes.
 * That of a mark has every protocol and port, and an address of its family that is all zero.
 */
struct ringlb_match {
	struct ringlb_addr addr;
	u32 fwmark;		/* 0 for none */
	u8 host_bits;		/* of the address, that may be anything */
	u8 protocols;		/* a bit for each row of ringlb_protocols */
	u16 range_count;
	struct ringlb_port_range range[RINGLB_MAX_PORT_RANGES];	/* ascending, with gaps between */
};

void ringlb_match_set_mark(struct ringlb_match *match, u32 fwmark, unsigned int words);
bool ringlb_match_add_protocol(struct ringlb_match *match, u8 protocol);
bool ringlb_match_add_ports(struct ringlb_match *match, u16 first, u16 last);

bool ringlb_match_has_protocol(const struct ringlb_match *match, u8 protocol);
bool ringlb_match_has_port(const struct ringlb_match *match, u16 port);
bool ringlb_match_has_addr(const struct ringlb_match *match, const __be32 *addr,
			   unsigned int words);
u8 ringlb_match_nth_protocol(const struct ringlb_match *match, unsigned int n);
bool ringlb_match_span(const struct ringlb_match *match, u16 port, unsigned int n,
		       struct ringlb_span *span);

int ringlb_site_cmp(const struct ringlb_match *a, const struct ringlb_match *b);
int ringlb_place_cmp(const struct ringlb_match *a, const struct ringlb_match *b);
bool ringlb_site_covers(const struct ringlb_match *outer, const struct ringlb_match *inner);
bool ringlb_ports_meet(const struct ringlb_match *a, const struct ringlb_match *b);

static inline bool ringlb_match_equal(const struct ringlb_match *a, const struct ringlb_match *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* Its only protocol, or 0 if it has several. */
static inline u8 ringlb_match_protocol(const struct ringlb_match *match)
{
	return ringlb_match_nth_protocol(match, 1) ? 0 : ringlb_match_nth_protocol(match, 0);
}

/* Its only port, or 0 if it has several. */
static inline u16 ringlb_match_port(const struct ringlb_match *match)
{
	const struct ringlb_port_range *range = match->range;

	return match->range_count == 1 && range->first == range->last ? range->first : 0;
}

/* It has more than one virtual address. */
static inline bool ringlb_match_is_wide(const struct ringlb_match *match)
{
	return match->fwmark || match->host_bits;
}

/* The first revision of the protocol that can describe it. */
static inline unsigned int ringlb_match_revision(const struct ringlb_match *match)
{
	u8 protocol = ringlb_match_protocol(match);

	return ringlb_match_is_wide(match) || match->range_count > 1 ||
	       (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP) ? 4 : 1;
}

/* The first address of the prefix that has @addr and leaves @host_bits open. */
static inline struct ringlb_addr ringlb_prefix_of(const __be32 *addr, unsigned int words,
						  unsigned int host_bits)
{
	struct ringlb_addr prefix = { .words = words };
	unsigned int whole = host_bits / 32;

	for (unsigned int i = 0; i + whole < words; i++)
		prefix.word[i] = addr[i];
	if (whole < words)
		prefix.word[words - whole - 1] &= htonl(U32_MAX << host_bits % 32);
	return prefix;
}

#endif /* _RINGLB_MATCH_H */
