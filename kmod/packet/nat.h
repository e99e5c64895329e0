/* SPDX-License-Identifier: GPL-2.0 */
/* Rewriting a packet at a netfilter hook, with all that the stack then needs. */
#ifndef _RINGLB_NAT_H
#define _RINGLB_NAT_H

#include "packet/packet.h"

unsigned int ringlb_nat_early(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			      enum ringlb_side first);
unsigned int ringlb_nat_late(struct ringlb_packet *pkt, const struct ringlb_tuple *to);

#endif /* _RINGLB_NAT_H */
