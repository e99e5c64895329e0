/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of ports. */
#ifndef _RINGLB_SPAN_H
#define _RINGLB_SPAN_H

#include "shared/ring.h"

/* Each end has the protocol in the bits above the port, so that one order sorts both. */
struct ringlb_span {
	u32 first;
	u32 last;
};

static inline struct ringlb_span ringlb_span(u8 protocol, u16 first, u16 last)
{
	return (struct ringlb_span){ protocol << 16 | first, protocol << 16 | last };
}

static inline u8 ringlb_span_protocol(struct ringlb_span span)
{
	return span.first >> 16;
}

static inline bool ringlb_spans_meet(struct ringlb_span a, struct ringlb_span b)
{
	return a.first <= b.last && b.first <= a.last;
}

#endif /* _RINGLB_SPAN_H */
