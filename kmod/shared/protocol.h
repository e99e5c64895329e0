/* SPDX-License-Identifier: GPL-2.0 */
/* What sets the transport protocols apart, short of reading their headers. */
#ifndef _RINGLB_PROTOCOL_H
#define _RINGLB_PROTOCOL_H

#include "shared/ring.h"

#ifdef __KERNEL__
#include <linux/in.h>
#endif

struct ringlb_protocol {
	u8 number;
	bool has_connections;
	u32 idle_ms;		/* the default of idle-timeout */
	const char *name;
};

/* In the header, so that the compiler turns a search of it into comparisons. */
static const struct ringlb_protocol ringlb_protocols[] = {
	{ IPPROTO_TCP, true, RINGLB_DEFAULT_TCP_IDLE, "tcp" },
	{ IPPROTO_UDP, false, RINGLB_DEFAULT_UDP_IDLE, "udp" },
	{ IPPROTO_SCTP, true, RINGLB_DEFAULT_TCP_IDLE, "sctp" },
};

/* NULL if ringlb does not balance it. */
static __always_inline const struct ringlb_protocol *ringlb_protocol_find(u8 protocol)
{
	for (size_t i = 0; i < ARRAY_SIZE(ringlb_protocols); i++)
		if (ringlb_protocols[i].number == protocol)
			return &ringlb_protocols[i];
	return NULL;
}

static __always_inline bool ringlb_protocol_is_known(u8 protocol)
{
	return ringlb_protocol_find(protocol);
}

/* It has a handshake and an end, so a packet can be in mid-stream. */
static __always_inline bool ringlb_protocol_has_connections(u8 protocol)
{
	for (size_t i = 0; i < ARRAY_SIZE(ringlb_protocols); i++)
		if (ringlb_protocols[i].has_connections && ringlb_protocols[i].number == protocol)
			return true;
	return false;
}

static inline u32 ringlb_protocol_idle_ms(u8 protocol)
{
	const struct ringlb_protocol *known = ringlb_protocol_find(protocol);

	return known ? known->idle_ms : 0;
}

#endif /* _RINGLB_PROTOCOL_H */
