// SPDX-License-Identifier: GPL-2.0
/* Packets from clients. */
#include "datapath/path.h"
#include "flow/track.h"
#include "packet/nat.h"
#include "service/place.h"

static noinline unsigned int forward_direct(struct ringlb_packet *pkt, struct ringlb_flow *flow,
					    const struct ringlb_lineup *lineup)
{
	int iif = pkt->skb->skb_iif;
	unsigned int verdict = ringlb_direct(pkt, flow->backend, lineup);

	/* Its route is the backend's, so the fast path needs only the way in. */
	if (verdict == NF_STOLEN && lineup->opts.fastpath)
		WRITE_ONCE(flow->shortcut[RINGLB_REQUEST].iif, iif);
	return verdict;
}

static __always_inline unsigned int forward(struct ringlb_packet *pkt, struct ringlb_flow *flow,
					    const struct ringlb_lineup *lineup)
{
	ringlb_set_mark(pkt, lineup);
	if (ringlb_flow_is_direct(flow))
		return forward_direct(pkt, flow, lineup);
	return ringlb_nat_early(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_REPLY), RINGLB_DST);
}

/* A direct flow needs its entry only to stay put when the ring changes. */
static noinline unsigned int not_opened(struct ringlb_packet *pkt,
					const struct ringlb_opening *o, u32 point)
{
	struct ringlb_backend *backend;

	if (o->lineup->opts.mode == RINGLB_MODE_NAT)
		return ringlb_refuse(pkt, o->failure);

	backend = ringlb_place_stateless(o->lineup, point) ?: o->backend;
	ringlb_count(pkt->rn, RINGLB_COUNT_STATELESS);
	ringlb_backend_account(backend, RINGLB_REQUEST, ringlb_segments(pkt->skb), pkt->skb->len);
	ringlb_set_mark(pkt, o->lineup);
	return ringlb_direct(pkt, backend, o->lineup);
}

static struct ringlb_backend *adopt(const struct ringlb_lineup *lineup, u32 point)
{
	struct ringlb_preference owner;

	if (!ringlb_adopters(lineup, point, &owner, 1))
		return NULL;
	ringlb_backend_open(owner.member->backend);
	return owner.member->backend;
}

/* The first packet that this host sees of a flow. */
static noinline unsigned int begin(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup)
{
	struct ringlb_opening o = {
		.lineup = lineup,
		.request = &pkt->tuple,
		.flags = RINGLB_OPEN | (ringlb_is_local_out(pkt) ? RINGLB_LOCAL : 0),
		.midstream = ringlb_is_midstream(pkt),
	};
	struct ringlb_flow *flow;
	u32 point;

	if (unlikely(pkt->malformed))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	if (o.midstream && lineup->opts.adopt == RINGLB_ADOPT_OFF)
		return ringlb_refuse(pkt, RINGLB_COUNT_DROP_NOT_ADOPTED);
	if (o.midstream && lineup->opts.adopt == RINGLB_ADOPT_PROBE)
		return ringlb_probe(pkt, lineup);

	point = ringlb_point(lineup, &pkt->tuple);
	o.backend = o.midstream ? adopt(lineup, point) : ringlb_place(lineup, point);
	if (!o.backend)
		return ringlb_refuse(pkt, RINGLB_COUNT_DROP_NO_BACKEND);

	ringlb_track_start(o.sender, &pkt->tcp, RINGLB_REQUEST);
	flow = ringlb_flow_open(pkt->rn, &o);
	if (unlikely(!flow))
		return not_opened(pkt, &o, point);

	/* One packet confirms nothing, so it is not tracked, but it may be the last. */
	if (unlikely(pkt->tcp.flags & TCPHDR_RST ||
		     (pkt->tcp.flags & TCPHDR_FIN && o.midstream)))
		ringlb_track(pkt, flow, RINGLB_REQUEST);
	else
		ringlb_backend_account(flow->backend, RINGLB_REQUEST, ringlb_segments(pkt->skb), pkt->skb->len);
	return forward(pkt, flow, lineup);
}

/* The packet has an entry that it cannot use. */
static noinline unsigned int replace(struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = ringlb_service_match(pkt->rn, &pkt->tuple);

	if (pkt->malformed)
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	/* A service that was deleted and added again may still adopt it. */
	if (ringlb_is_midstream(pkt) &&
	    (!lineup || lineup->service == flow->backend->service))
		return ringlb_refuse(pkt, RINGLB_COUNT_DROP_BACKEND_GONE);

	ringlb_flow_retire(pkt->rn, flow);
	return lineup ? begin(pkt, lineup) : NF_ACCEPT;
}

/* Any packet at the early hook that is no reply. @flow may be NULL. */
unsigned int ringlb_request(struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup;

	if (!flow) {
		lineup = ringlb_service_match(pkt->rn, &pkt->tuple);
		if (lineup)
			return begin(pkt, lineup);
		ringlb_reply_unknown(pkt);
		return NF_ACCEPT;
	}

	lineup = ringlb_flow_lineup(flow);
	if (unlikely(!lineup || pkt->malformed || ringlb_supersedes(pkt, flow, lineup)))
		return replace(pkt, flow);
	ringlb_track(pkt, flow, RINGLB_REQUEST);
	return forward(pkt, flow, lineup);
}

/* Any packet at the late hook that is no reply: it may be a rewritten request. */
unsigned int ringlb_request_leaves(struct ringlb_packet *pkt)
{
	const struct ringlb_lineup *lineup;
	struct ringlb_flow *flow;

	if (pkt->state->hook == NF_INET_LOCAL_IN || pkt->malformed)
		return NF_ACCEPT;
	flow = ringlb_flow_reversed(pkt, RINGLB_KEY_REPLY);
	if (!flow)
		return NF_ACCEPT;

	/* The client has reused the port, to reach the backend by its own address. */
	if (unlikely(!(ringlb_flow_flags(flow) & RINGLB_OPEN)) &&
	    ringlb_is_other_connection(flow, &pkt->tcp, RINGLB_REQUEST)) {
		ringlb_flow_remove(pkt->rn, flow);
		return NF_ACCEPT;
	}

	lineup = ringlb_flow_lineup(flow);
	if (lineup && lineup->opts.fastpath)
		ringlb_fastpath_learn(pkt, flow, lineup, RINGLB_REQUEST);
	if (ringlb_flow_last(flow) != RINGLB_KEY_RETURN)
		return NF_ACCEPT;
	return ringlb_nat_late(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_RETURN), RINGLB_DST);
}

/* Sends the next connection with this tuple to @backend, for a health check. */
int ringlb_pin(struct ringlb_net *rn, struct ringlb_backend *backend,
	       const struct ringlb_tuple *request)
{
	struct ringlb_opening o = {
		.lineup = ringlb_service_lineup(backend->service),
		.backend = backend,
		.request = request,
		.flags = RINGLB_PINNED | RINGLB_LOCAL,
	};
	struct ringlb_flow *flow;
	bool pinned;

	rcu_read_lock();
	local_bh_disable();
	flow = ringlb_flow_find(rn, request, RINGLB_KEY_REQUEST);
	if (flow)
		ringlb_flow_remove(rn, flow);
	flow = ringlb_flow_open(rn, &o);
	pinned = flow && flow->backend == backend;
	local_bh_enable();
	rcu_read_unlock();
	return pinned ? 0 : -ENOSPC;
}
