// SPDX-License-Identifier: GPL-2.0
/*
 * The services of firewall marks. A mark is mostly set after the early hook, so a packet with
 * no flow gets a second look behind mangle. The rest of its flow is found by the early hook.
 */
#include "datapath/colocated.h"
#include "datapath/conntrack.h"
#include "datapath/icmp.h"
#include "datapath/marked.h"
#include "datapath/request.h"
#include "flow/table.h"

/* The early hook has had its say on it: it is of a flow, or for the service of an address. */
static bool is_settled(const struct ringlb_packet *pkt)
{
	return ringlb_key_find(pkt->rn, &pkt->tuple) ||
	       ringlb_flow_reversed(pkt->rn, &pkt->tuple, RINGLB_KEY_REPLY) ||
	       ringlb_service_match(pkt->rn, &pkt->tuple);
}

static const struct ringlb_lineup *service_of(const struct ringlb_packet *pkt)
{
	const struct ringlb_tuple *t = &pkt->tuple;
	const struct ringlb_lineup *lineup = ringlb_mark_match(pkt->rn, pkt->skb->mark, t);

	/* What is for a backend itself is a health check, or has been translated already. */
	if (!lineup || ringlb_is_backend(lineup, ringlb_tuple_addr(t, RINGLB_DST), t->words))
		return NULL;
	return is_settled(pkt) || ringlb_ct_has_claim(pkt->skb) ? NULL : lineup;
}

unsigned int ringlb_marked(struct ringlb_packet *pkt)
{
	const struct ringlb_lineup *lineup = service_of(pkt);
	unsigned int verdict, words = pkt->tuple.words;
	struct ringlb_tuple before = pkt->tuple;

	if (!lineup || pkt->error == RINGLB_ERROR_REDIRECT)
		return NF_ACCEPT;
	verdict = pkt->error ? ringlb_error_unknown(pkt, lineup) : ringlb_request_new(pkt, lineup);
	if (verdict != NF_ACCEPT ||
	    ringlb_words_equal(ringlb_skb_addr(pkt->skb, words, RINGLB_DST),
			       ringlb_tuple_addr(&before, RINGLB_DST), words))
		return verdict;
	return ringlb_ct_track_again(pkt);
}
