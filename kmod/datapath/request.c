// SPDX-License-Identifier: GPL-2.0
#include "datapath/colocated.h"
#include "datapath/direct.h"
#include "datapath/probe.h"
#include "datapath/refuse.h"
#include "datapath/reply.h"
#include "datapath/request.h"
#include "datapath/shortcut.h"
#include "datapath/snat.h"
#include "flow/datagram.h"
#include "flow/evict.h"
#include "flow/former.h"
#include "flow/retry.h"
#include "flow/tie.h"
#include "packet/ipsec.h"
#include "packet/nat.h"
#include "service/place.h"

static __always_inline unsigned int forward(struct ringlb_packet *pkt, struct ringlb_flow *flow,
					    const struct ringlb_lineup *lineup)
{
	if (flow->is_direct)
		return ringlb_direct(pkt, flow->backend, lineup, flow);
	return ringlb_nat_early(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_REPLY), RINGLB_DST);
}

/* A direct flow needs its entry only to stay put when the ring changes. */
static noinline unsigned int not_opened(struct ringlb_packet *pkt,
					const struct ringlb_opening *o, u32 point)
{
	struct ringlb_backend *backend;

	if (!ringlb_mode_is_direct(o->lineup->opts.mode) ||
	    (o->failure != RINGLB_COUNT_DROP_TABLE_FULL &&
	     o->failure != RINGLB_COUNT_DROP_NO_MEMORY))
		return ringlb_refuse(pkt, o->failure);

	backend = ringlb_tied_backend(pkt->rn, o->lineup, o->request) ?:
		  ringlb_place_stateless(o->lineup, point) ?: o->backend;
	ringlb_count(pkt->rn, RINGLB_COUNT_STATELESS);
	ringlb_account(pkt, backend);
	return ringlb_direct(pkt, backend, o->lineup, NULL);
}

static struct ringlb_backend *adopt(const struct ringlb_lineup *lineup, u32 point)
{
	struct ringlb_preference owner;

	if (!ringlb_adopters(lineup, point, &owner, 1))
		return NULL;
	ringlb_backend_open(owner.member->backend);
	return owner.member->backend;
}

/* Every backend is at its max-flows, but perhaps with flows that the host has rejected. */
static noinline struct ringlb_backend *place_when_full(const struct ringlb_packet *pkt,
						       const struct ringlb_lineup *lineup,
						       u32 point)
{
	u32 shard = ringlb_shard_of_tuple(pkt->rn, &pkt->tuple);
	struct ringlb_backend *backend = NULL;

	while (!backend && ringlb_evict_unsent(pkt->rn, lineup->service, shard))
		backend = ringlb_place(lineup, point);
	return backend;
}

static bool goes_alone(const struct ringlb_packet *pkt, const struct ringlb_lineup *lineup)
{
	return lineup->opts.one_packet && pkt->tuple.protocol == IPPROTO_UDP;
}

/* Under "persist" or "one-packet". Like the others, it counts the flow on the backend. */
static noinline struct ringlb_backend *regroup(const struct ringlb_packet *pkt,
					       const struct ringlb_lineup *lineup, u32 point)
{
	struct ringlb_backend *tied = ringlb_tied_backend(pkt->rn, lineup, &pkt->tuple);

	if (tied) {
		ringlb_backend_open(tied);
		return tied;
	}
	if (ringlb_is_midstream(pkt))
		return adopt(lineup, point);
	if (goes_alone(pkt, lineup) && !lineup->by_source)
		point = get_random_u32();
	return ringlb_place(lineup, point);
}

/* A direct mode sees no answer, so it keeps nothing of a datagram that goes alone. */
static noinline unsigned int send_alone(struct ringlb_packet *pkt, const struct ringlb_opening *o)
{
	ringlb_tie_datagram(pkt->rn, o->lineup, o->request, o->backend);
	ringlb_backend_close(o->backend);
	ringlb_count_placed(pkt->rn, o->backend);
	ringlb_account(pkt, o->backend);
	return ringlb_direct(pkt, o->backend, o->lineup, NULL);
}

/* A flow that is still unsent gets its tie at the late hook. */
static noinline struct ringlb_flow *open_regrouped(const struct ringlb_packet *pkt,
						   struct ringlb_opening *o, bool direct)
{
	struct ringlb_flow *flow = NULL;

	if (goes_alone(pkt, o->lineup) && !direct) {
		o->datagrams = ringlb_segments(pkt->skb);
		flow = ringlb_datagram_join(pkt->rn, o);
	}
	flow = flow ?: ringlb_open_for(pkt, o);
	if (flow && !ringlb_flow_is_unsent(flow))
		ringlb_tie_flow(pkt->rn, flow);
	return flow;
}

/*
 * The first packet that this host sees of a flow. @former is the direct flow that
 * has the tuple now, if any; it goes only if the new one can open.
 */
static noinline unsigned int begin(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup,
				   struct ringlb_flow *former)
{
	bool direct = ringlb_mode_is_direct(lineup->opts.mode);
	bool midstream = ringlb_is_midstream(pkt);
	struct ringlb_opening o;
	struct ringlb_flow *flow;
	u32 point;

	if (unlikely(pkt->malformed))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	if (midstream && lineup->opts.adopt == RINGLB_ADOPT_PASS)
		return NF_ACCEPT;
	if (direct && ringlb_is_balanced_already(pkt, lineup))
		return NF_ACCEPT;
	if (direct && !ringlb_source_is_valid(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_SOURCE);
	if (midstream && lineup->opts.adopt == RINGLB_ADOPT_OFF)
		return ringlb_refuse(pkt, RINGLB_COUNT_DROP_NOT_ADOPTED);
	if (midstream && lineup->opts.adopt == RINGLB_ADOPT_PROBE)
		return ringlb_probe(pkt, lineup);

	o = ringlb_opening_of(pkt, lineup,
			      midstream ? RINGLB_ORIGIN_ADOPTED : RINGLB_ORIGIN_PLACED);
	point = ringlb_point(lineup, &pkt->tuple);
	if (unlikely(lineup->regroups))
		o.backend = regroup(pkt, lineup, point);
	else
		o.backend = midstream ? adopt(lineup, point) : ringlb_place(lineup, point);
	if (!o.backend && !midstream && lineup->usable_weight) {
		o.backend = place_when_full(pkt, lineup, point);
		if (!o.backend)
			return ringlb_refuse(pkt, RINGLB_COUNT_DROP_SERVICE_FULL);
	}
	/* With every backend draining, "adopt pass" hands the service back. */
	if (!o.backend && lineup->opts.adopt == RINGLB_ADOPT_PASS)
		return NF_ACCEPT;
	if (!o.backend)
		return ringlb_refuse(pkt, RINGLB_COUNT_DROP_NO_BACKEND);

	ringlb_mark_request(pkt, lineup);
	if (direct && ringlb_direct_is_forbidden(pkt, o.backend, lineup)) {
		ringlb_backend_close(o.backend);
		return NF_DROP;
	}
	o.former = former;
	if (likely(!lineup->regroups)) {
		flow = ringlb_open_for(pkt, &o);
	} else {
		/* A client on this host needs a flow even so, to let the answer in. */
		if (direct && goes_alone(pkt, lineup) && !o.local)
			return send_alone(pkt, &o);
		flow = open_regrouped(pkt, &o, direct);
	}
	if (unlikely(!flow))
		return not_opened(pkt, &o, point);

	/* One packet confirms nothing, so it is not tracked, but it may be the last. */
	if (unlikely(ringlb_segment_is_reset(&pkt->tcp) ||
		     (midstream && ringlb_segment_is_control(&pkt->tcp))))
		ringlb_track_packet(pkt, flow, RINGLB_REQUEST);
	else
		ringlb_account(pkt, flow->backend);
	return forward(pkt, flow, lineup);
}

/* The client has sent its SYN again, since it has heard nothing from the backend. */
static unsigned int retry(struct ringlb_packet *pkt, struct ringlb_flow *flow,
			  const struct ringlb_lineup *lineup)
{
	struct ringlb_opening o = ringlb_opening_of(pkt, lineup, RINGLB_ORIGIN_PLACED);

	ringlb_mark_request(pkt, lineup);
	o.abandoned = flow;
	o.backend = ringlb_retry(pkt->rn, flow, lineup, &pkt->tcp);
	if (o.backend)
		flow = open_regrouped(pkt, &o, false);
	if (!flow)
		return ringlb_drop(pkt, o.failure);
	/* Another CPU has moved it, for a copy of this SYN. */
	if (!o.backend && ringlb_flow_was_abandoned(flow))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_BACKEND_GONE);
	ringlb_track_packet(pkt, flow, RINGLB_REQUEST);
	return forward(pkt, flow, lineup);
}

/* The packet has no mark yet, so a connection of a mark's service stays with that service. */
static const struct ringlb_lineup *service_now(const struct ringlb_packet *pkt,
					       const struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = ringlb_service_match(pkt->rn, &pkt->tuple);

	if (lineup || !flow->backend->service->fwmark || !flow->is_connection ||
	    !(ringlb_flow_is_open(flow) || flow->is_direct))
		return lineup;
	return ringlb_flow_lineup(flow);
}

/* Then it may still adopt the packet, as a service does that was deleted and added again. */
static bool has_new_service(const struct ringlb_packet *pkt, const struct ringlb_flow *flow,
			    const struct ringlb_lineup *lineup)
{
	const struct ringlb_service *service = flow->backend->service;

	if (!lineup && service->fwmark)
		lineup = ringlb_mark_match(pkt->rn, service->fwmark, &pkt->tuple);
	return lineup && lineup->service != service;
}

/* The packet has an entry that it cannot use. */
static noinline unsigned int replace(struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = service_now(pkt, flow);

	if (pkt->malformed)
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	if (lineup && lineup->service == flow->backend->service && ringlb_flow_lineup(flow) &&
	    ringlb_retry_applies(flow) && ringlb_track_repeats_syn(flow, &pkt->tcp))
		return retry(pkt, flow, lineup);
	if (ringlb_is_midstream(pkt) && !ringlb_flow_is_unsent(flow) &&
	    !has_new_service(pkt, flow, lineup))
		return ringlb_refuse(pkt, RINGLB_COUNT_DROP_BACKEND_GONE);

	if (lineup && flow->is_direct && ringlb_segment_is_syn(&pkt->tcp))
		return begin(pkt, lineup, flow);
	ringlb_flow_retire(pkt->rn, flow);
	return lineup ? begin(pkt, lineup, NULL) : NF_ACCEPT;
}

static noinline unsigned int forward_former(struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup;
	struct ringlb_backend *backend;

	if (!ringlb_source_is_valid(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_SOURCE);
	backend = ringlb_former_track(flow, &pkt->tcp);
	lineup = ringlb_backend_lineup(backend);
	if (!lineup)
		return ringlb_refuse(pkt, RINGLB_COUNT_DROP_BACKEND_GONE);
	ringlb_account(pkt, backend);
	ringlb_mark_request(pkt, lineup);
	return ringlb_direct(pkt, backend, lineup, NULL);
}

/*
 * This packet goes to a backend by the backend's own address. An unsent flow that
 * claims its tuple was forged or rejected, and must not take it for its request.
 */
static void pass_to_backend(const struct ringlb_packet *pkt)
{
	struct ringlb_flow *flow;

	if (!atomic_read(ringlb_unsent(pkt->rn, pkt->tuple.addr, pkt->tuple.words)))
		return;
	flow = ringlb_flow_reversed(pkt->rn, &pkt->tuple, RINGLB_KEY_REPLY);
	if (flow && ringlb_flow_is_unsent(flow))
		ringlb_flow_remove(pkt->rn, flow);
}

static __always_inline unsigned int admit(struct ringlb_packet *pkt,
					  const struct ringlb_lineup *lineup)
{
	if (!ringlb_ipsec_admits(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);
	return begin(pkt, lineup, NULL);
}

/* A request for this service that has no flow. */
unsigned int ringlb_request_new(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup)
{
	return admit(pkt, lineup);
}

static noinline unsigned int unknown(struct ringlb_packet *pkt)
{
	const struct ringlb_lineup *lineup = ringlb_service_match(pkt->rn, &pkt->tuple);

	if (!lineup) {
		pass_to_backend(pkt);
		ringlb_reply_unknown(pkt);
		return NF_ACCEPT;
	}
	return admit(pkt, lineup);
}

/* Any packet at the early hook that is no reply. @flow may be NULL. */
unsigned int ringlb_request(struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup;

	if (!flow)
		return unknown(pkt);
	if (!ringlb_ipsec_admits(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);

	lineup = ringlb_flow_lineup(flow);
	if (flow->is_direct) {
		if (ringlb_former_owns(flow, &pkt->tcp))
			return forward_former(pkt, flow);
		if (lineup && !ringlb_direct_admits(pkt, flow, lineup, pkt->tuple.words))
			return ringlb_drop(pkt, RINGLB_COUNT_DROP_SOURCE);
		if (lineup && unlikely(!pkt->vetted) &&
		    ringlb_flow_was_balanced_already(pkt, flow, lineup))
			return NF_ACCEPT;
	}
	if (unlikely(!lineup || pkt->malformed || ringlb_supersedes(flow, &pkt->tcp, lineup))) {
		/* The next flow may have another backend, and so another route. */
		pkt->vetted = false;
		return replace(pkt, flow);
	}
	ringlb_track_packet(pkt, flow, RINGLB_REQUEST);
	ringlb_mark_request(pkt, lineup);
	return forward(pkt, flow, lineup);
}

/* Any packet at the late hook that is no reply: it may be a rewritten request. */
unsigned int ringlb_request_leaves(struct ringlb_packet *pkt)
{
	const struct ringlb_lineup *lineup;
	struct ringlb_flow *flow;

	flow = pkt->malformed ? NULL : ringlb_flow_reversed(pkt->rn, &pkt->tuple, RINGLB_KEY_REPLY);
	if (!flow)
		return NF_ACCEPT;
	ringlb_request_sent(pkt->rn, flow);
	if (!ringlb_leaves_for_backend(pkt) ||
	    (unlikely(!ringlb_flow_is_open(flow)) &&
	     ringlb_track_ends_leftover(pkt->rn, flow, &pkt->tcp, RINGLB_REQUEST)))
		return NF_ACCEPT;

	if (ringlb_flow_last(flow) == RINGLB_KEY_RETURN &&
	    ringlb_nat_late(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_RETURN)) != NF_ACCEPT)
		return NF_DROP;
	lineup = ringlb_flow_lineup(flow);
	if (lineup && lineup->opts.fastpath != RINGLB_FASTPATH_OFF)
		ringlb_shortcut_learn(pkt, flow, lineup, RINGLB_REQUEST);
	return NF_ACCEPT;
}
