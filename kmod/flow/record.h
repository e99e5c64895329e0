/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flow as data: all that another host, or this one after a reload, needs to go on
 * with it. It has no sequence numbers, which would be stale; the flow learns them from
 * its next packets. All of these run under RCU.
 */
#ifndef _RINGLB_RECORD_H
#define _RINGLB_RECORD_H

#include "flow/flow.h"

struct ringlb_record {
	struct ringlb_tuple request;
	struct ringlb_addr backend;
	struct ringlb_addr source;	/* that the backend sees; no words if it is the client's */
	u16 backend_port;
	u16 source_port;
	u32 fwmark;			/* that its service matches; 0 for none */
	u32 idle;			/* jiffies */
	enum ringlb_flow_state state;
	u8 host_bits;			/* of a tie: those of its client that are ignored */
	bool hint;			/* it is another host's flow */
	bool ended;			/* it withdraws an earlier record */
};

bool ringlb_flow_has_new_source(const struct ringlb_flow *flow);
bool ringlb_flow_is_worth_a_record(const struct ringlb_flow *flow);
void ringlb_record_of(struct ringlb_record *record, const struct ringlb_flow *flow);
u32 ringlb_record_flags(const struct ringlb_record *record, bool direct);

#endif /* _RINGLB_RECORD_H */
