// SPDX-License-Identifier: GPL-2.0
/*
 * "adopt probe": finding the backend of a connection that was placed by another
 * host, under another ring. Each backend that is asked gets a candidate, a flow
 * with only its REPLY key. The first to answer with anything but a reset gets
 * the REQUEST key too; the others stay to swallow their backends' resets.
 */
#include "datapath/probe.h"
#include "datapath/refuse.h"
#include "datapath/snat.h"
#include "flow/tie.h"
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
	if (!flow || flow->backend != backend || !ringlb_flow_is_candidate(flow))
		return NULL;
	return ringlb_tuple_equal(ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST), request) ?
	       flow : NULL;
}

static struct ringlb_flow *get_candidate(struct ringlb_packet *pkt, struct ringlb_opening *o)
{
	struct ringlb_flow *flow = find_candidate(pkt->rn, o->request, o->backend);

	if (!flow)
		return ringlb_open_for(pkt, o);
	ringlb_flow_touch(flow);
	ringlb_track_start(flow->sender, &pkt->tcp, RINGLB_REQUEST);
	return flow;
}

/* As if this hook had accepted @skb: conntrack and the firewall see it next. */
static void resume_hooks(const struct ringlb_packet *pkt, struct sk_buff *skb)
{
	struct nf_hook_state state = *pkt->state;
	const struct nf_hook_entries *entries;
	unsigned int i = 0;

	entries = ringlb_is_ipv4(pkt->tuple.words) ?
		  rcu_dereference(state.net->nf.hooks_ipv4[state.hook]) :
		  rcu_dereference(state.net->nf.hooks_ipv6[state.hook]);
	while (entries && i < entries->num_hook_entries && entries->hooks[i].priv != pkt->rn)
		i++;
	/* Ours has just been unregistered. */
	if (!entries || i == entries->num_hook_entries)
		kfree_skb(skb);
	else if (nf_hook_slow(skb, &state, entries, i + 1) == 1)
		state.okfn(state.net, state.sk, skb);
}

static void send_copy(const struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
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
	ringlb_account(&copy, flow->backend);
	resume_hooks(pkt, copy.skb);
}

/* Whom to ask: the first of the ring, and the backend that the client is tied to. */
static unsigned int suspects(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
			     const struct ringlb_tuple *request,
			     struct ringlb_backend *backends[RINGLB_PROBES])
{
	struct ringlb_backend *tied = ringlb_tied_backend(rn, lineup, request);
	struct ringlb_preference list[RINGLB_PROBES];
	unsigned int i, listed, n = 0;

	if (tied)
		backends[n++] = tied;
	listed = ringlb_adopters(lineup, ringlb_point(lineup, request), list, RINGLB_PROBES);
	for (i = 0; i < listed && n < RINGLB_PROBES; i++)
		if (list[i].member->backend != tied)
			backends[n++] = list[i].member->backend;
	return n;
}

/* A mid-stream packet with no flow. */
unsigned int ringlb_probe(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup)
{
	struct ringlb_opening o = ringlb_opening_of(pkt, lineup, RINGLB_ORIGIN_CANDIDATE);
	struct ringlb_backend *list[RINGLB_PROBES];
	struct ringlb_flow *candidates[RINGLB_PROBES];
	unsigned int i, listed, n = 0;

	/* Guessing instead could reset the connection; the client will try again. */
	if (!__ratelimit(&pkt->rn->probe_limit))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_PROBE_LIMIT);

	/* Open them all first, or the first backend's reset would look as if all had refused. */
	ringlb_mark_request(pkt, lineup);
	o.failure = RINGLB_COUNT_DROP_NO_BACKEND;
	listed = suspects(pkt->rn, lineup, &pkt->tuple, list);
	for (i = 0; i < listed; i++) {
		o.backend = list[i];
		candidates[n] = get_candidate(pkt, &o);
		n += !!candidates[n];
	}
	/* Another CPU may just have found the backend. */
	if (!n && ringlb_key_find(pkt->rn, o.request))
		return ringlb_drop(pkt, o.failure);
	if (!n)
		return ringlb_refuse(pkt, o.failure);

	for (i = 0; i < n; i++)
		send_copy(pkt, candidates[i]);
	ringlb_count(pkt->rn, RINGLB_COUNT_PROBED);
	consume_skb(pkt->skb);
	return NF_STOLEN;
}

static bool all_refused(struct ringlb_net *rn, const struct ringlb_tuple *request,
			const struct ringlb_lineup *lineup)
{
	struct ringlb_backend *list[RINGLB_PROBES];
	struct ringlb_shard *shard = &rn->shards[ringlb_shard_of_tuple(rn, request)];
	unsigned int n;
	bool refused;

	n = suspects(rn, lineup, request, list);

	/* All the candidates are in this shard, so none can win while we look. */
	spin_lock(&shard->lock);
	refused = !ringlb_key_find(rn, request);
	while (refused && n--) {
		const struct ringlb_flow *flow = find_candidate(rn, request, list[n]);

		refused = !flow || ringlb_flow_is_closed(flow);
	}
	spin_unlock(&shard->lock);
	return refused;
}

/* NF_ACCEPT if the client is to get this answer from a candidate's backend. */
unsigned int ringlb_probe_answer(struct ringlb_packet *pkt, struct ringlb_flow *flow,
				 const struct ringlb_lineup *lineup)
{
	bool passes;

	if (ringlb_segment_is_reset(&pkt->tcp)) {
		ringlb_flow_close(pkt->rn, flow);
		passes = all_refused(pkt->rn, ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST), lineup);
	} else {
		passes = ringlb_flow_promote(pkt->rn, flow);
	}
	return passes ? NF_ACCEPT : ringlb_drop(pkt, RINGLB_COUNT_DROP_PROBE_ANSWER);
}
