// SPDX-License-Identifier: GPL-2.0
#include "datapath/refuse.h"
#include "packet/answer.h"
#include "packet/source.h"

static bool may_answer(struct ringlb_packet *pkt, struct ratelimit_state *limit)
{
	if (pkt->error)
		return false;
	if (!__ratelimit(limit)) {
		ringlb_count(pkt->rn, RINGLB_COUNT_REFUSALS_LIMITED);
		return false;
	}
	/* Routing has not seen the packet, and a forged source must get no answer. */
	return ringlb_source_is_valid(pkt) && ringlb_answer_route(pkt);
}

/* A shortage may pass, and the client will try again. */
static bool is_shortage(enum ringlb_counter cause)
{
	return cause == RINGLB_COUNT_DROP_TABLE_FULL || cause == RINGLB_COUNT_DROP_SERVICE_FULL ||
	       cause == RINGLB_COUNT_DROP_NO_MEMORY;
}

/* With a reset or a port-unreachable, so that the client does not wait. */
unsigned int ringlb_refuse(struct ringlb_packet *pkt, enum ringlb_counter cause)
{
	if (is_shortage(cause) || ringlb_segment_is_reset(&pkt->tcp) ||
	    !may_answer(pkt, &pkt->rn->refusal_limit))
		return ringlb_drop(pkt, cause);

	ringlb_answer_closed(pkt);
	ringlb_count(pkt->rn, RINGLB_COUNT_REFUSALS);
	ringlb_drop(pkt, cause);
	/* A plain drop would reach a local sender as EPERM, which reads as a firewall. */
	return ringlb_protocol_has_connections(pkt->tuple.protocol) ? NF_DROP :
								      NF_DROP_ERR(-ECONNREFUSED);
}

/* These two have a limit of their own, so that a flood of refusals spares them. */
unsigned int ringlb_refuse_ttl(struct ringlb_packet *pkt)
{
	if (may_answer(pkt, &pkt->rn->error_limit))
		ringlb_answer_ttl(pkt);
	return ringlb_drop(pkt, RINGLB_COUNT_DROP_TTL);
}

unsigned int ringlb_refuse_size(struct ringlb_packet *pkt, u32 mtu)
{
	if (may_answer(pkt, &pkt->rn->error_limit))
		ringlb_answer_too_big(pkt, mtu);
	return ringlb_drop(pkt, RINGLB_COUNT_DROP_TOO_BIG);
}
