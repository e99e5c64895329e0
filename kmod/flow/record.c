// SPDX-License-Identifier: GPL-2.0
#include "flow/record.h"
#include "flow/state.h"
#include "flow/tie.h"
#include "shared/protocol.h"

bool ringlb_flow_has_new_source(const struct ringlb_flow *flow)
{
	const struct ringlb_tuple *request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);
	const struct ringlb_tuple *last = ringlb_flow_tuple(flow, ringlb_flow_last(flow));

	return last->kind == RINGLB_KEY_RETURN ||
	       (last->kind == RINGLB_KEY_REPLY &&
		last->port[RINGLB_DST] != request->port[RINGLB_SRC]);
}

/* It is a client's, and can still carry data. */
bool ringlb_flow_is_worth_a_record(const struct ringlb_flow *flow)
{
	const u32 unfit = RINGLB_UNSENT | RINGLB_CLOSED | RINGLB_DETACHED | RINGLB_PINNED |
			  RINGLB_ONE_PACKET | RINGLB_REMOVED;

	return !(ringlb_flow_flags(flow) & unfit) && ringlb_flow_lineup(flow);
}

void ringlb_record_of(struct ringlb_record *record, const struct ringlb_flow *flow)
{
	const struct ringlb_tuple *request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);
	const struct ringlb_tuple *last = ringlb_flow_tuple(flow, ringlb_flow_last(flow));

	*record = (struct ringlb_record){
		.backend = flow->backend->addr,
		.backend_port = READ_ONCE(flow->backend->port) ?: ntohs(request->port[RINGLB_DST]),
		.fwmark = flow->backend->service->fwmark,
		.idle = ringlb_flow_idle(flow),
		.state = ringlb_flow_state(flow),
		.hint = ringlb_flow_is_hint(flow),
	};
	/* A flow's own copy is only as long as its family needs. */
	ringlb_tuple_make(&record->request, request->protocol, request->words,
			  request->addr, request->port[RINGLB_SRC],
			  request->addr + request->words, request->port[RINGLB_DST]);
	if (ringlb_flow_is_tie(flow)) {
		record->host_bits = ringlb_tie_host_bits(flow);
	} else if (ringlb_flow_has_new_source(flow)) {
		record->source.words = last->words;
		ringlb_words_copy(record->source.word, ringlb_tuple_addr(last, RINGLB_DST),
				  last->words);
		record->source_port = ntohs(last->port[RINGLB_DST]);
	}
}

/* Those that a flow made from it starts with. */
u32 ringlb_record_flags(const struct ringlb_record *record, bool direct)
{
	u32 flags = record->hint ? RINGLB_HINT : RINGLB_OPEN;

	if (record->state >= RINGLB_FLOW_ANSWERED)
		flags |= RINGLB_ANSWERED;
	if (record->state >= RINGLB_FLOW_ESTABLISHED)
		flags |= RINGLB_CONFIRMED;
	if (!ringlb_protocol_has_connections(record->request.protocol))
		return flags;

	flags |= RINGLB_UNSYNCED;
	if (record->state != RINGLB_FLOW_CLOSING)
		return flags;
	return direct ? (flags & ~RINGLB_OPEN) | RINGLB_CLIENT_FIN : flags | RINGLB_HALF_CLOSED;
}
