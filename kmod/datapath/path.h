/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the stages of the packet path share. They run under RCU with BH off, on a
 * parsed packet, and those that return an unsigned int return a netfilter verdict.
 */
#ifndef _RINGLB_PATH_H
#define _RINGLB_PATH_H

#include "flow/open.h"
#include "flow/track.h"
#include "packet/loopback.h"
#include "shared/mode.h"

/* What the configuration has that address of the packet for: RINGLB_ROLE_*. */
static __always_inline u32 ringlb_roles(const struct ringlb_net *rn, const struct sk_buff *skb,
					unsigned int words, enum ringlb_side side)
{
	const struct ringlb_host *host = ringlb_host_find(rn, ringlb_skb_addr(skb, words, side),
							  words);

	return host ? READ_ONCE(host->roles) : 0;
}

static inline void ringlb_set_mark(struct ringlb_packet *pkt,
				   const struct ringlb_lineup *lineup)
{
	if (lineup->opts.mark)
		pkt->skb->mark = lineup->opts.mark;
}

/* The rule that marked a flow's first request no longer fits once the requests are translated. */
static inline void ringlb_mark_request(struct ringlb_packet *pkt,
				       const struct ringlb_lineup *lineup)
{
	if (lineup->request_mark)
		pkt->skb->mark = lineup->request_mark;
}

static inline void ringlb_account(const struct ringlb_packet *pkt, struct ringlb_backend *backend)
{
	ringlb_backend_account(backend, RINGLB_REQUEST, ringlb_segments(pkt->skb), pkt->skb->len);
}

static __always_inline void ringlb_track_packet(const struct ringlb_packet *pkt,
						struct ringlb_flow *flow, enum ringlb_dir dir)
{
	ringlb_track(pkt->rn, flow, &pkt->tcp, dir, ringlb_segments(pkt->skb), pkt->skb->len);
}

/* The flow that has @t, reversed, as its key of this kind. */
static inline struct ringlb_flow *ringlb_flow_reversed(struct ringlb_net *rn,
						       const struct ringlb_tuple *t,
						       enum ringlb_kind kind)
{
	struct ringlb_tuple reversed;

	ringlb_tuple_reverse(&reversed, t);
	return ringlb_flow_find(rn, &reversed, kind);
}

/* At LOCAL_IN too, a request gets a new source if its backend is on loopback. */
static inline bool ringlb_leaves_for_backend(const struct ringlb_packet *pkt)
{
	return pkt->state->hook == NF_INET_POST_ROUTING ||
	       ringlb_is_loopback4(ringlb_tuple_addr(&pkt->tuple, RINGLB_DST), pkt->tuple.words);
}

/* For the flow that this request begins, before a backend is chosen. */
static inline struct ringlb_opening ringlb_opening_of(const struct ringlb_packet *pkt,
						      const struct ringlb_lineup *lineup,
						      enum ringlb_origin origin)
{
	return (struct ringlb_opening){
		.lineup = lineup,
		.request = &pkt->tuple,
		.seg = &pkt->tcp,
		.origin = origin,
		.ifindex = ringlb_packet_dev(pkt)->ifindex,
		.local = ringlb_is_local_out(pkt),
	};
}

#endif /* _RINGLB_PATH_H */
