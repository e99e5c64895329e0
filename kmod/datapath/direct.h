/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Modes dr, ipip and gue. The packet keeps the VIP as its destination, so the
 * stack cannot route it: we do the work of forwarding, with its checks.
 */
#ifndef _RINGLB_DIRECT_H
#define _RINGLB_DIRECT_H

#include "datapath/path.h"
#include "packet/source.h"

unsigned int ringlb_direct(struct ringlb_packet *pkt, struct ringlb_backend *backend,
			   const struct ringlb_lineup *lineup, struct ringlb_flow *flow);
bool ringlb_direct_is_forbidden(struct ringlb_packet *pkt, struct ringlb_backend *backend,
				const struct ringlb_lineup *lineup);

/* All that the verdict on a flow's source and route depends on, but for its device. */
static __always_inline u32 ringlb_direct_epoch(const struct net *net, struct net_device *in,
					       u32 mark, unsigned int words)
{
	return ringlb_source_epoch(net, in, words) + __hash_32(mark);
}

/* Is the source of this request valid? Mostly an earlier one of its flow has shown that. */
static __always_inline bool ringlb_direct_admits(struct ringlb_packet *pkt,
						 const struct ringlb_flow *flow,
						 const struct ringlb_lineup *lineup,
						 unsigned int words)
{
	u32 mark = lineup->request_mark ?: pkt->skb->mark;

	pkt->vetted = pkt->in && !pkt->ipsec && ringlb_flow_ifindex(flow) == pkt->in->ifindex &&
		      READ_ONCE(flow->direct.epoch) ==
		      ringlb_direct_epoch(pkt->state->net, pkt->in, mark, words);
	if (likely(pkt->vetted))
		return true;
	/* The first request was checked with the mark that it matched. */
	pkt->skb->mark = lineup->opts.match.fwmark ?: pkt->skb->mark;
	return ringlb_source_is_valid(pkt);
}

#endif /* _RINGLB_DIRECT_H */
