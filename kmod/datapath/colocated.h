/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hosts that are each balancer and backend of a direct service. What one sends to another
 * still bears the VIP, and must not be balanced again: if the two disagree, it would bounce.
 */
#ifndef _RINGLB_COLOCATED_H
#define _RINGLB_COLOCATED_H

#include "datapath/path.h"

bool ringlb_may_be_colocated(const struct ringlb_lineup *lineup, const struct net_device *in);
bool ringlb_is_balanced_already(const struct ringlb_packet *pkt,
				const struct ringlb_lineup *lineup);
void ringlb_note_doubtful_sender(const struct ringlb_packet *pkt, struct ringlb_flow *flow,
				 const struct ringlb_lineup *lineup);
bool ringlb_flow_was_balanced_already(const struct ringlb_packet *pkt, struct ringlb_flow *flow,
				      const struct ringlb_lineup *lineup);

#endif /* _RINGLB_COLOCATED_H */
