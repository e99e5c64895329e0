// SPDX-License-Identifier: GPL-2.0
/* The commands that only read. */
#include "control/change.h"
#include "control/encode.h"
#include "control/flows.h"
#include "control/match.h"
#include "control/options.h"
#include "control/query.h"
#include "flow/evict.h"
#include "flow/sharing.h"
#include "flow/tie.h"
#include "service/place.h"
#include "service/share.h"

#define LOOKUP_PREFERENCES	16
#define MAX_LAPS		100	/* for a dump of changes to catch up in */

struct dump {
	char name[RINGLB_NAME_SIZE];	/* asked for; else the next to be sent */
	bool named;
	bool finished;
	u32 member;			/* the next of that service */

	/* For a dump of changes. */
	struct ringlb_journal_key next;
	u64 floor;			/* the reader needs no deletion up to this tick */
	u64 lap_end;			/* the newest tick when this lap began */
	u32 laps;
};

/* Sends the one message that @fill writes with the namespace locked. */
static int answer(struct sk_buff *request, struct genl_info *info,
		  int (*fill)(struct sk_buff *skb, struct ringlb_net *rn,
			      struct genl_info *info, bool privileged))
{
	struct ringlb_net *rn = ringlb_pernet(genl_info_net(info));
	struct sk_buff *skb = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	void *header;
	int err;

	if (!skb)
		return ringlb_fail(info->extack, -ENOMEM, "the kernel has no memory for a reply");
	header = genlmsg_put_reply(skb, info, &ringlb_family, 0, info->genlhdr->cmd);

	mutex_lock(&rn->lock);
	err = header ? fill(skb, rn, info, netlink_capable(request, CAP_NET_ADMIN)) : -EMSGSIZE;
	mutex_unlock(&rn->lock);
	if (err) {
		nlmsg_free(skb);
		return err;
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

static int put_limits(struct sk_buff *skb, const struct ringlb_net *rn)
{
	struct nlattr *nest = nla_nest_start(skb, RINGLB_A_LIMITS);
	bool failed;

	failed = !nest || nla_put_u32(skb, RINGLB_A_LIMITS_FLOWS, rn->flow_limit) ||
		 nla_put_u64_64bit(skb, RINGLB_A_LIMITS_RING_MEMORY, rn->ring_limit,
				   RINGLB_A_LIMITS_PAD);
	return ringlb_nl_end_nest(skb, nest, failed);
}

static int put_info(struct sk_buff *skb, struct ringlb_net *rn)
{
	struct nlattr *nest = nla_nest_start(skb, RINGLB_A_INFO);
	u64 counters[__RINGLB_COUNT_MAX] = {};
	u32 drop_ages[__RINGLB_COUNT_MAX];
	unsigned int i;
	bool failed;

	if (rn->ready)
		ringlb_stats_sum(rn->stats, counters, ARRAY_SIZE(counters));
	for (i = 0; i < ARRAY_SIZE(drop_ages); i++)
		drop_ages[i] = rn->ready ? ringlb_drop_age(rn, i) : U32_MAX;

	failed = !nest || nla_put_u32(skb, RINGLB_A_INFO_MAX_FLOWS, rn->max_flows) ||
		 nla_put_u64_64bit(skb, RINGLB_A_INFO_MAX_RING_MEMORY,
				   ringlb_max_ring_memory(rn->ring_limit), RINGLB_A_INFO_PAD) ||
		 nla_put_u32(skb, RINGLB_A_INFO_ENTRIES, ringlb_entries(rn)) ||
		 nla_put_u32(skb, RINGLB_A_INFO_SHARED, atomic_read(&rn->shared)) ||
		 nla_put_u32(skb, RINGLB_A_INFO_HINTS, rn->ready ? ringlb_hints(rn) : 0) ||
		 nla_put_u64_64bit(skb, RINGLB_A_INFO_RING_MEMORY, rn->ring_memory,
				   RINGLB_A_INFO_PAD) ||
		 (rn->heartbeat &&
		  nla_put_u64_64bit(skb, RINGLB_A_INFO_HEALTH_AGE,
				    jiffies64_to_msecs(get_jiffies_64() - rn->heartbeat),
				    RINGLB_A_INFO_PAD)) ||
		 nla_put(skb, RINGLB_A_INFO_DROP_AGES, sizeof(drop_ages), drop_ages) ||
		 nla_put_64bit(skb, RINGLB_A_INFO_COUNTERS, sizeof(counters), counters,
			       RINGLB_A_INFO_PAD);
	return ringlb_nl_end_nest(skb, nest, failed);
}

static int fill_info(struct sk_buff *skb, struct ringlb_net *rn, struct genl_info *info,
		     bool privileged)
{
	return nla_put_u32(skb, RINGLB_A_GENERATION, rn->generation) ?:
	       put_limits(skb, rn) ?: put_info(skb, rn);
}

int ringlb_nl_get_info(struct sk_buff *skb, struct genl_info *info)
{
	return answer(skb, info, fill_info);
}

static int put_choice(struct sk_buff *skb, int type, const struct ringlb_lineup *lineup,
		      u32 point, struct ringlb_preference choice)
{
	const struct ringlb_member *member = choice.member;
	struct nlattr *nest = nla_nest_start(skb, type);
	bool failed;

	failed = !nest ||
		 ringlb_nl_put_addr(skb, RINGLB_A_CHOICE_ADDR, member->addr.word,
				    member->addr.words) ||
		 nla_put_u16(skb, RINGLB_A_CHOICE_PORT, member->port) ||
		 (member->has_id && nla_put_string(skb, RINGLB_A_CHOICE_ID, member->identity)) ||
		 (type != RINGLB_A_LOOKUP_CHOSEN &&
		  nla_put_u32(skb, RINGLB_A_CHOICE_POSITION, choice.position)) ||
		 nla_put_u8(skb, RINGLB_A_CHOICE_VERDICT, ringlb_verdict(lineup, member, point));
	return ringlb_nl_end_nest(skb, nest, failed);
}

static bool put_choices(struct sk_buff *skb, const struct ringlb_lineup *lineup, u32 point,
			const struct ringlb_backend *tied)
{
	struct ringlb_preference list[LOOKUP_PREFERENCES], chosen = {}, before;
	const struct ringlb_ring *ring = lineup->ring;
	unsigned int i, n;
	bool overflow;
	u32 vnode;

	chosen.member = tied ? tied->member : ringlb_choose(lineup, point, &overflow);
	if (chosen.member && put_choice(skb, RINGLB_A_LOOKUP_CHOSEN, lineup, point, chosen))
		return true;
	if (!ring->count)
		return false;

	vnode = ringlb_ring_prev(ring, ringlb_ring_find(ring, point));
	before.member = &lineup->members[ring->owner[vnode]];
	before.position = ring->position[vnode];
	if (put_choice(skb, RINGLB_A_LOOKUP_BEFORE, lineup, point, before))
		return true;

	n = ringlb_preferences(lineup, point, list, ARRAY_SIZE(list));
	for (i = 0; i < n; i++)
		if (put_choice(skb, RINGLB_A_LOOKUP_PREFERENCE, lineup, point, list[i]))
			return true;
	return false;
}

/* Under RCU. Only the privileged learn of flows and ties, which say who the clients are. */
static int put_lookup(struct sk_buff *skb, struct ringlb_net *rn,
		      const struct ringlb_lineup *lineup, const struct ringlb_tuple *request,
		      bool privileged)
{
	const struct ringlb_flow *flow = NULL, *tie = NULL;
	struct nlattr *nest = nla_nest_start(skb, RINGLB_A_LOOKUP);
	u32 point = ringlb_point(lineup, request);
	int err;

	if (privileged) {
		flow = ringlb_flow_find(rn, request, RINGLB_KEY_REQUEST);
		tie = ringlb_tie_in_force(rn, lineup, request);
	}
	err = ringlb_nl_end_nest(skb, nest, !nest ||
				 nla_put_u32(skb, RINGLB_A_LOOKUP_POINT, point) ||
				 put_choices(skb, lineup, point, tie ? tie->backend : NULL));
	if (!err && flow)
		err = ringlb_nl_put_flow(skb, flow, lineup->opts.name);
	if (!err && tie)
		err = ringlb_nl_put_flow(skb, tie, lineup->opts.name);
	return err;
}

static int fill_lookup(struct sk_buff *skb, struct ringlb_net *rn, struct genl_info *info,
		       bool privileged)
{
	const struct ringlb_lineup *lineup = ringlb_nl_get_service(info);
	struct ringlb_tuple request;
	int err;

	err = PTR_ERR_OR_ZERO(lineup) ?: ringlb_nl_get_request(info, &lineup->opts.match, &request);
	if (err)
		return err;

	rcu_read_lock();
	err = put_lookup(skb, rn, lineup, &request, privileged);
	rcu_read_unlock();
	return err;
}

int ringlb_nl_lookup(struct sk_buff *skb, struct genl_info *info)
{
	return answer(skb, info, fill_lookup);
}

static int fill_share(struct sk_buff *skb, struct ringlb_net *rn, struct genl_info *info,
		      bool privileged)
{
	const struct ringlb_lineup *lineup = ringlb_nl_get_service(info);
	const struct nlattr *nest = info->attrs[RINGLB_A_BACKEND];
	struct ringlb_member member = {};
	s64 points;
	int err;

	if (IS_ERR(lineup))
		return PTR_ERR(lineup);
	if (!nest)
		return ringlb_fail(info->extack, -EINVAL, "the request names no backend");
	err = ringlb_nl_get_member(&member, &lineup->opts, nest, info->extack) ?:
	      ringlb_check_size(1, (u64)member.weight * lineup->opts.vnodes, info->extack);
	if (err)
		return err;
	points = ringlb_share(lineup, &member);
	if (points < 0)
		return ringlb_no_memory(info->extack);
	return nla_put_u64_64bit(skb, RINGLB_A_SHARE, points, RINGLB_A_PAD);
}

int ringlb_nl_get_share(struct sk_buff *skb, struct genl_info *info)
{
	return answer(skb, info, fill_share);
}

int ringlb_nl_dump_start(struct netlink_callback *cb)
{
	const struct nlattr *name = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, RINGLB_A_NAME);
	struct dump *dump = kzalloc(sizeof(*dump), GFP_KERNEL);

	if (!dump)
		return ringlb_fail(cb->extack, -ENOMEM, "the kernel has no memory for a dump");
	dump->named = name;
	if (name)
		nla_strscpy(dump->name, name, sizeof(dump->name));
	cb->args[0] = (long)dump;
	return 0;
}

int ringlb_nl_dump_done(struct netlink_callback *cb)
{
	kfree((void *)cb->args[0]);
	return 0;
}

static bool reader_knows(const struct netlink_callback *cb, const struct ringlb_lineup *lineup)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);

	return ringlb_match_is_known(&lineup->opts.match, request->version);
}

/* Returns true once all of the service has been sent. */
static bool dump_service(struct sk_buff *skb, struct netlink_callback *cb,
			 const struct ringlb_lineup *lineup)
{
	struct ringlb_net *rn = ringlb_pernet(sock_net(skb->sk));
	struct dump *dump = (struct dump *)cb->args[0];
	void *header;

	if (!reader_knows(cb, lineup))
		return true;
	header = ringlb_nl_dump_header(skb, cb);
	if (!header || nla_put_u32(skb, RINGLB_A_GENERATION, rn->generation) ||
	    ringlb_nl_put_service(skb, lineup)) {
		genlmsg_cancel(skb, header);
		return false;
	}
	while (dump->member < lineup->count &&
	       !ringlb_nl_put_backend(skb, lineup, &lineup->members[dump->member]))
		dump->member++;
	genl_dump_check_consistent(cb, header);
	genlmsg_end(skb, header);
	return dump->member >= lineup->count;
}

int ringlb_nl_dump_services(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ringlb_net *rn = ringlb_pernet(sock_net(skb->sk));
	struct dump *dump = (struct dump *)cb->args[0];
	struct ringlb_service *service;

	if (dump->finished)
		return 0;

	mutex_lock(&rn->lock);
	cb->seq = rn->generation;
	service = dump->named ? ringlb_service_named(rn, dump->name) :
				ringlb_service_from(rn, dump->name);
	while (service && dump_service(skb, cb, ringlb_service_lineup(service))) {
		dump->member = 0;
		service = dump->named ? NULL : rb_entry_safe(rb_next(&service->node),
							     struct ringlb_service, node);
	}
	if (service)
		strscpy(dump->name, ringlb_service_lineup(service)->opts.name, sizeof(dump->name));
	dump->finished = !service;
	mutex_unlock(&rn->lock);
	return skb->len;
}

/* Returns false, and takes the message back, if it did not fit. */
static bool end_message(struct sk_buff *skb, void *header, bool failed)
{
	if (failed)
		genlmsg_cancel(skb, header);
	else
		genlmsg_end(skb, header);
	return !failed;
}

/* Returns true once all of the entry has been sent. */
static bool dump_entry(struct sk_buff *skb, struct netlink_callback *cb,
		       const struct ringlb_journal_entry *entry)
{
	struct ringlb_net *rn = ringlb_pernet(sock_net(skb->sk));
	const struct dump *dump = (struct dump *)cb->args[0];
	const char *name = entry->key.name;
	const struct ringlb_lineup *lineup;
	void *header;

	/* To an older reader, a service that it can no longer describe has been deleted. */
	lineup = entry->deleted ? NULL : ringlb_service_lineup(ringlb_service_named(rn, name));
	if (lineup && reader_knows(cb, lineup))
		return dump_service(skb, cb, lineup);
	if (entry->key.tick <= dump->floor)
		return true;
	header = ringlb_nl_dump_header(skb, cb);
	return end_message(skb, header, !header || nla_put_string(skb, RINGLB_A_NAME, name));
}

static void start_changes(struct netlink_callback *cb, const struct ringlb_journal *journal)
{
	const struct nlattr *since = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, RINGLB_A_SINCE);
	struct dump *dump = (struct dump *)cb->args[0];
	u64 known = since ? ringlb_journal_tick(journal, nla_get_u32(since)) : 0;

	dump->next.tick = known + 1;
	dump->floor = since ? known : journal->now;
}

static const struct ringlb_journal_entry *resume(struct dump *dump,
						 const struct ringlb_journal *journal)
{
	const struct ringlb_journal_entry *entry;

	entry = dump->named ? ringlb_journal_named(journal, dump->name) :
			      ringlb_journal_from(journal, &dump->next);
	if (entry && ringlb_journal_key_cmp(&entry->key, &dump->next) < 0)
		return NULL;
	/* If a change has moved the service that was half sent, it will come again, whole. */
	if (!entry || ringlb_journal_key_cmp(&entry->key, &dump->next))
		dump->member = 0;
	if (entry && entry->key.tick > dump->lap_end) {
		dump->lap_end = journal->now;
		dump->laps++;
	}
	return entry;
}

static int dump_changes(struct sk_buff *skb, struct netlink_callback *cb, struct ringlb_net *rn)
{
	const struct ringlb_journal *journal = &ringlb_control(rn->net)->journal;
	struct dump *dump = (struct dump *)cb->args[0];
	const struct ringlb_journal_entry *entry;
	void *header;

	if (!dump->next.tick)
		start_changes(cb, journal);
	entry = resume(dump, journal);
	if (dump->laps > MAX_LAPS ||
	    (journal->forgotten > dump->floor && journal->forgotten >= dump->next.tick))
		return ringlb_fail(cb->extack, -ESTALE,
				   "the reader has fallen too far behind the changes");

	for (; entry; entry = dump->named ? NULL : ringlb_journal_next(entry)) {
		dump->next = entry->key;
		if (!dump_entry(skb, cb, entry))
			return skb->len;
		dump->member = 0;
	}

	dump->next = (struct ringlb_journal_key){ .tick = journal->now + 1 };
	header = ringlb_nl_dump_header(skb, cb);
	dump->finished = end_message(skb, header, !header || fill_info(skb, rn, NULL, false));
	return skb->len;
}

/* The lock is held for one buffer at a time, so a slow reader holds up no change. */
int ringlb_nl_dump_changes(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ringlb_net *rn = ringlb_pernet(sock_net(skb->sk));
	const struct dump *dump = (struct dump *)cb->args[0];
	int result;

	if (dump->finished)
		return 0;
	mutex_lock(&rn->lock);
	result = dump_changes(skb, cb, rn);
	mutex_unlock(&rn->lock);
	return result;
}
