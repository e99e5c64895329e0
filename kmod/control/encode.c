// SPDX-License-Identifier: GPL-2.0
/* Services and backends as attributes. */
#include "control/encode.h"
#include "control/options.h"
#include "datapath/auto.h"
#include "flow/evidence.h"

/* With room for @size bytes of attributes. NULL, and a sentence, if memory is short. */
struct sk_buff *ringlb_nl_new_reply(struct genl_info *info, size_t size, void **header)
{
	struct sk_buff *reply = genlmsg_new(size, GFP_KERNEL);

	if (reply)
		*header = genlmsg_put_reply(reply, info, &ringlb_family, 0, info->genlhdr->cmd);
	else
		GENL_SET_ERR_MSG(info, "the kernel has no memory for a reply");
	return reply;
}

void *ringlb_nl_dump_header(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);

	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &ringlb_family,
			   NLM_F_MULTI, request->cmd);
}

int ringlb_nl_put_addr(struct sk_buff *skb, int type, const __be32 *addr, unsigned int words)
{
	return words ? nla_put(skb, type, words * sizeof(*addr), addr) : 0;
}

int ringlb_nl_end_nest(struct sk_buff *skb, struct nlattr *nest, bool failed)
{
	if (failed) {
		nla_nest_cancel(skb, nest);
		return -EMSGSIZE;
	}
	nla_nest_end(skb, nest);
	return 0;
}

static u64 service_overflows(struct ringlb_service *service)
{
	u64 overflows;

	spin_lock_bh(&service->bound_lock);
	overflows = service->overflows;
	spin_unlock_bh(&service->bound_lock);
	return overflows;
}

static int put_flag_if(struct sk_buff *skb, int type, bool set)
{
	return set ? nla_put_flag(skb, type) : 0;
}

static bool put_tier(struct sk_buff *skb, struct ringlb_tier tier)
{
	return put_flag_if(skb, RINGLB_A_SERVICE_ON_BACKUPS, tier.backup) ||
	       put_flag_if(skb, RINGLB_A_SERVICE_ON_CHECKING,
			   tier.health == RINGLB_HEALTH_CHECKING) ||
	       put_flag_if(skb, RINGLB_A_SERVICE_HEALTH_IGNORED, tier.health == RINGLB_HEALTH_DOWN);
}

int ringlb_nl_put_service(struct sk_buff *skb, const struct ringlb_lineup *lineup)
{
	struct nlattr *nest = nla_nest_start(skb, RINGLB_A_SERVICE);
	bool failed;

	failed = !nest || ringlb_nl_put_options(skb, lineup) ||
		 nla_put_u32(skb, RINGLB_A_SERVICE_GENERATION, lineup->generation) ||
		 nla_put_u32(skb, RINGLB_A_SERVICE_FLOWS,
			     ringlb_gauge_sum(&lineup->service->open)) ||
		 nla_put_u64_64bit(skb, RINGLB_A_SERVICE_OVERFLOWS,
				   service_overflows(lineup->service), RINGLB_A_SERVICE_PAD) ||
		 put_flag_if(skb, RINGLB_A_SERVICE_SHARES_ALL, lineup->service->shares_all) ||
		 nla_put_u8(skb, RINGLB_A_SERVICE_OBSTACLE, ringlb_auto_obstacle(lineup)) ||
		 put_tier(skb, lineup->tier);
	return ringlb_nl_end_nest(skb, nest, failed);
}

static bool put_stats(struct sk_buff *skb, const struct ringlb_backend *backend, const u64 *sums)
{
	static const enum ringlb_backend_attr attr[] = {
		[RINGLB_STAT_PACKETS]		= RINGLB_A_BACKEND_PACKETS,
		[RINGLB_STAT_REPLY_PACKETS]	= RINGLB_A_BACKEND_REPLY_PACKETS,
		[RINGLB_STAT_BYTES]		= RINGLB_A_BACKEND_BYTES,
		[RINGLB_STAT_REPLY_BYTES]	= RINGLB_A_BACKEND_REPLY_BYTES,
		[RINGLB_STAT_PLACED]		= RINGLB_A_BACKEND_PLACED,
		[RINGLB_STAT_RETRIED]		= RINGLB_A_BACKEND_RETRIED,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(attr); i++)
		if (nla_put_u64_64bit(skb, attr[i], sums[i], RINGLB_A_BACKEND_PAD))
			return true;
	if (atomic_read(&backend->ties) &&
	    nla_put_u32(skb, RINGLB_A_BACKEND_TIES, atomic_read(&backend->ties)))
		return true;
	return nla_put_u32(skb, RINGLB_A_BACKEND_FLOWS, atomic_read(&backend->open));
}

static int put_stat_if_any(struct sk_buff *skb, int type, u64 value)
{
	return value ? nla_put_u64_64bit(skb, type, value, RINGLB_A_BACKEND_PAD) : 0;
}

static bool put_handshakes(struct sk_buff *skb, const u64 *sums)
{
	const u64 *buckets = &sums[RINGLB_STAT_HANDSHAKES];
	const int size = RINGLB_HANDSHAKE_BUCKETS * sizeof(*buckets);

	return memchr_inv(buckets, 0, size) &&
	       (nla_put_64bit(skb, RINGLB_A_BACKEND_HANDSHAKES, size, buckets,
			      RINGLB_A_BACKEND_PAD) ||
		put_stat_if_any(skb, RINGLB_A_BACKEND_HANDSHAKE_TIME,
				sums[RINGLB_STAT_HANDSHAKE_TIME]));
}

static bool put_latest_failure(struct sk_buff *skb, const struct ringlb_backend *backend)
{
	u32 age;
	enum ringlb_failure failure = ringlb_evidence_latest(backend, &age);

	return failure &&
	       (nla_put_u8(skb, RINGLB_A_BACKEND_FAILURE, failure) ||
		nla_put_u32(skb, RINGLB_A_BACKEND_FAILURE_AGE, jiffies_to_msecs(age)) ||
		nla_put_u8(skb, RINGLB_A_BACKEND_FAILURE_PROTOCOL,
			   READ_ONCE(backend->setback.protocol)) ||
		nla_put_u32(skb, RINGLB_A_BACKEND_FAILURE_IFINDEX,
			    READ_ONCE(backend->setback.ifindex)));
}

static bool put_counts(struct sk_buff *skb, const struct ringlb_backend *backend)
{
	u64 sums[__RINGLB_STAT_COUNT];

	ringlb_stats_sum(backend->stats, sums, ARRAY_SIZE(sums));
	return put_stats(skb, backend, sums) ||
	       put_stat_if_any(skb, RINGLB_A_BACKEND_REFUSED, sums[RINGLB_STAT_REFUSED]) ||
	       put_stat_if_any(skb, RINGLB_A_BACKEND_UNANSWERED, sums[RINGLB_STAT_UNANSWERED]) ||
	       put_stat_if_any(skb, RINGLB_A_BACKEND_UNSENT, sums[RINGLB_STAT_UNSENT]) ||
	       put_handshakes(skb, sums) || put_latest_failure(skb, backend);
}

static u32 time_left(u64 deadline)
{
	return jiffies64_to_msecs(max_t(s64, deadline - get_jiffies_64(), 0));
}

/* To a client that knows no EPOCH, a backend that is checking is up. */
static bool put_health(struct sk_buff *skb, const struct ringlb_member *member)
{
	const char *reason = member->backend->reason;

	return nla_put_u8(skb, RINGLB_A_BACKEND_HEALTH,
			  member->epoch ? RINGLB_HEALTH_UP : member->health) ||
	       (member->epoch && nla_put_u32(skb, RINGLB_A_BACKEND_EPOCH, member->epoch)) ||
	       (reason && nla_put_string(skb, RINGLB_A_BACKEND_REASON, reason));
}

int ringlb_nl_put_backend(struct sk_buff *skb, const struct ringlb_lineup *lineup,
			  const struct ringlb_member *member)
{
	struct nlattr *nest = nla_nest_start(skb, RINGLB_A_BACKEND);
	bool failed;

	failed = !nest ||
		 ringlb_nl_put_addr(skb, RINGLB_A_BACKEND_ADDR, member->addr.word,
				    member->addr.words) ||
		 nla_put_u16(skb, RINGLB_A_BACKEND_PORT, member->port) ||
		 (member->has_id && nla_put_string(skb, RINGLB_A_BACKEND_ID, member->identity)) ||
		 nla_put_u16(skb, RINGLB_A_BACKEND_WEIGHT, member->weight) ||
		 nla_put_u8(skb, RINGLB_A_BACKEND_STATE,
			    member->draining ? RINGLB_STATE_DRAINING : RINGLB_STATE_ACTIVE) ||
		 (member->deadline &&
		  nla_put_u32(skb, RINGLB_A_BACKEND_DEADLINE, time_left(member->deadline))) ||
		 put_flag_if(skb, RINGLB_A_BACKEND_BACKUP, member->backup) ||
		 put_flag_if(skb, RINGLB_A_BACKEND_LEAVING, member->leaving) ||
		 (member->max_flows &&
		  nla_put_u32(skb, RINGLB_A_BACKEND_MAX_FLOWS, member->max_flows)) ||
		 put_health(skb, member) ||
		 nla_put_u32(skb, RINGLB_A_BACKEND_WARMTH,
			     ringlb_backend_warmth(lineup, member->backend)) ||
		 put_counts(skb, member->backend);
	return ringlb_nl_end_nest(skb, nest, failed);
}
