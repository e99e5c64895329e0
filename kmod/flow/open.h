/* SPDX-License-Identifier: GPL-2.0 */
/* Opening a flow: a place in the table, a source, and keys that are unique. */
#ifndef _RINGLB_OPEN_H
#define _RINGLB_OPEN_H

#include "flow/pool.h"
#include "flow/record.h"
#include "packet/segment.h"

/* How this host has come to know of a flow. For the first three, its backend has counted it. */
enum ringlb_origin {
	RINGLB_ORIGIN_PLACED,		/* by its first packet */
	RINGLB_ORIGIN_ADOPTED,		/* by a request in mid-stream */
	RINGLB_ORIGIN_LEARNED,		/* by a reply */
	RINGLB_ORIGIN_CANDIDATE,	/* a guess of "adopt probe" */
	RINGLB_ORIGIN_PINNED,		/* a health check is about to use it */
	RINGLB_ORIGIN_RECORD,		/* from a file or a peer */
};

struct ringlb_opening {
	const struct ringlb_lineup *lineup;
	struct ringlb_backend *backend;
	const struct ringlb_tuple *request;
	const struct ringlb_segment *seg;	/* of the packet that opens it, if one does */
	const struct ringlb_pool *snat;		/* NULL if its source stays */
	struct ringlb_flow *former;		/* the direct flow whose tuple it takes */
	const struct ringlb_flow *abandoned;	/* the flow that "retry" has given up for it */
	const struct ringlb_record *record;	/* if that is its origin */
	__be16 backend_port;			/* if not the backend's own */
	__be16 client_port;			/* that the backend sees, if it differs */
	enum ringlb_origin origin;
	int ifindex;				/* see ringlb_flow_ifindex() */
	u16 datagrams;				/* in its packet, under "one-packet"; else 0 */
	bool local;
	bool sent;				/* the host is known to let its packet through */
	enum ringlb_counter failure;		/* set if it is not opened */
};

struct ringlb_flow *ringlb_flow_open(struct ringlb_net *rn, struct ringlb_opening *o);
struct ringlb_flow *ringlb_opening_fail(struct ringlb_opening *o, enum ringlb_counter why);
int ringlb_pin(struct ringlb_net *rn, struct ringlb_backend *backend,
	       const struct ringlb_tuple *request, const struct ringlb_pool *snat);

/* For a datagram that is placed, but opens no flow. */
static inline void ringlb_count_placed(struct ringlb_net *rn, struct ringlb_backend *backend)
{
	ringlb_stats_inc(backend->stats, RINGLB_STAT_PLACED);
	ringlb_count(rn, RINGLB_COUNT_PLACED);
}

#endif /* _RINGLB_OPEN_H */
