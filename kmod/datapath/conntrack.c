// SPDX-License-Identifier: GPL-2.0
#include <linux/netfilter_ipv4.h>

#include "datapath/auto.h"
#include "datapath/conntrack.h"
#include "flow/tie.h"

#if IS_ENABLED(CONFIG_NF_CONNTRACK)
/* Conntrack will miss most segments, and must still accept the last ones. */
static void loosen_tcp(struct nf_conn *ct, const struct ringlb_lineup *lineup)
{
	u32 timeout = lineup->idle[true] + RINGLB_CT_REFRESH;
	int dir;

	spin_lock(&ct->lock);
	for (dir = 0; dir < IP_CT_DIR_MAX; dir++) {
		ct->proto.tcp.seen[dir].flags |= IP_CT_TCP_FLAG_BE_LIBERAL;
		ct->proto.tcp.seen[dir].flags &= ~IP_CT_TCP_FLAG_MAXACK_SET;
	}
	/* Conntrack shortens its timeout while the last data that it saw is unacknowledged. */
	if (ct->proto.tcp.state == TCP_CONNTRACK_ESTABLISHED && nf_ct_is_confirmed(ct) &&
	    nf_ct_expires(ct) < timeout)
		WRITE_ONCE(ct->timeout, nfct_time_stamp + timeout);
	spin_unlock(&ct->lock);
}

/* If so, conntrack is prepared for the packets that it will not see. */
bool ringlb_ct_allows_fastpath(struct ringlb_packet *pkt, struct ringlb_flow *flow,
			       const struct ringlb_lineup *lineup)
{
	enum ip_conntrack_info info;
	struct nf_conn *ct = nf_ct_get(pkt->skb, &info);

	if (!ct)
		return true;
	if (READ_ONCE(ct->status) & (IPS_NAT_MASK | IPS_SEQ_ADJUST | IPS_HELPER))
		return false;
	if (nf_ct_protonum(ct) == IPPROTO_TCP)
		loosen_tcp(ct, lineup);
	ringlb_flow_met_conntrack(pkt->rn, flow);
	return true;
}

void __ringlb_ct_note_sent(struct ringlb_net *rn, const struct sk_buff *skb, unsigned int words)
{
	enum ip_conntrack_info info;
	const struct nf_conn *ct = nf_ct_get(skb, &info);
	const struct nf_conntrack_tuple *seen = &ct->tuplehash[CTINFO2DIR(info)].tuple;
	struct ringlb_tuple request;
	struct ringlb_flow *flow;

	if (!atomic_read(ringlb_unsent(rn, seen->src.u3.ip6, words)))
		return;
	ringlb_tuple_make(&request, seen->dst.protonum, words, seen->src.u3.ip6, seen->src.u.all,
			  seen->dst.u3.ip6, seen->dst.u.all);
	flow = ringlb_flow_reversed(rn, &request, RINGLB_KEY_REPLY);
	if (!flow)
		return;
	local_bh_disable();
	ringlb_request_sent(rn, flow);
	local_bh_enable();
}

/* The packet answers a connection of conntrack's, or "dnat" has sent it elsewhere. */
bool ringlb_ct_has_claim(const struct sk_buff *skb)
{
	enum ip_conntrack_info info;
	const struct nf_conn *ct = nf_ct_get(skb, &info);

	return ct && (CTINFO2DIR(info) == IP_CT_DIR_REPLY || READ_ONCE(ct->status) & IPS_DST_NAT);
}

/*
 * Conntrack saw the packet before we translated it, and would take the backend's reply for
 * invalid. So it forgets that, and sees it again. Calling its hook needs none of its symbols.
 */
unsigned int ringlb_ct_track_again(struct ringlb_packet *pkt)
{
	const struct nf_hook_entry *conntrack;
	enum ip_conntrack_info info;
	struct nf_conn *ct = nf_ct_get(pkt->skb, &info);
	unsigned int verdict;
	u32 __maybe_unused mark;

	conntrack = ringlb_kernel_hook(pkt->rn->net, pkt->tuple.words, pkt->state->hook,
				       NF_IP_PRI_CONNTRACK);
	if (!conntrack || info == IP_CT_UNTRACKED)
		return NF_ACCEPT;
#ifdef CONFIG_NF_CONNTRACK_MARK
	mark = ct ? READ_ONCE(ct->mark) : 0;
#endif
	nf_reset_ct(pkt->skb);
	verdict = nf_hook_entry_hookfn(conntrack, pkt->skb, (struct nf_hook_state *)pkt->state);
#ifdef CONFIG_NF_CONNTRACK_MARK
	ct = verdict == NF_ACCEPT ? nf_ct_get(pkt->skb, &info) : NULL;
	if (ct && mark)
		WRITE_ONCE(ct->mark, mark);
#endif
	return verdict;
}
#endif
