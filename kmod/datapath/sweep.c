// SPDX-License-Identifier: GPL-2.0
/* The periodic visit to every flow, and the resets for connections that it cuts. */
#include "datapath/direct.h"
#include "datapath/sweep.h"
#include "flow/expire.h"
#include "packet/answer.h"
#include "packet/ipsec.h"
#include "packet/parse.h"

/* It has the VIP as its destination, so it must take the way of the client's packets. */
static void reset_direct_backend(struct ringlb_net *rn, struct ringlb_flow *flow,
				 const struct ringlb_lineup *lineup, struct net_device *dev)
{
	const struct ringlb_tuple *request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);
	const struct ringlb_sender *client = &flow->sender[RINGLB_REQUEST];
	struct nf_hook_state state = { .hook = NF_INET_LOCAL_OUT, .out = dev, .net = rn->net };
	struct ringlb_packet pkt = { .state = &state, .rn = rn };
	unsigned int verdict = NF_DROP;

	pkt.skb = ringlb_reset_make(request, client->end, client->ack, lineup->opts.mark);
	if (!pkt.skb)
		return;
	if (ringlb_parse(&pkt, request->words) && ringlb_ipsec_admits(&pkt))
		verdict = ringlb_direct(&pkt, flow->backend, lineup, NULL);
	if (verdict == NF_STOLEN)
		return;

	/* A backend on this host is reached by the VIP's own route. */
	if (verdict == NF_ACCEPT && !skb_dst(pkt.skb))
		skb_dst_set(pkt.skb, ringlb_route_to(&pkt, ringlb_tuple_addr(request, RINGLB_DST),
						     NULL));
	if (verdict == NF_ACCEPT && skb_dst(pkt.skb))
		dst_output(rn->net, NULL, pkt.skb);
	else
		kfree_skb(pkt.skb);
}

/* Each end gets the reset that the other would send. */
static void reset_both_ends(struct ringlb_net *rn, struct ringlb_flow *flow,
			    const struct ringlb_lineup *lineup)
{
	struct net_device *dev = dev_get_by_index_rcu(rn->net, ringlb_flow_ifindex(flow));
	const struct ringlb_traffic traffic = { lineup->opts.mark, l3mdev_master_ifindex_rcu(dev) };
	const struct ringlb_sender *client = &flow->sender[RINGLB_REQUEST];
	u32 backend_end = flow->is_direct ? client->ack : flow->sender[RINGLB_REPLY].end;
	struct ringlb_tuple t;

	ringlb_tuple_reverse(&t, ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST));
	ringlb_reset_send(rn->net, &t, backend_end, client->end, &traffic);
	if (flow->is_direct) {
		reset_direct_backend(rn, flow, lineup, dev);
		return;
	}
	/* Conntrack knows the flow by this tuple. The late hook does snat, if there is any. */
	ringlb_tuple_reverse(&t, ringlb_flow_tuple(flow, RINGLB_KEY_REPLY));
	ringlb_reset_send(rn->net, &t, client->end, backend_end, &traffic);
}

/* For a flow that ringlb_flow_cut() has just severed. Under RCU with BH off. */
void ringlb_reset_both_ends(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = rcu_dereference(flow->backend->service->lineup);

	if (lineup)
		reset_both_ends(rn, flow, lineup);
}

/* Resets are costly, so they end the batch. */
static bool visit(struct ringlb_net *rn, struct ringlb_flow *flow, void *arg)
{
	if (!ringlb_flow_age(rn, flow))
		return false;
	ringlb_reset_both_ends(rn, flow);
	return true;
}

void ringlb_sweep_work(struct work_struct *work)
{
	struct ringlb_net *rn = container_of(work, struct ringlb_net, expire_work.work);

	ringlb_flows_sweep(rn, visit);
	if (READ_ONCE(rn->hooked))
		ringlb_expire_start(rn);
}
