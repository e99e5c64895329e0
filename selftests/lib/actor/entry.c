// SPDX-License-Identifier: GPL-2.0
/*
 * entry NS CLIENT:PORT state|idle|lifetime
 *	That figure for each of the client's entries in the flow table, or "none".
 *	"idle" is the milliseconds since the flow was last used. "lifetime" is the
 *	seconds for which it may be idle, so a test need not wait for it to expire.
 */
#include <string.h>

#include "genl.h"

enum figure { STATE, IDLE, LIFETIME };

struct question {
	struct endpoint client;
	enum figure figure;
	bool answered;
};

static bool has_client(const struct attrs *flow, const struct endpoint *client)
{
	const struct nlattr *addr = flow->of[RINGLB_A_FLOW_CLIENT_ADDR];

	return genl_number(flow->of[RINGLB_A_FLOW_CLIENT_PORT]) == client->port &&
	       mnl_attr_get_payload_len(addr) == address_size(client) &&
	       !memcmp(mnl_attr_get_payload(addr), address_bytes(client), address_size(client));
}

static const char *state_name(unsigned long state)
{
	static const char *const names[] = {
		[RINGLB_FLOW_UNANSWERED] = "unanswered",
		[RINGLB_FLOW_ANSWERED] = "answered",
		[RINGLB_FLOW_ESTABLISHED] = "established",
		[RINGLB_FLOW_CLOSING] = "closing",
		[RINGLB_FLOW_CLOSED] = "closed",
	};

	if (state >= ARRAY_SIZE(names))
		fail("a flow is in state %lu", state);
	return names[state];
}

static void read_entry(const struct nlattr *attr, void *context)
{
	struct question *question = context;
	unsigned long idle;
	struct attrs flow;

	if (mnl_attr_get_type(attr) != RINGLB_A_FLOW)
		return;
	flow = genl_nested(attr);
	if (!has_client(&flow, &question->client))
		return;

	idle = genl_number(flow.of[RINGLB_A_FLOW_IDLE]);
	if (question->figure == STATE)
		say("%s", state_name(genl_number(flow.of[RINGLB_A_FLOW_STATE])));
	else if (question->figure == IDLE)
		say("%lu", idle);
	else
		say("%lu", (idle + genl_number(flow.of[RINGLB_A_FLOW_EXPIRES]) + 500) / 1000);
	question->answered = true;
}

COMMAND(entry)
{
	struct question question = {};

	genl_open(word());
	question.client = endpoint_word();
	if (keyword("idle"))
		question.figure = IDLE;
	else if (keyword("lifetime"))
		question.figure = LIFETIME;
	else if (!keyword("state"))
		fail("'%s' is not a figure of a flow", word());

	genl_message(RINGLB_CMD_GET_FLOWS, NLM_F_DUMP);
	genl_call(read_entry, &question);
	if (!question.answered)
		say("none");
}
