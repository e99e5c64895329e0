// SPDX-License-Identifier: GPL-2.0
#include "service/backend.h"
#include "service/wide.h"
#include "shared/rules.h"

/* The longest prefix around @addr that is shorter than @after, which may be NULL. */
struct ringlb_host *ringlb_prefix_next(const struct ringlb_net *rn, const __be32 *addr,
				       unsigned int words, const struct ringlb_host *after)
{
	const struct ringlb_scopes *scopes = &rn->scopes[ringlb_is_ipv4(words)];
	unsigned int host_bits = after ? ringlb_host_scope(after) + 1 : 1;

	for_each_set_bit_from(host_bits, scopes->used, 32 * words + 1) {
		struct ringlb_addr prefix = ringlb_prefix_of(addr, words, host_bits);
		struct ringlb_host *host = __ringlb_host_find(rn, prefix.word, words, host_bits);

		if (host)
			return host;
	}
	return NULL;
}

u32 ringlb_wide_roles(const struct ringlb_net *rn, const __be32 *addr, unsigned int words)
{
	const struct ringlb_host *host = NULL;
	u32 roles = 0;

	/* A mark is set too late to tell. */
	if (test_bit(RINGLB_SCOPE_MARK, rn->scopes[ringlb_is_ipv4(words)].used))
		return RINGLB_ROLE_VIP | RINGLB_ROLE_DIRECT_VIP;
	while ((host = ringlb_prefix_next(rn, addr, words, host)))
		roles |= READ_ONCE(host->roles);
	return roles;
}

/*
 * A wide match takes no address that could not be a VIP of its own, as a broadcast one. Nor one
 * of its backends': such a packet is a health check, or has been translated already.
 */
static const struct ringlb_lineup *match_at(const struct ringlb_host *host,
					    const struct ringlb_tuple *t)
{
	struct ringlb_addr vip = ringlb_prefix_of(ringlb_tuple_addr(t, RINGLB_DST), t->words, 0);
	const struct ringlb_lineup *lineup = ringlb_host_match(host, t);

	if (!lineup || ringlb_addr_fault(&vip) ||
	    ringlb_has_backend_at(lineup, vip.word, t->words) ||
	    ringlb_addr_is_loopback(&vip) != ringlb_addr_is_loopback(&lineup->opts.match.addr))
		return NULL;
	return lineup;
}

/* The service of the longest prefix that has the request's address, protocol and port. */
const struct ringlb_lineup *ringlb_prefix_match(const struct ringlb_net *rn,
						const struct ringlb_tuple *t)
{
	const __be32 *vip = ringlb_tuple_addr(t, RINGLB_DST);
	const struct ringlb_lineup *lineup = NULL;
	const struct ringlb_host *host = NULL;

	while (!lineup && (host = ringlb_prefix_next(rn, vip, t->words, host)))
		lineup = match_at(host, t);
	return lineup;
}

const struct ringlb_lineup *ringlb_mark_match(const struct ringlb_net *rn, u32 fwmark,
					      const struct ringlb_tuple *t)
{
	const __be32 key[RINGLB_IPV6_WORDS] = { htonl(fwmark) };

	return match_at(__ringlb_host_find(rn, key, t->words, RINGLB_SCOPE_MARK), t);
}
