/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ringlb

#if !defined(_RINGLB_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _RINGLB_TRACE_H

#include <linux/tracepoint.h>
#include <net/ipv6.h>

#include "shared/addr.h"

#ifndef _RINGLB_TRACE_ONCE
#define _RINGLB_TRACE_ONCE

/* Both families as IPv6, which is how the kernel's own events have them. */
static inline void ringlb_trace_addr(u8 *to, const struct ringlb_tuple *tuple,
				     enum ringlb_side side)
{
	const __be32 *addr = ringlb_tuple_addr(tuple, side);
	struct in6_addr in6;

	if (ringlb_is_ipv4(tuple->words))
		ipv6_addr_set_v4mapped(addr[0], &in6);
	else
		in6 = *ringlb_in6(addr);
	memcpy(to, &in6, sizeof(in6));
}

#endif

#define RINGLB_TRACE_ENUM(id, name, meaning)	TRACE_DEFINE_ENUM(RINGLB_COUNT_##id);
#define RINGLB_TRACE_NAME(id, name, meaning)	{ RINGLB_COUNT_##id, #name },

RINGLB_COUNTERS(RINGLB_TRACE_ENUM)

#define ringlb_show_cause(cause) \
	__print_symbolic(cause, RINGLB_COUNTERS(RINGLB_TRACE_NAME) { -1, NULL })

TRACE_EVENT(ringlb_drop,
	    TP_PROTO(const struct ringlb_tuple *tuple, enum ringlb_counter cause),

	    TP_ARGS(tuple, cause),

	    TP_STRUCT__entry(__array(u8, saddr, 16)
			     __array(u8, daddr, 16)
			     __field(u16, sport)
			     __field(u16, dport)
			     __field(u8, protocol)
			     __field(u8, cause)),

	    TP_fast_assign(ringlb_trace_addr(__entry->saddr, tuple, RINGLB_SRC);
			   ringlb_trace_addr(__entry->daddr, tuple, RINGLB_DST);
			   __entry->sport = ntohs(tuple->port[RINGLB_SRC]);
			   __entry->dport = ntohs(tuple->port[RINGLB_DST]);
			   __entry->protocol = tuple->protocol;
			   __entry->cause = cause;),

	    TP_printk("cause=%s protocol=%u src=[%pI6c]:%u dst=[%pI6c]:%u",
		      ringlb_show_cause(__entry->cause), __entry->protocol,
		      __entry->saddr, __entry->sport,
		      __entry->daddr, __entry->dport));

#endif /* _RINGLB_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
