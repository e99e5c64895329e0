/* SPDX-License-Identifier: GPL-2.0 */
/* Packets from clients. */
#ifndef _RINGLB_REQUEST_H
#define _RINGLB_REQUEST_H

#include "datapath/path.h"

unsigned int ringlb_request(struct ringlb_packet *pkt, struct ringlb_flow *flow);
unsigned int ringlb_request_new(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup);
unsigned int ringlb_request_leaves(struct ringlb_packet *pkt);

#endif /* _RINGLB_REQUEST_H */
