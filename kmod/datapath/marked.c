// SPDX-License-Identifier: GPL-2.0
/*
 * The services of firewall marks. A mark is mostly set after the early hook, so a packet with
 * no flow gets a second look behind mangle. The rest of its flow is found by the early hook.
 */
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

unsigned int ringlb_marked(struct ringlb_packet *pkt)
{
	const struct ringlb_lineup *lineup;
	unsigned int verdict, words = pkt->tuple.words;
	struct ringlb_tuple before = pkt->tuple;

	lineup = ringlb_mark_match(pkt->rn, pkt->skb->mark, &pkt->tuple);
	if (!lineup || pkt->error == RINGLB_ERROR_REDIRECT || is_settled(pkt) ||
	    ringlb_ct_has_claim(pkt->skb))
		return NF_ACCEPT;
	/* The copies of a probe pass conntrack again, which skips a packet that has an entry. */
	if (lineup->opts.adopt == RINGLB_ADOPT_PROBE && !pkt->error && ringlb_is_midstream(pkt) &&
	    skb_nfct(pkt->skb))
		nf_reset_ct(pkt->skb);

	verdict = pkt->error ? ringlb_error_unknown(pkt, lineup) : ringlb_request_new(pkt, lineup);
	if (verdict != NF_ACCEPT ||
	    ringlb_words_equal(ringlb_skb_addr(pkt->skb, words, RINGLB_DST),
			       ringlb_tuple_addr(&before, RINGLB_DST), words))
		return verdict;
	return ringlb_ct_track_again(pkt);
}
