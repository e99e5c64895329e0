/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two services of one site may share a port only if all the protocols and ports of
 * one lie inside those of the other. The inner one then gets the packets.
 */
#ifndef _RINGLB_NESTING_H
#define _RINGLB_NESTING_H

#include "shared/match.h"

/* One span of one service. */
struct ringlb_stake {
	const struct ringlb_match *match;
	void *service;
	struct ringlb_span span;
	u32 breadth;				/* of the whole match */

	/* Results. Each may be NULL. */
	const struct ringlb_stake *outer;	/* the narrowest that has all of its span */
	const struct ringlb_stake *rival;	/* shares a port, and neither is the inner one */
};

size_t ringlb_stakes_of(const struct ringlb_match *match, void *service,
			struct ringlb_stake *stakes);
bool ringlb_stakes_nest(struct ringlb_stake *stakes, size_t count);

#endif /* _RINGLB_NESTING_H */
