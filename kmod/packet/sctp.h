/* SPDX-License-Identifier: GPL-2.0 */
/* Reading, changing and making SCTP packets (RFC 9260). */
#ifndef _RINGLB_SCTP_H
#define _RINGLB_SCTP_H

#include "packet/packet.h"

bool ringlb_sctp_read(struct ringlb_segment *seg, const struct sk_buff *skb, u32 thoff);
bool ringlb_sctp_hide_addresses(struct ringlb_packet *pkt);
bool ringlb_sctp_set_ports(struct ringlb_packet *pkt, __be16 sport, __be16 dport);
void ringlb_sctp_push_abort(struct sk_buff *skb, const struct ringlb_tuple *t, u32 own_tag,
			    u32 other_tag);

#endif /* _RINGLB_SCTP_H */
