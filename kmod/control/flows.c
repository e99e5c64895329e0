// SPDX-License-Identifier: GPL-2.0
#include "control/encode.h"
#include "control/filter.h"
#include "control/flows.h"
#include "control/options.h"
#include "control/rules.h"
#include "datapath/shortcut.h"
#include "flow/expire.h"
#include "flow/news.h"
#include "flow/sharing.h"

#define FLOW_ROOM	256	/* more than any flow's attributes */
#define REVISION_TIES	4

struct dump {
	struct ringlb_filter filter;
	enum ringlb_select select;
	struct ringlb_walk walk;
	bool knows_ties;
	bool finished;
	u32 left;			/* how many more flows, or news, to take */

	/* Of the message that is being filled. */
	struct sk_buff *skb;
	int reserve;			/* bytes, since a walk ends only between two chains */
	int err;
};

static bool put_end(struct sk_buff *skb, int addr_type, int port_type, const __be32 *addr,
		    unsigned int words, u16 port)
{
	return words && (ringlb_nl_put_addr(skb, addr_type, addr, words) ||
			 nla_put_u16(skb, port_type, port));
}

static bool put_record(struct sk_buff *skb, const struct ringlb_record *record)
{
	const struct ringlb_tuple *t = &record->request;

	return nla_put_u8(skb, RINGLB_A_FLOW_PROTOCOL, t->protocol) ||
	       put_end(skb, RINGLB_A_FLOW_CLIENT_ADDR, RINGLB_A_FLOW_CLIENT_PORT,
		       t->addr, t->words, ntohs(t->port[RINGLB_SRC])) ||
	       put_end(skb, RINGLB_A_FLOW_VIRTUAL_ADDR, RINGLB_A_FLOW_VIRTUAL_PORT,
		       t->addr + t->words, t->words, ntohs(t->port[RINGLB_DST])) ||
	       put_end(skb, RINGLB_A_FLOW_BACKEND_ADDR, RINGLB_A_FLOW_BACKEND_PORT,
		       record->backend.word, record->backend.words, record->backend_port) ||
	       put_end(skb, RINGLB_A_FLOW_SOURCE_ADDR, RINGLB_A_FLOW_SOURCE_PORT,
		       record->source.word, record->source.words, record->source_port) ||
	       nla_put_u8(skb, RINGLB_A_FLOW_STATE, record->state) ||
	       nla_put_u32(skb, RINGLB_A_FLOW_IDLE, jiffies_to_msecs(record->idle)) ||
	       (record->fwmark && nla_put_u32(skb, RINGLB_A_FLOW_FWMARK, record->fwmark)) ||
	       (record->host_bits && nla_put_u8(skb, RINGLB_A_FLOW_HOST_BITS, record->host_bits)) ||
	       (record->hint && nla_put_flag(skb, RINGLB_A_FLOW_HINT)) ||
	       (record->ended && nla_put_flag(skb, RINGLB_A_FLOW_ENDED));
}

static int put_flow(struct sk_buff *skb, int type, const struct ringlb_flow *flow,
		    const char *name, enum ringlb_select select)
{
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	struct nlattr *nest = nla_nest_start(skb, type);
	u32 timeout = ringlb_flow_timeout(flow, lineup);
	struct ringlb_record record;
	bool fast, failed;

	ringlb_record_of(&record, flow);
	if (select == RINGLB_SELECT_SHOWN)
		record.state = ringlb_shown_state(flow);
	fast = ringlb_shortcut_is_taken(flow, lineup);
	failed = !nest || nla_put_string(skb, RINGLB_A_FLOW_SERVICE, name) ||
		 put_record(skb, &record) ||
		 nla_put_u32(skb, RINGLB_A_FLOW_EXPIRES,
			     jiffies_to_msecs(timeout - min(record.idle, timeout))) ||
		 (fast && nla_put_flag(skb, RINGLB_A_FLOW_FAST));
	return ringlb_nl_end_nest(skb, nest, failed);
}

/* Under RCU. */
int ringlb_nl_put_flow(struct sk_buff *skb, const struct ringlb_flow *flow, const char *name)
{
	return put_flow(skb, ringlb_flow_is_tie(flow) ? RINGLB_A_TIE : RINGLB_A_FLOW, flow, name,
			RINGLB_SELECT_SHOWN);
}

/* The daemon asks for news often, and so a change is reviewed soon after it is made. */
static void start_news(struct ringlb_net *rn, struct dump *dump)
{
	dump->left = READ_ONCE(rn->news.count);
	if (!READ_ONCE(rn->sharing) || !mutex_trylock(&rn->lock))
		return;
	if (rn->hooked && rn->reviewed != rn->generation)
		ringlb_expire_now(rn);
	rn->reviewed = rn->generation;
	mutex_unlock(&rn->lock);
}

int ringlb_nl_flows_start(struct netlink_callback *cb)
{
	const struct nlattr *select = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, RINGLB_A_SELECT);
	const struct nlattr *most = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, RINGLB_A_MOST);
	struct ringlb_net *rn = ringlb_pernet(sock_net(cb->skb->sk));
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	struct ringlb_filter filter = {};
	struct dump *dump;
	int err;

	err = ringlb_nl_get_filter(&filter, cb->nlh, cb->extack);
	if (err)
		return err;
	dump = kzalloc(sizeof(*dump), GFP_KERNEL);
	if (!dump)
		return ringlb_fail(cb->extack, -ENOMEM, "the kernel has no memory for a dump");
	cb->args[0] = (long)dump;
	if (request->cmd == RINGLB_CMD_GET_NEWS) {
		start_news(rn, dump);
		return 0;
	}
	dump->filter = filter;
	dump->left = ringlb_nl_get_uint(most, 0) ?: U32_MAX;
	dump->knows_ties = request->version >= REVISION_TIES;
	dump->select = select ? nla_get_u8(select) : RINGLB_SELECT_SHOWN;
	mutex_lock(&rn->lock);
	dump->finished = !rn->ready;
	mutex_unlock(&rn->lock);
	return 0;
}

static bool is_selected(const struct ringlb_flow *flow, enum ringlb_select select)
{
	if (select == RINGLB_SELECT_SHOWN)
		return ringlb_flow_is_shown(flow);
	return ringlb_flow_is_worth_a_record(flow) &&
	       (select == RINGLB_SELECT_RECORDS || ringlb_flow_is_hint(flow) ||
		ringlb_flow_is_exception(flow));
}

static bool is_full(const struct dump *dump)
{
	return skb_tailroom(dump->skb) < dump->reserve;
}

static bool dump_flow(struct ringlb_net *rn, struct ringlb_flow *flow, void *arg)
{
	const struct ringlb_lineup *lineup;
	struct dump *dump = arg;

	if (ringlb_flow_is_tie(flow) && !dump->knows_ties)
		return false;
	lineup = ringlb_filter_match(&dump->filter, flow);
	if (!lineup || !dump->left || !is_selected(flow, dump->select))
		return false;
	dump->left--;
	dump->err = dump->err ?: put_flow(dump->skb, RINGLB_A_FLOW, flow, lineup->opts.name,
					  dump->select);
	return is_full(dump);
}

int ringlb_nl_dump_flows(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ringlb_net *rn = ringlb_pernet(sock_net(skb->sk));
	struct dump *dump = (struct dump *)cb->args[0];
	void *header;

	if (dump->finished)
		return 0;
	header = ringlb_nl_dump_header(skb, cb);
	if (!header)
		return -EMSGSIZE;

	dump->skb = skb;
	dump->reserve = skb_tailroom(skb) / 2;
	while (!dump->finished && !is_full(dump))
		dump->finished = !ringlb_walk_batch(rn, &dump->walk, dump_flow, dump) ||
				 !dump->left;
	if (dump->err) {
		genlmsg_cancel(skb, header);
		return ringlb_fail(cb->extack, -EAGAIN, "the flow table is growing; try again");
	}
	genlmsg_end(skb, header);
	return skb->len;
}

/* It takes only what was there when it began, so that it ends however fast news comes. */
int ringlb_nl_dump_news(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ringlb_net *rn = ringlb_pernet(sock_net(skb->sk));
	struct dump *dump = (struct dump *)cb->args[0];
	struct ringlb_record record;
	struct nlattr *nest;
	void *header;

	if (!dump->left)
		return 0;
	header = ringlb_nl_dump_header(skb, cb);
	if (!header)
		return -EMSGSIZE;

	while (dump->left && skb_tailroom(skb) >= FLOW_ROOM) {
		dump->left--;
		if (!ringlb_news_take(rn, &record))
			continue;
		nest = nla_nest_start(skb, RINGLB_A_FLOW);
		ringlb_nl_end_nest(skb, nest, !nest || put_record(skb, &record));
	}
	genlmsg_end(skb, header);
	return skb->len;
}
