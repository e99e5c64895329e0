/* SPDX-License-Identifier: GPL-2.0 */
/* Packets that the balancer makes itself: resets and ICMP errors. */
#ifndef _RINGLB_ANSWER_H
#define _RINGLB_ANSWER_H

#include "packet/route.h"

bool ringlb_answer_route(struct ringlb_packet *pkt);
void ringlb_answer_closed(struct ringlb_packet *pkt);
void ringlb_answer_ttl(struct ringlb_packet *pkt);
void ringlb_answer_too_big(struct ringlb_packet *pkt, u32 mtu);
struct sk_buff *ringlb_reset_make(const struct ringlb_tuple *t, u32 seq, u32 ack, u32 mark);
void ringlb_reset_send(struct net *net, const struct ringlb_tuple *t, u32 seq, u32 ack,
		       const struct ringlb_traffic *traffic);

#endif /* _RINGLB_ANSWER_H */
