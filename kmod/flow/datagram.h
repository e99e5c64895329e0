/* SPDX-License-Identifier: GPL-2.0 */
/*
 * "one-packet" in NAT mode. Its flows have no REQUEST key in the table, so each datagram
 * is placed afresh. A flow is there only to translate answers. Datagrams from one client
 * port to one backend share it, and it ends when all of them have been answered.
 */
#ifndef _RINGLB_DATAGRAM_H
#define _RINGLB_DATAGRAM_H

#include "flow/open.h"

struct ringlb_flow *ringlb_datagram_join(struct ringlb_net *rn, const struct ringlb_opening *o);
void ringlb_datagram_answered(struct ringlb_net *rn, struct ringlb_flow *flow,
			      const struct ringlb_lineup *lineup, u32 answers);

static inline bool ringlb_flow_is_one_packet(const struct ringlb_flow *flow)
{
	return ringlb_flow_flags(flow) & RINGLB_ONE_PACKET;
}

#endif /* _RINGLB_DATAGRAM_H */
