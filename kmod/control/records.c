// SPDX-License-Identifier: GPL-2.0
#include "control/encode.h"
#include "control/records.h"
#include "control/rules.h"
#include "flow/expire.h"
#include "flow/news.h"
#include "flow/restore.h"

static int parse_ends(struct ringlb_record *record, struct nlattr **tb,
		      struct netlink_ext_ack *extack)
{
	struct ringlb_addr client = {}, vip = {};

	ringlb_nl_get_addr(&client, tb[RINGLB_A_FLOW_CLIENT_ADDR]);
	ringlb_nl_get_addr(&vip, tb[RINGLB_A_FLOW_VIRTUAL_ADDR]);
	ringlb_nl_get_addr(&record->backend, tb[RINGLB_A_FLOW_BACKEND_ADDR]);
	ringlb_nl_get_addr(&record->source, tb[RINGLB_A_FLOW_SOURCE_ADDR]);
	if (!client.words || !vip.words || !record->backend.words ||
	    !tb[RINGLB_A_FLOW_CLIENT_PORT] || !tb[RINGLB_A_FLOW_VIRTUAL_PORT] ||
	    !tb[RINGLB_A_FLOW_BACKEND_PORT])
		return ringlb_fail(extack, -EINVAL,
				   "a record needs the address and port of its client, service and backend");
	if (tb[RINGLB_A_FLOW_SOURCE_PORT])
		record->source_port = nla_get_u16(tb[RINGLB_A_FLOW_SOURCE_PORT]);
	if (!record->source.words != !record->source_port)
		return ringlb_fail(extack, -EINVAL, "a source needs an address and a port");
	if (client.words != vip.words || (record->source.words ?: vip.words) != vip.words)
		return ringlb_fail(extack, -EINVAL,
				   "a record's client and source must be of its service's family");

	record->backend_port = nla_get_u16(tb[RINGLB_A_FLOW_BACKEND_PORT]);
	ringlb_tuple_make(&record->request, nla_get_u8(tb[RINGLB_A_FLOW_PROTOCOL]), vip.words,
			  client.word, htons(nla_get_u16(tb[RINGLB_A_FLOW_CLIENT_PORT])),
			  vip.word, htons(nla_get_u16(tb[RINGLB_A_FLOW_VIRTUAL_PORT])));
	return 0;
}

static int parse(struct ringlb_record *record, const struct nlattr *nest,
		 struct netlink_ext_ack *extack)
{
	struct nlattr *tb[__RINGLB_A_FLOW_COUNT];
	int err = nla_parse_nested(tb, __RINGLB_A_FLOW_COUNT - 1, nest, NULL, extack);

	if (err)
		return err;
	if (!tb[RINGLB_A_FLOW_PROTOCOL])
		return ringlb_fail(extack, -EINVAL, "a record needs a protocol");
	*record = (struct ringlb_record){
		.state = RINGLB_FLOW_ESTABLISHED,
		.hint = tb[RINGLB_A_FLOW_HINT],
		.ended = tb[RINGLB_A_FLOW_ENDED],
	};
	if (tb[RINGLB_A_FLOW_FWMARK])
		record->fwmark = nla_get_u32(tb[RINGLB_A_FLOW_FWMARK]);
	if (tb[RINGLB_A_FLOW_HOST_BITS])
		record->host_bits = nla_get_u8(tb[RINGLB_A_FLOW_HOST_BITS]);
	if (tb[RINGLB_A_FLOW_STATE])
		record->state = nla_get_u8(tb[RINGLB_A_FLOW_STATE]);
	if (tb[RINGLB_A_FLOW_IDLE])
		record->idle = msecs_to_jiffies(min(nla_get_u32(tb[RINGLB_A_FLOW_IDLE]),
						    (u32)RINGLB_MAX_DURATION));
	return parse_ends(record, tb, extack);
}

/* The policy lets no other attribute in. Returns how many there are, or an error. */
static int check_all(struct genl_info *info)
{
	struct ringlb_record record;
	const struct nlattr *attr;
	int left, err, count = 0;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		err = parse(&record, attr, info->extack);
		if (err)
			return err;
		if (++count > RINGLB_MAX_RECORDS)
			return ringlb_fail(info->extack, -E2BIG, "a message has too many records");
	}
	return count;
}

static void enter_all(struct genl_info *info, u8 *outcome)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	struct ringlb_record record;
	const struct nlattr *attr;
	int left;

	mutex_lock(&rn->lock);
	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		parse(&record, attr, NULL);
		*outcome++ = rn->hooked ? ringlb_restore(rn, &record) : RINGLB_OUTCOME_NO_SERVICE;
		cond_resched();
	}
	mutex_unlock(&rn->lock);
}

/* The reply is made first, so that nothing can fail once a record has been entered. */
int ringlb_nl_put_flows(struct sk_buff *skb, struct genl_info *info)
{
	int count = check_all(info);
	struct nlattr *outcomes;
	struct sk_buff *reply;
	void *header;

	if (count < 0)
		return count;
	reply = ringlb_nl_new_reply(info, nla_total_size(count), &header);
	if (!reply)
		return -ENOMEM;
	outcomes = __nla_reserve(reply, RINGLB_A_OUTCOMES, count);
	enter_all(info, nla_data(outcomes));
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int share_namespace(struct ringlb_net *rn, struct genl_info *info,
			   enum ringlb_sharing sharing)
{
	struct ringlb_service *service, *next;

	if (sharing == RINGLB_SHARING_ALL)
		return ringlb_fail(info->extack, -EINVAL, "name the service that is to share all");
	rbtree_postorder_for_each_entry_safe(service, next, &rn->services, node)
		WRITE_ONCE(service->shares_all, false);
	WRITE_ONCE(rn->sharing, false);
	ringlb_news_clear(rn);
	WRITE_ONCE(rn->sharing, sharing == RINGLB_SHARING_EXCEPTIONS);
	return 0;
}

static int share_service(struct genl_info *info, enum ringlb_sharing sharing)
{
	const struct ringlb_lineup *lineup = ringlb_nl_get_service(info);

	if (IS_ERR(lineup))
		return PTR_ERR(lineup);
	if (sharing == RINGLB_SHARING_OFF)
		return ringlb_fail(info->extack, -EINVAL, "only a namespace can stop sharing");
	WRITE_ONCE(lineup->service->shares_all, sharing == RINGLB_SHARING_ALL);
	return 0;
}

int ringlb_nl_set_sharing(struct sk_buff *skb, struct genl_info *info)
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	enum ringlb_sharing sharing;
	int err;

	if (!info->attrs[RINGLB_A_SHARING])
		return ringlb_fail(info->extack, -EINVAL, "the request does not say what to share");
	sharing = nla_get_u8(info->attrs[RINGLB_A_SHARING]);

	mutex_lock(&rn->lock);
	err = info->attrs[RINGLB_A_NAME] ? share_service(info, sharing) :
					   share_namespace(rn, info, sharing);
	if (!err && rn->hooked)
		ringlb_expire_now(rn);
	mutex_unlock(&rn->lock);
	return err;
}
