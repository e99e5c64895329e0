// SPDX-License-Identifier: GPL-2.0
#include "datapath/probe.h"
#include "datapath/reply.h"
#include "datapath/shortcut.h"
#include "flow/datagram.h"
#include "flow/evidence.h"
#include "flow/retry.h"
#include "packet/ipsec.h"
#include "packet/nat.h"

/*
 * A backend cannot answer a request that never left, so the packet belongs to some
 * other connection. The exception is a firewall's reset, which has the right numbers.
 */
static __always_inline bool is_reply_of(const struct ringlb_packet *pkt,
					const struct ringlb_flow *flow)
{
	return likely(!ringlb_flow_is_unsent(flow)) || pkt->error ||
	       ringlb_track_is_answer(flow, &pkt->tcp);
}

/* At the early hook: undo snat, and mark the reply for the firewall. */
unsigned int ringlb_reply_arrives(struct ringlb_packet *pkt, const struct ringlb_key *key)
{
	const struct ringlb_flow *flow = ringlb_key_flow(key);
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	bool snat = key->tuple.kind == RINGLB_KEY_RETURN;

	if (!is_reply_of(pkt, flow))
		return NF_ACCEPT;
	if (pkt->malformed)
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	if (snat && !ringlb_ipsec_admits(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);
	if (!lineup)
		return snat ? ringlb_drop(pkt, RINGLB_COUNT_DROP_LATE_REPLY) : NF_ACCEPT;

	ringlb_set_mark(pkt, lineup);
	if (!snat && !(lineup->opts.mark && ringlb_is_local_out(pkt)))
		return NF_ACCEPT;
	return ringlb_nat_early(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_REPLY), RINGLB_SRC);
}

/* At the late hook: give the reply the service's address. */
unsigned int ringlb_reply(struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);

	if (unlikely(pkt->malformed))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	/* For a client on this host, the stack checks only after we have rewritten it. */
	if (unlikely(pkt->state->hook == NF_INET_LOCAL_IN) && !ringlb_ipsec_admits(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);

	if (unlikely(ringlb_segment_is_control(&pkt->tcp))) {
		if (ringlb_track_ends_leftover(pkt->rn, flow, &pkt->tcp, RINGLB_REPLY))
			return NF_ACCEPT;
		if (!ringlb_track_admits_reply(pkt->rn, flow, &pkt->tcp))
			return ringlb_drop(pkt, RINGLB_COUNT_DROP_LATE_REPLY);
	}
	if (unlikely(!lineup)) {
		/* The entry must stay for as long as the backend keeps sending. */
		ringlb_flow_touch(flow);
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_LATE_REPLY);
	}
	if (unlikely(ringlb_flow_is_candidate(flow)) &&
	    ringlb_probe_answer(pkt, flow, lineup) == NF_DROP)
		return NF_DROP;

	if (unlikely(ringlb_retry_applies(flow)) && ringlb_segment_is_reset(&pkt->tcp) &&
	    ringlb_retry_hides_reset(pkt->rn, flow, lineup, &pkt->tcp))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_REFUSAL);

	ringlb_track_packet(pkt, flow, RINGLB_REPLY);
	/* Another CPU may have given up on this backend meanwhile; see ringlb_flow_abandon(). */
	if (unlikely(pkt->tcp.flags & TCPHDR_SYN) && ringlb_flow_is_detached(flow))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_LATE_REPLY);
	if (ringlb_nat_late(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST)) != NF_ACCEPT)
		return NF_DROP;
	if (unlikely(ringlb_flow_is_one_packet(flow)))
		ringlb_datagram_answered(pkt->rn, flow, lineup, ringlb_segments(pkt->skb));
	else if (lineup->opts.fastpath != RINGLB_FASTPATH_OFF)
		ringlb_shortcut_learn(pkt, flow, lineup, RINGLB_REPLY);
	return NF_ACCEPT;
}

/*
 * A direct backend answers a client on this host from the VIP. If that address
 * is also ours, IPv4 input routing takes the reply for a martian.
 */
static void admit_direct_reply(struct ringlb_packet *pkt)
{
	const struct ringlb_tuple *t = &pkt->tuple;
	const struct ringlb_flow *flow;

	if (!ringlb_is_ipv4(t->words) || ringlb_is_local_out(pkt) ||
	    ipv4_is_loopback(*ringlb_tuple_addr(t, RINGLB_DST)))
		return;
	flow = ringlb_flow_reversed(pkt->rn, t, RINGLB_KEY_REQUEST);
	/* Anyone can open a flow in this host's name, but not from here. */
	if (!flow || !flow->is_direct || !flow->is_local)
		return;
	ringlb_route_to_self(pkt);
}

/* At the early hook, a packet with no key and for no service. */
void ringlb_reply_unknown(struct ringlb_packet *pkt)
{
	struct ringlb_backend *backend;
	const struct ringlb_lineup *lineup;

	lineup = ringlb_backend_exclusive(pkt->rn, &pkt->tuple, &backend);
	/* The late hook will make a flow of it, but the firewall must see the mark before that. */
	if (lineup)
		ringlb_set_mark(pkt, lineup);
	else if (ringlb_host_is(pkt->rn, pkt->tuple.addr, pkt->tuple.words,
				RINGLB_ROLE_DIRECT_VIP) ||
		 ringlb_wide_is(pkt->rn, pkt->tuple.addr, pkt->tuple.words, RINGLB_ROLE_DIRECT_VIP))
		admit_direct_reply(pkt);
}

/* A reset or a SYN-ACK shows no live connection, and what is for this host answers a check. */
static bool may_learn_from(const struct ringlb_packet *pkt)
{
	return !(pkt->tcp.flags & (TCPHDR_RST | TCPHDR_SYN)) && !pkt->malformed && !pkt->bridged &&
	       pkt->state->hook == NF_INET_POST_ROUTING &&
	       !(pkt->state->out->flags & IFF_LOOPBACK);
}

/* With exclusive-backends, a reply that finds no flow makes one. */
static noinline struct ringlb_flow *learn(struct ringlb_packet *pkt)
{
	struct ringlb_opening o = { .origin = RINGLB_ORIGIN_LEARNED, .seg = &pkt->tcp };
	const struct ringlb_tuple *t = &pkt->tuple;
	struct ringlb_tuple request;
	struct ringlb_flow *flow;

	o.lineup = may_learn_from(pkt) ? ringlb_backend_exclusive(pkt->rn, t, &o.backend) : NULL;
	if (!o.lineup || o.lineup->opts.adopt == RINGLB_ADOPT_PASS)
		return NULL;

	ringlb_tuple_make(&request, t->protocol, t->words, t->addr + t->words, t->port[RINGLB_DST],
			  o.lineup->opts.match.addr.word,
			  READ_ONCE(o.backend->port) ? htons(o.lineup->opts.match.range[0].first) :
						       t->port[RINGLB_SRC]);
	o.request = &request;
	o.ifindex = pkt->state->out->ifindex;

	/* The hash may have guessed another backend for it; this one knows better. */
	flow = ringlb_flow_find(pkt->rn, &request, RINGLB_KEY_REQUEST);
	if (flow && flow->backend != o.backend && !ringlb_flow_is_proven(flow))
		ringlb_flow_retire(pkt->rn, flow);

	ringlb_backend_open(o.backend);
	flow = ringlb_flow_open(pkt->rn, &o);
	return flow && flow->backend == o.backend && !flow->is_direct ? flow : NULL;
}

/* At the late hook: the flow of which a packet from a backend's address is a reply, or NULL. */
struct ringlb_flow *ringlb_reply_find(struct ringlb_packet *pkt)
{
	struct ringlb_flow *flow = ringlb_flow_find(pkt->rn, &pkt->tuple, RINGLB_KEY_REPLY);

	if (!flow || !is_reply_of(pkt, flow))
		flow = learn(pkt);
	if (!flow)
		return NULL;
	/* While a firewall's reset can still be told from the backend's. */
	if (unlikely(ringlb_segment_is_reset(&pkt->tcp)))
		ringlb_evidence_rejected(pkt->rn, flow);
	ringlb_flow_sent(pkt->rn, flow);
	return flow;
}
