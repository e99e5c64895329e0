// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the module's state by netlink, cheaply enough to poll.
 *
 * counters NS [all]
 *	"NAME=N" for each counter that is not zero, or for all, in the UAPI's order.
 *	They count from the last "baseline NS".
 * info NS generation|entries|ring-memory
 * config NS
 *	Each service as "NAME", then its backends as "ADDR:PORT*WEIGHT[,draining]".
 * stats NS SERVICE health|epoch|warmth|flows|ties|placed|retried|packets|bytes|reply-packets|reply-bytes
 *	That figure for each backend.
 * states NS
 *	"STATE=N" for the entries of the flow table, and "fast=N".
 */
#include <string.h>

#include "genl.h"

#define COUNTER_NAME(id, name, meaning) #name,

static const char *const counter_names[] = { RINGLB_COUNTERS(COUNTER_NAME) };

struct info {
	unsigned long generation, entries, ring_memory;
	__u64 counters[__RINGLB_COUNT_MAX];
};

static struct info baseline;

static void read_info(const struct nlattr *attr, void *context)
{
	struct info *info = context;
	struct attrs attrs;

	if (mnl_attr_get_type(attr) == RINGLB_A_GENERATION)
		info->generation = genl_number(attr);
	if (mnl_attr_get_type(attr) != RINGLB_A_INFO)
		return;
	attrs = genl_nested(attr);
	info->entries = genl_number(attrs.of[RINGLB_A_INFO_ENTRIES]);
	info->ring_memory = genl_number(attrs.of[RINGLB_A_INFO_RING_MEMORY]);
	memcpy(info->counters, mnl_attr_get_payload(attrs.of[RINGLB_A_INFO_COUNTERS]),
	       sizeof(info->counters));
}

static struct info get_info(const char *netns)
{
	struct info info = {};

	genl_open(netns);
	genl_message(RINGLB_CMD_GET_INFO, 0);
	genl_call(read_info, &info);
	return info;
}

COMMAND(baseline)
{
	baseline = get_info(word());
}

COMMAND(counters)
{
	struct info info = get_info(word());
	bool all = keyword("all");

	for (size_t i = 0; i < __RINGLB_COUNT_MAX; i++) {
		__u64 count = info.counters[i] - baseline.counters[i];

		if (count || all)
			say("%s=%llu", counter_names[i], count);
	}
}

COMMAND(info)
{
	struct info info = get_info(word());

	if (keyword("generation"))
		say("%lu", info.generation);
	else if (keyword("entries"))
		say("%lu", info.entries);
	else if (keyword("ring-memory"))
		say("%lu", info.ring_memory);
}

static void read_config(const struct nlattr *attr, void *unused __attribute__((unused)))
{
	struct endpoint backend;
	struct attrs attrs;

	if (mnl_attr_get_type(attr) == RINGLB_A_SERVICE)
		say("%s", mnl_attr_get_str(genl_nested(attr).of[RINGLB_A_SERVICE_NAME]));
	if (mnl_attr_get_type(attr) != RINGLB_A_BACKEND)
		return;
	attrs = genl_nested(attr);
	attr = attrs.of[RINGLB_A_BACKEND_ADDR];
	backend = endpoint_from_bytes(mnl_attr_get_payload(attr), mnl_attr_get_payload_len(attr));
	backend.port = genl_number(attrs.of[RINGLB_A_BACKEND_PORT]);
	say("%s*%lu%s", TEXT(&backend), genl_number(attrs.of[RINGLB_A_BACKEND_WEIGHT]),
	    genl_number(attrs.of[RINGLB_A_BACKEND_STATE]) ? ",draining" : "");
}

COMMAND(config)
{
	genl_open(word());
	genl_message(RINGLB_CMD_GET_SERVICES, NLM_F_DUMP);
	genl_call(read_config, NULL);
}

static void read_stat(const struct nlattr *attr, void *type)
{
	if (mnl_attr_get_type(attr) == RINGLB_A_BACKEND)
		say("%lu", genl_number(genl_nested(attr).of[*(size_t *)type]));
}

COMMAND(stats)
{
	static const char *const names[] = {
		[RINGLB_A_BACKEND_HEALTH] = "health",
		[RINGLB_A_BACKEND_WARMTH] = "warmth",
		[RINGLB_A_BACKEND_FLOWS] = "flows",
		[RINGLB_A_BACKEND_TIES] = "ties",
		[RINGLB_A_BACKEND_PLACED] = "placed",
		[RINGLB_A_BACKEND_RETRIED] = "retried",
		[RINGLB_A_BACKEND_PACKETS] = "packets",
		[RINGLB_A_BACKEND_BYTES] = "bytes",
		[RINGLB_A_BACKEND_REPLY_PACKETS] = "reply-packets",
		[RINGLB_A_BACKEND_REPLY_BYTES] = "reply-bytes",
		[RINGLB_A_BACKEND_EPOCH] = "epoch",
	};

	genl_open(word());
	mnl_attr_put_strz(genl_message(RINGLB_CMD_GET_SERVICES, NLM_F_DUMP), RINGLB_A_NAME, word());
	for (size_t type = 0; type < ARRAY_SIZE(names); type++)
		if (names[type] && keyword(names[type]))
			genl_call(read_stat, &type);
}

static const char *const state_names[] = {
	[RINGLB_FLOW_UNANSWERED] = "unanswered",
	[RINGLB_FLOW_ANSWERED] = "answered",
	[RINGLB_FLOW_ESTABLISHED] = "established",
	[RINGLB_FLOW_CLOSING] = "closing",
	[RINGLB_FLOW_CLOSED] = "closed",
};

struct census {
	unsigned long in_state[ARRAY_SIZE(state_names)], fast;
};

static void read_state(const struct nlattr *attr, void *context)
{
	struct census *census = context;
	struct attrs attrs;
	size_t state;

	if (mnl_attr_get_type(attr) != RINGLB_A_FLOW)
		return;
	attrs = genl_nested(attr);
	state = genl_number(attrs.of[RINGLB_A_FLOW_STATE]);
	if (state >= ARRAY_SIZE(state_names))
		fail("a flow is in state %zu", state);
	census->in_state[state]++;
	census->fast += !!attrs.of[RINGLB_A_FLOW_FAST];
}

COMMAND(states)
{
	struct census census = {};

	genl_open(word());
	genl_message(RINGLB_CMD_GET_FLOWS, NLM_F_DUMP);
	genl_call(read_state, &census);
	for (size_t i = 0; i < ARRAY_SIZE(state_names); i++)
		if (census.in_state[i])
			say("%s=%lu", state_names[i], census.in_state[i]);
	say("fast=%lu", census.fast);
}
