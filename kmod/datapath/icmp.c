// SPDX-License-Identifier: GPL-2.0
/*
 * ICMP errors about a flow's packets. They are rewritten as those packets are,
 * hook by hook, wherever they were raised, and they end no flow.
 */
#include "datapath/colocated.h"
#include "datapath/direct.h"
#include "datapath/icmp.h"
#include "datapath/reply.h"
#include "flow/evidence.h"
#include "flow/retry.h"
#include "flow/tie.h"
#include "packet/ipsec.h"
#include "packet/nat.h"
#include "packet/rewrite.h"
#include "packet/tunnel.h"
#include "service/place.h"

/* As a request with no flow would be. */
static bool is_left_to_host(const struct ringlb_packet *pkt, const struct ringlb_lineup *lineup)
{
	if (lineup->opts.adopt == RINGLB_ADOPT_PASS &&
	    (ringlb_protocol_has_connections(pkt->tuple.protocol) || !lineup->usable_weight))
		return true;
	return ringlb_mode_is_direct(lineup->opts.mode) && ringlb_is_balanced_already(pkt, lineup);
}

static struct ringlb_backend *adopter(const struct ringlb_packet *pkt,
				      const struct ringlb_lineup *lineup)
{
	struct ringlb_backend *tied = ringlb_tied_backend(pkt->rn, lineup, &pkt->tuple);
	struct ringlb_preference owner;

	if (tied || !ringlb_adopters(lineup, ringlb_point(lineup, &pkt->tuple), &owner, 1))
		return tied;
	return owner.member->backend;
}

/* From the client's side, about a reply. With no @flow, the quoted tuple routes it. */
static unsigned int to_backend(struct ringlb_packet *pkt, const struct ringlb_flow *flow,
			       const struct ringlb_lineup *lineup)
{
	struct ringlb_backend *backend;
	struct ringlb_tuple reply = {};
	bool direct;

	if (!lineup || (!flow && is_left_to_host(pkt, lineup)))
		return NF_ACCEPT;
	backend = flow ? flow->backend : adopter(pkt, lineup);
	if (!backend)
		return NF_ACCEPT;
	if (!ringlb_error_is_intact(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	if (!ringlb_ipsec_admits(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);
	direct = flow ? flow->is_direct : ringlb_mode_is_direct(lineup->opts.mode);
	if (direct && !ringlb_source_is_valid(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_SOURCE);

	ringlb_count(pkt->rn, RINGLB_COUNT_ICMP);
	ringlb_mark_request(pkt, lineup);
	if (direct)
		return ringlb_direct(pkt, backend, lineup, NULL);
	if (flow)
		return ringlb_nat_early(pkt, ringlb_flow_tuple(flow, RINGLB_KEY_REPLY), RINGLB_DST);
	ringlb_reply_tuple(&reply, &pkt->tuple, backend, pkt->tuple.words);
	return ringlb_nat_early(pkt, &reply, RINGLB_DST);
}

/* An error about a flow that this host does not know, of this service if any. */
unsigned int ringlb_error_unknown(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup)
{
	return to_backend(pkt, NULL, lineup);
}

/* The error does not say which service sent the tunnel packet, so tell the route of each mark. */
static void learn_tunnel_mtu(struct ringlb_packet *pkt)
{
	const struct ringlb_host *host = ringlb_host_find(pkt->rn, pkt->tuple.addr,
							  pkt->tuple.words);
	struct ringlb_traffic traffic = {
		.mark = pkt->skb->mark,
		.vrf = l3mdev_master_ifindex_rcu(ringlb_packet_dev(pkt)),
	};
	const struct ringlb_backend *backend;

	if (!host || !(READ_ONCE(host->roles) & RINGLB_ROLE_TUNNEL) ||
	    !ringlb_error_is_intact(pkt) || !ringlb_ipsec_admits(pkt) ||
	    !ringlb_source_is_valid(pkt))
		return;

	ringlb_tunnel_learn_mtu(pkt, &traffic);
	hlist_for_each_entry_rcu(backend, &host->backends, host_node) {
		const struct ringlb_lineup *lineup = ringlb_backend_lineup(backend);

		if (lineup && lineup->request_mark != traffic.mark &&
		    ringlb_mode_is_tunnel(READ_ONCE(backend->direct_mode))) {
			traffic.mark = lineup->request_mark;
			ringlb_tunnel_learn_mtu(pkt, &traffic);
		}
	}
}

unsigned int ringlb_error_early(struct ringlb_packet *pkt)
{
	const struct ringlb_key *key;

	if (pkt->error == RINGLB_ERROR_REDIRECT)
		return NF_ACCEPT;
	if (pkt->error == RINGLB_ERROR_TOO_BIG)
		learn_tunnel_mtu(pkt);

	key = ringlb_key_find(pkt->rn, &pkt->tuple);
	if (!key)
		return ringlb_error_unknown(pkt, ringlb_service_match(pkt->rn, &pkt->tuple));
	if (key->tuple.kind == RINGLB_KEY_REQUEST)
		return to_backend(pkt, ringlb_key_flow(key),
				  ringlb_flow_lineup(ringlb_key_flow(key)));
	if (!ringlb_error_is_intact(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	return ringlb_reply_arrives(pkt, key);
}

/* A router's error shows only that the backend was not reached. */
static bool is_rejection(const struct ringlb_packet *pkt)
{
	const __be32 *sender = ringlb_skb_addr(pkt->skb, pkt->tuple.words, RINGLB_SRC);

	return pkt->error == RINGLB_ERROR_OTHER &&
	       ringlb_words_equal(sender, pkt->tuple.addr, pkt->tuple.words);
}

unsigned int ringlb_error_late(struct ringlb_packet *pkt)
{
	struct ringlb_flow *flow = ringlb_flow_find(pkt->rn, &pkt->tuple, RINGLB_KEY_REPLY);
	bool leaves = pkt->state->hook == NF_INET_POST_ROUTING;
	enum ringlb_kind kind = RINGLB_KEY_REQUEST;

	if (!flow && ringlb_leaves_for_backend(pkt) && !pkt->bridged) {
		flow = ringlb_flow_reversed(pkt->rn, &pkt->tuple, RINGLB_KEY_REPLY);
		kind = RINGLB_KEY_RETURN;
	}
	if (!flow)
		return NF_ACCEPT;
	/* A host that followed the redirect would go round the balancer. */
	if (pkt->error == RINGLB_ERROR_REDIRECT)
		return leaves ? ringlb_drop(pkt, RINGLB_COUNT_DROP_REDIRECT) : NF_ACCEPT;
	if (kind > ringlb_flow_last(flow))
		return NF_ACCEPT;

	if (kind == RINGLB_KEY_REQUEST) {
		const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);

		if (ringlb_flow_is_detached(flow) || !lineup)
			return ringlb_drop(pkt, RINGLB_COUNT_DROP_LATE_REPLY);
		if (is_rejection(pkt))
			ringlb_evidence_rejected(pkt->rn, flow);
		if (ringlb_retry_applies(flow) && pkt->error != RINGLB_ERROR_TOO_BIG &&
		    ringlb_retry_hides_error(pkt->rn, flow, lineup))
			return ringlb_drop(pkt, RINGLB_COUNT_DROP_REFUSAL);
		ringlb_count(pkt->rn, RINGLB_COUNT_ICMP);
	}
	if (!ringlb_error_is_intact(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_MALFORMED);
	if (!ringlb_ipsec_admits(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_IPSEC);
	return ringlb_nat_late(pkt, ringlb_flow_tuple(flow, kind));
}
