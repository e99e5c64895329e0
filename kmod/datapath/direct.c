// SPDX-License-Identifier: GPL-2.0
#include "datapath/colocated.h"
#include "datapath/direct.h"
#include "datapath/hop.h"
#include "datapath/refuse.h"
#include "packet/iprule.h"
#include "packet/sctp.h"

/* Returns the MTU to tell the sender, or 0 if the packet can go. */
static unsigned int check_size(const struct ringlb_packet *pkt, struct ringlb_hop *hop)
{
	unsigned int words = pkt->tuple.words, told, largest;
	int mtu = (int)dst_mtu(hop->dst) - (int)ringlb_tunnel_overhead(hop);
	const struct sk_buff *skb = pkt->skb;

	/* A tunnel must fragment what the sender cannot be asked to shrink. */
	hop->may_fragment = !ringlb_forbids_fragments(skb->data, words) ||
			    ringlb_exceeds_mtu(skb, max(mtu, 0));
	if (!ringlb_forbids_fragments(skb->data, words))
		return 0;
	told = max(mtu, ringlb_is_ipv4(words) ? IPV4_MIN_MTU : IPV6_MIN_MTU);
	largest = ringlb_fragment_size(skb, words);
	if (largest)
		return largest > told ? told : 0;
	return !skb->ignore_df && ringlb_exceeds_mtu(skb, told) ? told : 0;
}

/* The skb has the hop's route. */
static __always_inline void transmit(struct ringlb_packet *pkt, const struct ringlb_hop *hop)
{
	struct net *net = pkt->rn->net;
	struct sk_buff *skb = pkt->skb;

	nf_reset_ct(skb);
	if (ringlb_mode_is_tunnel(hop->mode))
		ringlb_local_out(net, skb, hop->addr->words);
	else
		dst_output(net, NULL, skb);
}

static __always_inline unsigned int send_wrapped(struct ringlb_packet *pkt,
						 const struct ringlb_hop *hop)
{
	int err;

	/* A tunnel's offloads, and fragmentation, know only the Internet checksum. */
	if (ringlb_is_sctp(pkt) && pkt->skb->ip_summed == CHECKSUM_PARTIAL &&
	    skb_csum_hwoffload_help(pkt->skb, 0))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
	skb_set_transport_header(pkt->skb, pkt->error ? pkt->icmp_offset : pkt->thoff);
	err = ringlb_tunnel_wrap(pkt->rn->net, pkt->skb, &pkt->tuple, hop, hop->may_fragment);
	if (err)
		return ringlb_drop(pkt, ringlb_tunnel_failure(err));
	transmit(pkt, hop);
	return NF_STOLEN;
}

static noinline unsigned int send_segments(struct ringlb_packet *pkt, const struct ringlb_hop *hop)
{
	struct sk_buff *segs = ringlb_tunnel_segment(pkt->skb), *next;
	struct ringlb_packet one = *pkt;

	if (IS_ERR_OR_NULL(segs))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
	skb_list_walk_safe(segs, one.skb, next) {
		skb_mark_not_on_list(one.skb);
		/* IPv6's jumbo header is gone. */
		one.thoff = skb_transport_offset(one.skb);
		if (send_wrapped(&one, hop) != NF_STOLEN)
			kfree_skb(one.skb);
	}
	consume_skb(pkt->skb);
	return NF_STOLEN;
}

/* What stops the packet, if anything. An error must be raised before it has the hop's route. */
static unsigned int prepare(struct ringlb_packet *pkt, struct ringlb_hop *hop)
{
	unsigned int mtu, words = pkt->tuple.words;
	struct sk_buff *skb = pkt->skb;

	if (pkt->in && ringlb_ttl_ends(skb, words))
		return ringlb_refuse_ttl(pkt);
	mtu = check_size(pkt, hop);
	if (mtu)
		return ringlb_refuse_size(pkt, mtu);
	if (!pkt->in)
		return NF_ACCEPT;

	if (ringlb_make_writable(skb, ringlb_ip_hlen(words)))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
	ringlb_ttl_decrease(skb->data, words);
	skb_forward_csum(skb);
	skb_clear_tstamp(skb);
	skb_ext_reset(skb);
	return NF_ACCEPT;
}

/* Takes over the hop's reference to its route. */
static __always_inline unsigned int send_by(struct ringlb_packet *pkt, struct ringlb_hop *hop)
{
	bool local = ringlb_route_is_local(hop->dst);
	unsigned int verdict = local ? NF_ACCEPT : prepare(pkt, hop);
	struct sk_buff *skb = pkt->skb;

	if (unlikely(local || verdict != NF_ACCEPT)) {
		dst_release(hop->dst);
		return verdict;
	}
	skb_dst_drop(skb);
	skb_dst_set(skb, hop->dst);

	if (ringlb_mode_is_tunnel(hop->mode))
		return unlikely(ringlb_tunnel_must_segment(skb)) ?
		       send_segments(pkt, hop) : send_wrapped(pkt, hop);
	/* A local client's firewall should see both directions, and can. */
	if (!pkt->in)
		return NF_ACCEPT;
	transmit(pkt, hop);
	return NF_STOLEN;
}

/* If the backend's shared route does for this packet, it will do for the rest of @flow. */
static noinline bool route_and_vet(struct ringlb_packet *pkt, struct ringlb_backend *backend,
				   const struct ringlb_lineup *lineup, struct ringlb_hop *hop,
				   struct ringlb_flow *flow)
{
	u32 epoch = pkt->in ? ringlb_direct_epoch(pkt->rn->net, pkt->in, pkt->skb->mark,
						  pkt->tuple.words) : 0;
	bool as_backend;

	if (!ringlb_hop_by_packet(pkt, backend, lineup->request_mark, hop, &as_backend))
		return false;
	if (flow && pkt->in) {
		WRITE_ONCE(flow->direct.epoch, as_backend ? epoch : ~epoch);
		if (!ringlb_route_is_local(hop->dst))
			ringlb_note_doubtful_sender(pkt, flow, lineup);
		/* The fast path then leaves the packets of a backend on this host alone. */
		WRITE_ONCE(flow->ifindex, ringlb_route_is_local(hop->dst) ? -pkt->in->ifindex :
									    pkt->in->ifindex);
	}
	return true;
}

/* The packet has a valid source, and the service's mark. @flow may be NULL. */
unsigned int ringlb_direct(struct ringlb_packet *pkt, struct ringlb_backend *backend,
			   const struct ringlb_lineup *lineup, struct ringlb_flow *flow)
{
	struct ringlb_hop hop;

	if (ringlb_is_sctp(pkt) && !ringlb_sctp_hide_addresses(pkt))
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_MEMORY);
	ringlb_hop_init(&hop, backend, lineup);
	if (unlikely(!pkt->vetted)) {
		if (!route_and_vet(pkt, backend, lineup, &hop, flow))
			return NF_DROP;
	} else if (!ringlb_hop_by_backend(pkt, backend, lineup->request_mark, &hop)) {
		return ringlb_drop(pkt, RINGLB_COUNT_DROP_NO_ROUTE);
	}
	return send_by(pkt, &hop);
}

/* Would a rule or IPsec policy drop this first packet? Then it is counted, and opens no flow. */
bool ringlb_direct_is_forbidden(struct ringlb_packet *pkt, struct ringlb_backend *backend,
				const struct ringlb_lineup *lineup)
{
	struct ringlb_hop hop;
	bool as_backend;

	if (!pkt->ipsec && !ringlb_iprule_any(pkt->rn->net, pkt->tuple.words))
		return false;
	ringlb_hop_init(&hop, backend, lineup);
	if (!ringlb_hop_by_packet(pkt, backend, lineup->request_mark, &hop, &as_backend))
		return true;
	dst_release(hop.dst);
	return false;
}
