// SPDX-License-Identifier: GPL-2.0
/* Packets from backends. */
#include "datapath/path.h"
#include "flow/track.h"
#include "packet/nat.h"
#include "packet/route.h"

/* At the early hook: undo snat, and mark the reply for the firewall. */
unsigned int ringlb_reply_arrives(struct ringlb_packet *pkt, const struct ringlb_key *key)
{
	const struct ringlb_flow *flow = ringlb_key_flow(key);
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	bool snat = key->tuple.kind == RINGLB_KEY_RETURN;

	if (pkt->malformed)
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	if (!lineup)
		return snat ? ringlb_drop(pkt, RINGLB_COUNT_DROP_LATE_REPLY) : NF_ACCEPT;

	ringlb_set_mark(pkt, lineup);
	if (!snat && !(lineup->opts.mark && ringlb_is_local_out(pkt)))
		return NF_ACCEPT;
	return ringlb_nat_early(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_REPLY), RINGLB_SRC);
}

/*
 * The backend accepts a new connection on a tuple whose last one was never seen
 * to close. If it should take none, end the flow: the SYN will come again.
 */
static bool slips_past_drain(struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
	if (!(ringlb_flow_flags(flow) & RINGLB_CONFIRMED) ||
	    pkt->tcp.end == flow->sender[RINGLB_REPLY].end ||
	    !READ_ONCE(flow->backend->draining))
		return false;
	ringlb_track_start(flow->sender, &pkt->tcp, RINGLB_REPLY);
	ringlb_flow_retire(pkt->rn, flow);
	return true;
}

/* At the late hook: give the reply the service's address. */
unsigned int ringlb_reply(struct ringlb_packet *pkt, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	u16 flags = ringlb_flow_flags(flow);

	if (unlikely(pkt->malformed))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);

	if (unlikely(pkt->tcp.flags & TCPHDR_SYN)) {
		/* The client has reused the port, for the backend's own address. */
		if (!(flags & RINGLB_OPEN) &&
		    ringlb_is_other_connection(flow, &pkt->tcp, RINGLB_REPLY)) {
			ringlb_flow_remove(pkt->rn, flow);
			return NF_ACCEPT;
		}
		if (slips_past_drain(pkt, flow))
			lineup = NULL;
	}
	if (unlikely(!lineup)) {
		/* The entry must stay for as long as the backend keeps sending. */
		WRITE_ONCE(flow->used, (u32)jiffies);
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_LATE_REPLY);
	}
	if (unlikely(flags & RINGLB_CANDIDATE) &&
	    ringlb_probe_answer(pkt, flow, lineup) == NF_DROP)
		return NF_DROP;

	ringlb_track(pkt, flow, RINGLB_REPLY);
	if (lineup->opts.fastpath)
		ringlb_fastpath_learn(pkt, flow, lineup, RINGLB_REPLY);
	return ringlb_nat_late(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST), RINGLB_DST);
}

/*
 * A direct backend answers a client on this host from the VIP. If that address
 * is also ours, IPv4 input routing takes the reply for a martian.
 */
static void admit_direct_reply(struct ringlb_packet *pkt)
{
	const struct ringlb_tuple *t = &pkt->tuple;
	const struct ringlb_flow *flow;
	struct dst_entry *dst;

	if (!ringlb_is_ipv4(t->words) || ringlb_is_local_out(pkt) ||
	    ipv4_is_loopback(*ringlb_tuple_addr(t, RINGLB_DST)))
		return;
	flow = ringlb_flow_reversed(pkt, RINGLB_KEY_REQUEST);
	/* Anyone can open a flow in this host's name, but not from here. */
	if (!flow || !ringlb_flow_is_direct(flow) || !(ringlb_flow_flags(flow) & RINGLB_LOCAL))
		return;

	dst = ringlb_route(pkt->rn->net, ringlb_tuple_addr(t, RINGLB_DST), t->words, 0, NULL);
	if (dst && ringlb_route_is_local(dst)) {
		skb_dst_drop(pkt->skb);
		skb_dst_set(pkt->skb, dst);
	} else {
		dst_release(dst);
	}
}

/* At the early hook, a packet with no key and for no service. */
void ringlb_reply_unknown(struct ringlb_packet *pkt)
{
	struct ringlb_backend *backend;
	const struct ringlb_lineup *lineup = ringlb_backend_exclusive(pkt->rn, &pkt->tuple, &backend);

	/* It has a firewall to pass before the late hook learns from it. */
	if (lineup)
		ringlb_set_mark(pkt, lineup);
	else if (ringlb_host_is(pkt->rn, pkt->tuple.addr, pkt->tuple.words,
				RINGLB_ROLE_DIRECT_VIP))
		admit_direct_reply(pkt);
}

/* A reset or a SYN-ACK shows no live connection; what is for this host is a check. */
static bool may_learn_from(const struct ringlb_packet *pkt)
{
	return !(pkt->tcp.flags & (TCPHDR_RST | TCPHDR_SYN)) && !pkt->malformed &&
	       pkt->state->hook == NF_INET_POST_ROUTING &&
	       !(pkt->state->out->flags & IFF_LOOPBACK);
}

/* With exclusive-backends, a reply that finds no flow makes one. */
struct ringlb_flow *ringlb_reply_learn(struct ringlb_packet *pkt)
{
	struct ringlb_opening o = { .flags = RINGLB_OPEN | RINGLB_ANSWERED, .midstream = true };
	const struct ringlb_tuple *t = &pkt->tuple;
	struct ringlb_tuple request;
	struct ringlb_flow *flow;

	o.lineup = may_learn_from(pkt) ? ringlb_backend_exclusive(pkt->rn, &pkt->tuple, &o.backend) : NULL;
	if (!o.lineup)
		return NULL;

	ringlb_tuple_make(&request, t->protocol, t->words, t->addr + t->words, t->port[RINGLB_DST],
			  o.lineup->opts.addr.word,
			  o.backend->port ? htons(o.lineup->opts.port) : t->port[RINGLB_SRC]);
	o.request = &request;
	ringlb_track_start(o.sender, &pkt->tcp, RINGLB_REPLY);

	/* The hash may have guessed another backend for it; this one knows better. */
	flow = ringlb_flow_find(pkt->rn, &request, RINGLB_KEY_REQUEST);
	if (flow && flow->backend != o.backend &&
	    (~ringlb_flow_flags(flow) & (RINGLB_OPEN | RINGLB_CONFIRMED)))
		ringlb_flow_retire(pkt->rn, flow);

	ringlb_backend_open(o.backend);
	flow = ringlb_flow_open(pkt->rn, &o);
	return flow && flow->backend == o.backend && !ringlb_flow_is_direct(flow) ? flow : NULL;
}
