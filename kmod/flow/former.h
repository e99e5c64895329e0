/* SPDX-License-Identifier: GPL-2.0 */
/* The earlier connection on a direct flow's tuple; see struct ringlb_former. */
#ifndef _RINGLB_FORMER_H
#define _RINGLB_FORMER_H

#include "flow/flow.h"
#include "packet/segment.h"

/* From its last packet, since the backend may go on answering after the client's FIN. */
#define RINGLB_DIRECT_FIN_TIMEOUT	(120 * HZ)

void ringlb_former_inherit(struct ringlb_flow *flow, const struct ringlb_flow *old);
bool __ringlb_former_owns(const struct ringlb_flow *flow, const struct ringlb_segment *seg);
struct ringlb_backend *ringlb_former_track(struct ringlb_flow *flow,
					   const struct ringlb_segment *seg);

static inline bool ringlb_former_is_alive(const struct ringlb_flow *flow)
{
	return flow->is_direct && unlikely(flow->direct.former.backend) &&
	       ringlb_since(READ_ONCE(flow->direct.former_used)) < RINGLB_DIRECT_FIN_TIMEOUT;
}

static inline void ringlb_former_end(struct ringlb_flow *flow)
{
	WRITE_ONCE(flow->direct.former_used,
		   ringlb_moment() - RINGLB_DIRECT_FIN_TIMEOUT / RINGLB_MOMENT - 1);
}

/* A moment wraps, so the sweep keeps that of an ended connection just out of reach. */
static inline void ringlb_former_age(struct ringlb_flow *flow)
{
	if (flow->is_direct && unlikely(flow->direct.former.backend) &&
	    !ringlb_former_is_alive(flow))
		ringlb_former_end(flow);
}

/* Is this request the earlier connection's? */
static inline bool ringlb_former_owns(const struct ringlb_flow *flow,
				      const struct ringlb_segment *seg)
{
	return ringlb_former_is_alive(flow) && __ringlb_former_owns(flow, seg);
}

#endif /* _RINGLB_FORMER_H */
