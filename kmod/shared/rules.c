// SPDX-License-Identifier: GPL-2.0
#include "shared/rules.h"

static bool ipv6_starts_with_zeros(const struct ringlb_addr *addr, u32 third_word)
{
	return !addr->word[0] && !addr->word[1] && ntohl(addr->word[2]) == third_word;
}

bool ringlb_addr_is_loopback(const struct ringlb_addr *addr)
{
	if (ringlb_is_ipv4(addr->words))
		return ntohl(addr->word[0]) >> 24 == IN_LOOPBACKNET;
	return ipv6_starts_with_zeros(addr, 0) && ntohl(addr->word[3]) == 1;
}

/* Why nothing can be balanced to or from this address. */
enum ringlb_addr_fault ringlb_addr_fault(const struct ringlb_addr *addr)
{
	u32 top = ntohl(addr->word[0]);

	if (ipv6_starts_with_zeros(addr, 0) && !addr->word[3])
		return RINGLB_ADDR_UNSPECIFIED;
	if (ringlb_is_ipv4(addr->words)) {
		if (top >> 28 == 0xe)		/* 224.0.0.0/4 */
			return RINGLB_ADDR_MULTICAST;
		return top == U32_MAX ? RINGLB_ADDR_BROADCAST : RINGLB_ADDR_VALID;
	}
	if (top >> 24 == 0xff)			/* ff00::/8 */
		return RINGLB_ADDR_MULTICAST;
	if (top >> 22 == 0xfe80 >> 6)		/* fe80::/10 */
		return RINGLB_ADDR_LINK_LOCAL;
	return ipv6_starts_with_zeros(addr, 0xffff) ? RINGLB_ADDR_MAPPED : RINGLB_ADDR_VALID;
}

static enum ringlb_service_fault snat_fault(const struct ringlb_options *opts)
{
	const struct ringlb_addr *first = &opts->snat_first, *last = &opts->snat_last;
	u32 low = opts->match.addr.words - 1;

	if (opts->snat != RINGLB_SNAT_RANGE)
		return first->words || last->words ? RINGLB_SERVICE_SNAT_STRAY_ADDR :
						     RINGLB_SERVICE_VALID;
	if (ringlb_addr_fault(first) || ringlb_addr_fault(last))
		return RINGLB_SERVICE_SNAT_BAD_ADDR;
	if (first->words != opts->match.addr.words || last->words != opts->match.addr.words)
		return RINGLB_SERVICE_SNAT_FAMILY;
	if (memcmp(first->word, last->word, low * sizeof(__be32)) ||
	    ntohl(last->word[low]) < ntohl(first->word[low]) ||
	    ntohl(last->word[low]) - ntohl(first->word[low]) >= RINGLB_MAX_SNAT_ADDRS)
		return RINGLB_SERVICE_SNAT_RANGE;
	return RINGLB_SERVICE_VALID;
}

static enum ringlb_service_fault combination_fault(const struct ringlb_options *opts)
{
	bool direct = ringlb_mode_is_direct(opts->mode);
	bool connections = ringlb_match_protocol(&opts->match) != IPPROTO_UDP;
	bool probe = opts->adopt == RINGLB_ADOPT_PROBE;
	bool snat = opts->snat != RINGLB_SNAT_OFF;

	if (direct && snat)
		return RINGLB_SERVICE_SNAT_NEEDS_NAT;
	if (direct && opts->exclusive)
		return RINGLB_SERVICE_EXCLUSIVE_NEEDS_NAT;
	if (direct && probe)
		return RINGLB_SERVICE_PROBE_NEEDS_NAT;
	if (probe && !connections)
		return RINGLB_SERVICE_PROBE_NEEDS_CONNECTIONS;
	if (probe && snat && opts->snat != RINGLB_SNAT_HAIRPIN)
		return RINGLB_SERVICE_PROBE_WITH_SNAT;
	if (opts->exclusive && snat)
		return RINGLB_SERVICE_EXCLUSIVE_WITH_SNAT;
	if (opts->exclusive && ringlb_match_is_wide(&opts->match))
		return RINGLB_SERVICE_EXCLUSIVE_NEEDS_ONE_VIP;
	if (opts->retry && !connections)
		return RINGLB_SERVICE_RETRY_NEEDS_CONNECTIONS;
	if (opts->retry && direct)
		return RINGLB_SERVICE_RETRY_NEEDS_NAT;
	if (opts->one_packet && !ringlb_match_has_protocol(&opts->match, IPPROTO_UDP))
		return RINGLB_SERVICE_ONE_PACKET_NEEDS_UDP;
	return RINGLB_SERVICE_VALID;
}

static enum ringlb_service_fault site_fault(const struct ringlb_match *match)
{
	enum ringlb_addr_fault fault = ringlb_addr_fault(&match->addr);

	if (!ringlb_match_has_addr(match, match->addr.word, match->addr.words))
		return RINGLB_SERVICE_PREFIX_START;
	if (fault && (fault != RINGLB_ADDR_UNSPECIFIED || !ringlb_match_is_wide(match)))
		return RINGLB_SERVICE_BAD_VIP;
	return RINGLB_SERVICE_VALID;
}

enum ringlb_service_fault ringlb_service_fault(const struct ringlb_options *opts)
{
	if (opts->bound && opts->bound < RINGLB_BOUND_UNIT)
		return RINGLB_SERVICE_BOUND_BELOW_ONE;
	if (ringlb_host_bits(opts->host_bits, RINGLB_IPV4_WORDS) > 32 ||
	    ringlb_host_bits(opts->host_bits, RINGLB_IPV6_WORDS) > 128)
		return RINGLB_SERVICE_HOST_BITS;
	return site_fault(&opts->match) ?: combination_fault(opts) ?: snat_fault(opts);
}

enum ringlb_backend_fault ringlb_backend_fault(const struct ringlb_options *opts,
					       const struct ringlb_addr *addr, u16 port)
{
	u16 only_port = ringlb_match_port(&opts->match);

	if (ringlb_addr_fault(addr))
		return RINGLB_BACKEND_BAD_ADDR;
	if (addr->words != opts->match.addr.words && !ringlb_mode_is_tunnel(opts->mode))
		return RINGLB_BACKEND_FAMILY;
	if (port && ringlb_mode_is_direct(opts->mode) && port != only_port)
		return RINGLB_BACKEND_PORT_NEEDS_NAT;
	if (port && opts->exclusive && !only_port)
		return RINGLB_BACKEND_PORT_AMBIGUOUS;
	if (!ringlb_addr_is_loopback(addr) && ringlb_addr_is_loopback(&opts->match.addr))
		return RINGLB_BACKEND_LOOPBACK;
	return RINGLB_BACKEND_VALID;
}

/* Span @n of the ports from which a backend's replies come here. False if there are no more. */
bool ringlb_reply_span(const struct ringlb_options *opts, u16 port, unsigned int n,
		       struct ringlb_span *span)
{
	return !ringlb_mode_is_direct(opts->mode) && ringlb_match_span(&opts->match, port, n, span);
}

/*
 * Likewise, of the ports of a backend's address on which no service may listen,
 * or its packets would be balanced again without end.
 */
bool ringlb_loop_span(const struct ringlb_options *opts, u16 port, unsigned int n,
		      struct ringlb_span *span)
{
	if (!ringlb_mode_uses_udp(opts->mode))
		return ringlb_reply_span(opts, port, n, span);
	*span = ringlb_span(IPPROTO_UDP, opts->gue_port, opts->gue_port);
	return !n;
}

/*
 * Takes the uses of one address in order of their first ports. Returns the user
 * of an earlier one that @use clashes with, or NULL.
 */
const void *ringlb_sweep_next(struct ringlb_sweep *sweep, const struct ringlb_use *use)
{
	const struct ringlb_use *rival = use->exclusive ? &sweep->any : &sweep->exclusive;
	const void *clash = ringlb_spans_meet(rival->span, use->span) ? rival->user : NULL;

	if (use->span.last > sweep->any.span.last)
		sweep->any = *use;
	if (use->exclusive && use->span.last > sweep->exclusive.span.last)
		sweep->exclusive = *use;
	return clash;
}
