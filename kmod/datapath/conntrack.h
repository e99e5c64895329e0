/* SPDX-License-Identifier: GPL-2.0 */
/* Living beside conntrack, which the module neither needs nor loads. */
#ifndef _RINGLB_CONNTRACK_H
#define _RINGLB_CONNTRACK_H

#include <net/netfilter/nf_conntrack.h>

#include "datapath/path.h"

/*
 * Conntrack forgets UDP in 30 s, so it gets one fast-path packet in each such period.
 * A power of two makes the test cheap; rounding down keeps it short at any HZ.
 */
#define RINGLB_CT_REFRESH	rounddown_pow_of_two(16 * HZ)

#if IS_ENABLED(CONFIG_NF_CONNTRACK)
bool ringlb_ct_allows_fastpath(struct ringlb_packet *pkt, struct ringlb_flow *flow,
			       const struct ringlb_lineup *lineup);
void __ringlb_ct_note_sent(struct ringlb_net *rn, const struct sk_buff *skb, unsigned int words);
bool ringlb_ct_has_claim(const struct sk_buff *skb);
unsigned int ringlb_ct_track_again(struct ringlb_packet *pkt);

/* At the late hook, where a request that conntrack has translated again has no key. */
static __always_inline void ringlb_ct_note_sent(struct ringlb_net *rn, const struct sk_buff *skb,
						unsigned int words)
{
	const struct nf_conn *ct = (const struct nf_conn *)skb_nfct(skb);

	if (ct && unlikely(READ_ONCE(ct->status) & IPS_NAT_MASK))
		__ringlb_ct_note_sent(rn, skb, words);
}
#else
static inline bool ringlb_ct_allows_fastpath(struct ringlb_packet *pkt, struct ringlb_flow *flow,
					     const struct ringlb_lineup *lineup)
{
	return true;
}

static inline void ringlb_ct_note_sent(struct ringlb_net *rn, const struct sk_buff *skb,
				       unsigned int words)
{
}

static inline bool ringlb_ct_has_claim(const struct sk_buff *skb)
{
	return false;
}

static inline unsigned int ringlb_ct_track_again(struct ringlb_packet *pkt)
{
	return NF_ACCEPT;
}
#endif

#endif /* _RINGLB_CONNTRACK_H */
