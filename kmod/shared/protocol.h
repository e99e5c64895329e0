/* SPDX-License-Identifier: GPL-2.0 */
/* What sets the transport protocols apart, short of reading their headers. */
#ifndef _RINGLB_PROTOCOL_H
#define _RINGLB_PROTOCOL_H

#include "shared/ring.h"

#ifdef __KERNEL__
#include <linux/in.h>
#endif

static inline bool ringlb_protocol_is_known(u8 protocol)
{
	return protocol == IPPROTO_TCP || protocol == IPPROTO_UDP;
}

/* It has a handshake and an end, so a packet can be in mid-stream. */
static inline bool ringlb_protocol_has_connections(u8 protocol)
{
	return protocol == IPPROTO_TCP;
}

#endif /* _RINGLB_PROTOCOL_H */
