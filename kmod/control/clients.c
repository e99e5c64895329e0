// SPDX-License-Identifier: GPL-2.0
#include "control/clients.h"
#include "control/encode.h"
#include "control/filter.h"
#include "control/rules.h"
#include "flow/ranking.h"
#include "flow/state.h"
#include "flow/table.h"

#define CLIENT_ROOM	32	/* a nest with an IPv6 address and a count */

struct count {
	struct ringlb_filter filter;
	struct ringlb_ranking *ranking;
};

static bool count_flow(struct ringlb_net *rn, struct ringlb_flow *flow, void *arg)
{
	const struct ringlb_tuple *request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);
	struct count *count = arg;

	if (ringlb_flow_is_open(flow) && ringlb_filter_match(&count->filter, flow))
		ringlb_ranking_add(count->ranking, request->addr, request->words);
	return false;
}

static void put_client(struct sk_buff *skb, const struct ringlb_client *client)
{
	struct nlattr *nest = nla_nest_start(skb, RINGLB_A_CLIENTS);

	ringlb_nl_end_nest(skb, nest, !nest ||
			   ringlb_nl_put_addr(skb, RINGLB_A_TALLY_ADDR, client->addr.word,
					      client->addr.words) ||
			   nla_put_u32(skb, RINGLB_A_TALLY_FLOWS, client->flows));
}

static int send_ranking(struct genl_info *info, struct ringlb_ranking *ranking)
{
	u32 i, count = ringlb_ranking_sort(ranking, RINGLB_MAX_CLIENTS);
	struct sk_buff *reply;
	void *header;

	reply = ringlb_nl_new_reply(info, count * CLIENT_ROOM + nla_total_size(0), &header);
	if (!reply)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		put_client(reply, &ranking->slots[i]);
	if (ranking->crowded)
		nla_put_flag(reply, RINGLB_A_AT_LEAST);
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

int ringlb_nl_get_clients(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	struct ringlb_walk walk = {};
	struct count count = {};
	bool more;
	int err;

	err = ringlb_nl_get_filter(&count.filter, info->nlhdr, info->extack);
	if (err)
		return err;
	count.ranking = ringlb_ranking_new(atomic_read(&rn->entries));
	if (!count.ranking)
		return ringlb_fail(info->extack, -ENOMEM, "the kernel has no memory for a count");

	mutex_lock(&rn->lock);
	more = rn->ready;
	mutex_unlock(&rn->lock);
	while (more && !fatal_signal_pending(current))
		more = ringlb_walk_batch(rn, &walk, count_flow, &count);
	err = more ? -EINTR : send_ranking(info, count.ranking);
	kvfree(count.ranking);
	return err;
}
