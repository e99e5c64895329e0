/* SPDX-License-Identifier: GPL-2.0 */
/* Packets from backends. */
#ifndef _RINGLB_REPLY_H
#define _RINGLB_REPLY_H

#include "datapath/path.h"

unsigned int ringlb_reply_arrives(struct ringlb_packet *pkt, const struct ringlb_key *key);
void ringlb_reply_unknown(struct ringlb_packet *pkt);
struct ringlb_flow *ringlb_reply_find(struct ringlb_packet *pkt);
unsigned int ringlb_reply(struct ringlb_packet *pkt, struct ringlb_flow *flow);

#endif /* _RINGLB_REPLY_H */
