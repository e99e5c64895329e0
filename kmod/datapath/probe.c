// SPDX-License-Identifier: GPL-2.0
/*
 * "adopt probe": finding the backend of a connection that was placed by another
 * host, under another ring. Each backend that is asked gets a candidate, a flow
 * with only its REPLY key. The first to answer with anything but a reset gets
 * the REQUEST key too; the others stay to swallow their backends' resets.
 */
#include "datapath/path.h"
#include "flow/track.h"
#include "packet/nat.h"
#include "service/place.h"

static struct ringlb_flow *find_candidate(struct ringlb_net *rn,
					  const struct ringlb_tuple *request,
					  const struct ringlb_backend *backend)
{
	struct ringlb_tuple reply;
	struct ringlb_flow *flow;

	ringlb_reply_tuple(&reply, request, backend, request->words);
	flow = ringlb_flow_find(rn, &reply, RINGLB_KEY_REPLY);
	if (!flow || flow->backend != backend ||
	    (ringlb_flow_flags(flow) & (RINGLB_CANDIDATE | RINGLB_CUT)) != RINGLB_CANDIDATE)
		return NULL;
	return ringlb_tuple_equal(ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST), request) ?
	       flow : NULL;
}

static struct ringlb_flow *get_candidate(struct ringlb_packet *pkt, struct ringlb_opening *o)
{
	struct ringlb_flow *flow = find_candidate(pkt->rn, o->request, o->backend);

	if (!flow)
		return ringlb_flow_open(pkt->rn, o);
	WRITE_ONCE(flow->used, (u32)jiffies);
	ringlb_track_start(flow->sender, &pkt->tcp, RINGLB_REQUEST);
	return flow;
}

/* The copy starts the hook over, so that conntrack and the firewall see it. */
static void send_copy(const struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
	const struct nf_hook_state *state = pkt->state;
	struct ringlb_packet copy = *pkt;

	copy.skb = skb_clone(pkt->skb, GFP_ATOMIC);
	if (!copy.skb) {
		ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
		return;
	}
	if (ringlb_nat_early(&copy, ringlb_flow_tuple(flow, RINGLB_KEY_REPLY),
			     RINGLB_DST) != NF_ACCEPT) {
		kfree_skb(copy.skb);
		return;
	}
	ringlb_backend_account(flow->backend, RINGLB_REQUEST, ringlb_segments(copy.skb), copy.skb->len);
	NF_HOOK(state->pf, state->hook, state->net, state->sk, copy.skb, state->in,
		state->out, state->okfn);
}

/* A mid-stream packet with no flow. */
unsigned int ringlb_probe(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup)
{
	struct ringlb_opening o = {
		.lineup = lineup,
		.request = &pkt->tuple,
		.flags = RINGLB_CANDIDATE | RINGLB_DETACHED,
		.midstream = true,
		.failure = RINGLB_COUNT_DROP_NO_BACKEND,
	};
	struct ringlb_preference list[RINGLB_PROBES];
	struct ringlb_flow *candidates[RINGLB_PROBES];
	unsigned int i, listed, n = 0;

	/* Guessing instead could reset the connection; the client will try again. */
	if (!__ratelimit(&pkt->rn->probe_limit))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_PROBE_LIMIT);

	/* All exist before the first is asked, or its reset would seem the last. */
	ringlb_track_start(o.sender, &pkt->tcp, RINGLB_REQUEST);
	listed = ringlb_adopters(lineup, ringlb_point(lineup, &pkt->tuple), list, RINGLB_PROBES);
	for (i = 0; i < listed; i++) {
		o.backend = list[i].member->backend;
		candidates[n] = get_candidate(pkt, &o);
		n += !!candidates[n];
	}
	/* Another CPU may just have found the backend. */
	if (!n && ringlb_key_find(pkt->rn, o.request))
		return ringlb_drop(pkt, o.failure);
	if (!n)
		return ringlb_refuse(pkt, o.failure);

	ringlb_set_mark(pkt, lineup);
	for (i = 0; i < n; i++)
		send_copy(pkt, candidates[i]);
	ringlb_count(pkt->rn, RINGLB_COUNT_PROBED);
	consume_skb(pkt->skb);
	return NF_STOLEN;
}

static bool all_refused(struct ringlb_net *rn, const struct ringlb_tuple *request,
			const struct ringlb_lineup *lineup)
{
	struct ringlb_preference list[RINGLB_PROBES];
	unsigned int n;

	n = ringlb_adopters(lineup, ringlb_point(lineup, request), list, RINGLB_PROBES);
	while (n--) {
		const struct ringlb_flow *flow = find_candidate(rn, request,
								list[n].member->backend);

		if (flow && !(ringlb_flow_flags(flow) & RINGLB_CLOSED))
			return false;
	}
	/* Last, since a winner stops being a candidate only once it has the key. */
	smp_rmb();
	return !ringlb_key_find(rn, request);
}

/* NF_ACCEPT if the client is to get this answer from a candidate's backend. */
unsigned int ringlb_probe_answer(struct ringlb_packet *pkt, struct ringlb_flow *flow,
				 const struct ringlb_lineup *lineup)
{
	bool passes;

	if (pkt->tcp.flags & TCPHDR_RST) {
		ringlb_flow_mark(pkt->rn, flow, RINGLB_CLOSED);
		passes = all_refused(pkt->rn, ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST), lineup);
	} else {
		passes = ringlb_flow_promote(pkt->rn, flow);
	}
	return passes ? NF_ACCEPT : ringlb_drop(pkt, RINGLB_COUNT_DROP_PROBE_ANSWER);
}
