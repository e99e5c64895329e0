/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Routes to VIPs, for a routing daemon to announce. They are blackholes in a
 * table that no rule names, so they steer no packet on this host.
 */
#ifndef RINGD_ROUTES_H
#define RINGD_ROUTES_H

#include "model/match.h"

#define ROUTE_PROTOCOL		82
#define DEFAULT_ROUTE_TABLE	82

/* Of the wishes for one VIP, the highest counts. */
enum wish {
	WISH_NONE,
	WISH_KEEP,
	WISH_ADD,
};

/* All zero is an empty list. */
struct routes {
	struct route *items;
	size_t count;
};

int routes_init(u8 table, struct error *err);
void routes_add(struct routes *routes, const struct ringlb_match *match, enum wish wish);
/* Adds and deletes routes until the table has what is wished for, and frees the list. */
int routes_apply(struct routes *routes, struct error *err);

#endif
