/* SPDX-License-Identifier: GPL-2.0 */
/* Dropping a request and telling its sender, within a rate limit. */
#ifndef _RINGLB_REFUSE_H
#define _RINGLB_REFUSE_H

#include "datapath/path.h"

unsigned int ringlb_refuse(struct ringlb_packet *pkt, enum ringlb_counter cause);
unsigned int ringlb_refuse_ttl(struct ringlb_packet *pkt);
unsigned int ringlb_refuse_size(struct ringlb_packet *pkt, u32 mtu);

#endif /* _RINGLB_REFUSE_H */
