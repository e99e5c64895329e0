/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each of these gives a packet the tuple @to: as it stands if @first is
 * RINGLB_SRC, and reversed if it is RINGLB_DST. pkt->tuple is left as it was.
 */
#ifndef _RINGLB_NAT_H
#define _RINGLB_NAT_H

#include "packet/packet.h"

unsigned int ringlb_nat_early(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			      enum ringlb_side first);
unsigned int ringlb_nat_late(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			     enum ringlb_side first);

#endif /* _RINGLB_NAT_H */
