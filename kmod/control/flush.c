// SPDX-License-Identifier: GPL-2.0
#include "control/encode.h"
#include "control/filter.h"
#include "control/flush.h"
#include "datapath/sweep.h"
#include "flow/former.h"
#include "flow/state.h"
#include "flow/table.h"
#include "flow/tie.h"

struct flush {
	struct ringlb_filter filter;
	bool dry_run;
	u32 ended;
};

/* Resets are costly, so they end the batch. */
static bool flush_flow(struct ringlb_net *rn, struct ringlb_flow *flow, void *arg)
{
	struct flush *flush = arg;

	if (!flush->dry_run && ringlb_filter_match_former(&flush->filter, flow))
		ringlb_former_end(flow);
	if (!ringlb_flow_is_shown(flow) || !ringlb_filter_match(&flush->filter, flow))
		return false;
	flush->ended += ringlb_flow_is_open(flow) || ringlb_flow_is_tie(flow);
	if (!flush->dry_run && ringlb_flow_is_tie(flow))
		ringlb_tie_flush(rn, flow);
	if (flush->dry_run || !ringlb_flow_cut(rn, flow))
		return false;
	ringlb_reset_both_ends(rn, flow);
	return true;
}

/* The walk holds no lock of the configuration, so changes and health need not wait for it. */
int ringlb_nl_flush(struct sk_buff *skb, struct genl_info *info)
{
	struct flush flush = { .dry_run = info->attrs[RINGLB_A_DRY_RUN] };
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	struct ringlb_walk walk = {};
	struct sk_buff *reply;
	void *header;
	int err;

	mutex_lock(&rn->lock);
	err = PTR_ERR_OR_ZERO(ringlb_nl_get_service(info));
	mutex_unlock(&rn->lock);
	err = err ?: ringlb_nl_get_filter(&flush.filter, info->nlhdr, info->extack);
	if (err)
		return err;

	/* The reply is made first, so that nothing can fail once a flow has been cut. */
	reply = ringlb_nl_new_reply(info, nla_total_size(sizeof(flush.ended)), &header);
	if (!reply)
		return -ENOMEM;
	while (ringlb_walk_batch(rn, &walk, flush_flow, &flush))
		;
	nla_put_u32(reply, RINGLB_A_ENDED, flush.ended);
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}
