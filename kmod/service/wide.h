/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the services of prefixes and marks. Their hosts are in the same table as those of
 * single addresses, so a search takes one lookup for each length of prefix that is in use.
 */
#ifndef _RINGLB_WIDE_H
#define _RINGLB_WIDE_H

#include "service/host.h"

struct ringlb_lineup;

struct ringlb_host *ringlb_prefix_next(const struct ringlb_net *rn, const __be32 *addr,
				       unsigned int words, const struct ringlb_host *after);
u32 ringlb_wide_roles(const struct ringlb_net *rn, const __be32 *addr, unsigned int words);
const struct ringlb_lineup *ringlb_prefix_match(const struct ringlb_net *rn,
						const struct ringlb_tuple *t);
const struct ringlb_lineup *ringlb_mark_match(const struct ringlb_net *rn, u32 fwmark,
					      const struct ringlb_tuple *t);

/* The one test that a namespace with no prefix and no mark pays. */
static __always_inline bool ringlb_has_wide(const struct ringlb_net *rn)
{
	return unlikely(READ_ONCE(rn->wide_hosts));
}

/* Might a prefix or a mark make @addr a VIP with one of these @roles? */
static __always_inline bool ringlb_wide_is(const struct ringlb_net *rn, const __be32 *addr,
					   unsigned int words, u32 roles)
{
	return ringlb_has_wide(rn) && ringlb_wide_roles(rn, addr, words) & roles;
}

#endif /* _RINGLB_WIDE_H */
