// SPDX-License-Identifier: GPL-2.0
#include "flow/datagram.h"
#include "flow/state.h"
#include "flow/tie.h"

/* The flow that will also translate the answers to @o, or NULL if one must be opened. */
struct ringlb_flow *ringlb_datagram_join(struct ringlb_net *rn, const struct ringlb_opening *o)
{
	struct ringlb_shard *shard;
	struct ringlb_tuple reply;
	struct ringlb_flow *flow;
	bool open;

	ringlb_reply_tuple(&reply, o->request, o->backend, o->request->words);
	flow = ringlb_flow_find(rn, &reply, RINGLB_KEY_REPLY);
	if (!flow || !ringlb_flow_is_one_packet(flow) || flow->backend != o->backend ||
	    !ringlb_tuple_equal(o->request, ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST)))
		return NULL;

	shard = ringlb_flow_shard(rn, flow);
	spin_lock(&shard->lock);
	open = ringlb_flow_is_open(flow);
	flow->awaited += o->datagrams;
	spin_unlock(&shard->lock);
	if (!open)
		return NULL;

	ringlb_flow_touch(flow);
	/* Placement has counted it, and so has the flow. */
	ringlb_backend_close(o->backend);
	ringlb_count_placed(rn, o->backend);
	return flow;
}

/* The caller may go on using the flow until it leaves RCU. */
void ringlb_datagram_answered(struct ringlb_net *rn, struct ringlb_flow *flow,
			      const struct ringlb_lineup *lineup, u32 answers)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	/* No sweep may get to see it. */
	if (lineup->persist)
		ringlb_tie_review(rn, flow, lineup);

	spin_lock(&shard->lock);
	flow->awaited -= min(answers, flow->awaited);
	if (!flow->awaited)
		ringlb_flow_remove_locked(rn, flow);
	spin_unlock(&shard->lock);
}
