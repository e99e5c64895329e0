/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stages of the packet path. They run under RCU with BH off, on a parsed
 * packet, and those that return an unsigned int return a netfilter verdict.
 */
#ifndef _RINGLB_PATH_H
#define _RINGLB_PATH_H

#include "flow/flow.h"
#include "packet/packet.h"

/* request.c: from clients */
unsigned int ringlb_request(struct ringlb_packet *pkt, struct ringlb_flow *flow);
unsigned int ringlb_request_leaves(struct ringlb_packet *pkt);
int ringlb_pin(struct ringlb_net *rn, struct ringlb_backend *backend,
	       const struct ringlb_tuple *request);

/* reply.c: from backends */
unsigned int ringlb_reply_arrives(struct ringlb_packet *pkt, const struct ringlb_key *key);
unsigned int ringlb_reply(struct ringlb_packet *pkt, struct ringlb_flow *flow);
void ringlb_reply_unknown(struct ringlb_packet *pkt);
struct ringlb_flow *ringlb_reply_learn(struct ringlb_packet *pkt);

/* probe.c */
unsigned int ringlb_probe(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup);
unsigned int ringlb_probe_answer(struct ringlb_packet *pkt, struct ringlb_flow *flow,
				 const struct ringlb_lineup *lineup);

/* icmp.c */
unsigned int ringlb_error_early(struct ringlb_packet *pkt);
unsigned int ringlb_error_late(struct ringlb_packet *pkt);

/* refuse.c */
unsigned int ringlb_refuse(struct ringlb_packet *pkt, enum ringlb_counter cause);
unsigned int ringlb_refuse_ttl(struct ringlb_packet *pkt);
unsigned int ringlb_refuse_size(struct ringlb_packet *pkt, u32 mtu);

/* direct.c */
unsigned int ringlb_direct(struct ringlb_packet *pkt, struct ringlb_backend *backend,
			   const struct ringlb_lineup *lineup);

/* fastpath.c */
unsigned int ringlb_fastpath(void *priv, struct sk_buff *skb,
			     const struct nf_hook_state *state);
void ringlb_fastpath_learn(struct ringlb_packet *pkt, struct ringlb_flow *flow,
			   const struct ringlb_lineup *lineup, enum ringlb_dir dir);

static __always_inline bool ringlb_has_role(const struct ringlb_net *rn, const struct sk_buff *skb,
					    unsigned int words, enum ringlb_side side, u32 roles)
{
	return ringlb_host_is(rn, ringlb_skb_addr(skb, words, side), words, roles);
}

static inline void ringlb_set_mark(struct ringlb_packet *pkt,
				   const struct ringlb_lineup *lineup)
{
	if (lineup->opts.mark)
		pkt->skb->mark = lineup->opts.mark;
}

/* The flow that has the packet's tuple, reversed, as its key of this kind. */
static inline struct ringlb_flow *ringlb_flow_reversed(const struct ringlb_packet *pkt,
						       enum ringlb_kind kind)
{
	const struct ringlb_tuple *t = &pkt->tuple;
	struct ringlb_tuple reversed;

	ringlb_tuple_make(&reversed, t->protocol, t->words, t->addr + t->words,
			  t->port[RINGLB_DST], t->addr, t->port[RINGLB_SRC]);
	return ringlb_flow_find(pkt->rn, &reversed, kind);
}

#endif /* _RINGLB_PATH_H */
