// SPDX-License-Identifier: GPL-2.0
/*
 * Changes by netlink: for setting a scene without starting a process, and for
 * what ringctl would never send. A refusal is "ERRNO sentence".
 *
 * put NS SERVICE
 *	One whole change, which makes or replaces a service. SERVICE is
 *		NAME tcp|udp ADDR:PORT[-PORT] [OPTION N]... [snat ADDR] [check] [partial]
 *			[backend ADDR[:PORT] [OPTION N]... [id TEXT]]...
 *	with the options of the tables below, as the numbers that the kernel takes.
 *	'check' is 'check tcp'.
 * clear NS
 *	Deletes every service, which empties the flow table, and lifts the limits.
 * mark_down NS NAME ADDR[:PORT]
 *	As ringd does. The service must have a check.
 * heartbeat NS
 *	As a ringd does that knows 'checking'.
 * report NS NAME ADDR[:PORT] [health N] [epoch N] [reason TEXT]
 * pin NS NAME ADDR[:PORT] CLIENT:PORT
 * begin NS, stage SERVICE, stage_delete NAME, hang_up
 * commit [staged N] [generation N] [max-flows N] [max-ring-memory N] [dry-run]
 *	The steps of a change, one by one. hang_up closes the socket, as does any
 *	command that has an NS.
 */
#include <stdio.h>
#include <string.h>

#include "genl.h"

struct option {
	const char *name;
	__u16 type, size;	/* a flag has size 0, and takes no number */
};

static const struct option service_options[] = {
	{ "vnodes",		RINGLB_A_SERVICE_VNODES,	4 },
	{ "seed",		RINGLB_A_SERVICE_SEED,		4 },
	{ "hash",		RINGLB_A_SERVICE_HASH,		1 },
	{ "fastpath",		RINGLB_A_SERVICE_FASTPATH_MODE,	1 },
	{ "idle-timeout",	RINGLB_A_SERVICE_IDLE_TIMEOUT,	4 },
	{ "snat-kind",		RINGLB_A_SERVICE_SNAT,		1 },
	{ "mark",		RINGLB_A_SERVICE_MARK,		4 },
	{ "bound",		RINGLB_A_SERVICE_BOUND,		4 },
	{ "max-flows",		RINGLB_A_SERVICE_MAX_FLOWS,	4 },
	{ "slow-start",		RINGLB_A_SERVICE_SLOW_START,	4 },
	{ "mode",		RINGLB_A_SERVICE_MODE,		1 },
	{ "gue-port",		RINGLB_A_SERVICE_GUE_PORT,	2 },
	{ "adopt",		RINGLB_A_SERVICE_ADOPT,		1 },
	{ "exclusive-backends",	RINGLB_A_SERVICE_EXCLUSIVE,	1 },
	{ "retry",		RINGLB_A_SERVICE_RETRY,		1 },
	{ "persist",		RINGLB_A_SERVICE_PERSIST,	4 },
	{ "host-bits",		RINGLB_A_SERVICE_HOST_BITS,	2 },
	{ "one-packet",		RINGLB_A_SERVICE_ONE_PACKET,	1 },
	{ "on-down",		RINGLB_A_SERVICE_ON_DOWN,	1 },
	{ "all-down",		RINGLB_A_SERVICE_ALL_DOWN,	1 },
	{ "leaving",		RINGLB_A_SERVICE_LEAVING,	0 },
	{}
};

static const struct option backend_options[] = {
	{ "weight",		RINGLB_A_BACKEND_WEIGHT,	2 },
	{ "state",		RINGLB_A_BACKEND_STATE,		1 },
	{ "deadline",		RINGLB_A_BACKEND_DEADLINE,	4 },
	{ "backup",		RINGLB_A_BACKEND_BACKUP,	0 },
	{ "leaving",		RINGLB_A_BACKEND_LEAVING,	0 },
	{ "deleted",		RINGLB_A_BACKEND_DELETED,	0 },
	{ "health",		RINGLB_A_BACKEND_HEALTH,	1 },
	{ "epoch",		RINGLB_A_BACKEND_EPOCH,		4 },
	{ "max-flows",		RINGLB_A_BACKEND_MAX_FLOWS,	4 },
	{}
};

static const struct option limit_options[] = {
	{ "max-flows",		RINGLB_A_LIMITS_FLOWS,		4 },
	{ "max-ring-memory",	RINGLB_A_LIMITS_RING_MEMORY,	8 },
	{}
};

static __thread __u32 staged;

static void option_words(struct nlmsghdr *message, const struct option *options)
{
	const struct option *option = options;

	while (option->name) {
		if (!keyword(option->name)) {
			option++;
			continue;
		}
		if (!option->size)
			mnl_attr_put(message, option->type, 0, "");
		else if (option->size == 1)
			mnl_attr_put_u8(message, option->type, number());
		else if (option->size == 2)
			mnl_attr_put_u16(message, option->type, number());
		else if (option->size == 4)
			mnl_attr_put_u32(message, option->type, number());
		else
			mnl_attr_put_u64(message, option->type, number());
		option = options;
	}
}

static struct nlattr *start_backend(struct nlmsghdr *message)
{
	struct nlattr *nest = mnl_attr_nest_start(message, RINGLB_A_BACKEND);
	struct endpoint backend = endpoint_word();

	genl_put_address(message, RINGLB_A_BACKEND_ADDR, &backend);
	mnl_attr_put_u16(message, RINGLB_A_BACKEND_PORT, backend.port);
	return nest;
}

static void backend_words(struct nlmsghdr *message)
{
	struct nlattr *nest = start_backend(message);

	option_words(message, backend_options);
	if (keyword("id"))
		mnl_attr_put_strz(message, RINGLB_A_BACKEND_ID, word());
	if (keyword("reason"))
		mnl_attr_put_strz(message, RINGLB_A_BACKEND_REASON, word());
	mnl_attr_nest_end(message, nest);
}

struct nlmsghdr *service_words(void)
{
	struct nlmsghdr *message = genl_message(RINGLB_CMD_PUT_SERVICE, 0);
	struct nlattr *nest = mnl_attr_nest_start(message, RINGLB_A_SERVICE);
	struct endpoint address;

	mnl_attr_put_strz(message, RINGLB_A_SERVICE_NAME, word());
	mnl_attr_put_u8(message, RINGLB_A_SERVICE_PROTOCOL, protocol_word());
	address = endpoint_word();
	genl_put_address(message, RINGLB_A_SERVICE_ADDR, &address);
	mnl_attr_put_u16(message, RINGLB_A_SERVICE_PORT, address.port);
	mnl_attr_put_u16(message, RINGLB_A_SERVICE_PORT_END, address.last_port);
	option_words(message, service_options);
	if (keyword("snat")) {
		address = endpoint_word();
		mnl_attr_put_u8(message, RINGLB_A_SERVICE_SNAT, RINGLB_SNAT_RANGE);
		genl_put_address(message, RINGLB_A_SERVICE_SNAT_FIRST, &address);
	}
	if (keyword("check"))
		mnl_attr_put_str(message, RINGLB_A_SERVICE_CHECK, "check tcp");
	mnl_attr_nest_end(message, nest);
	if (keyword("partial"))
		mnl_attr_put(message, RINGLB_A_PARTIAL, 0, "");

	while (keyword("backend"))
		backend_words(message);
	no_more_words();
	return message;
}

static void begin(const char *netns)
{
	genl_open(netns);
	genl_message(RINGLB_CMD_BEGIN, 0);
	genl_call(NULL, NULL);
	staged = 0;
}

static void stage_message(void)
{
	staged++;
	genl_call(NULL, NULL);
}

static void stage_deletion(const char *name)
{
	mnl_attr_put_strz(genl_message(RINGLB_CMD_DEL_SERVICE, 0), RINGLB_A_NAME, name);
	stage_message();
}

static struct nlmsghdr *commit_message(void)
{
	struct nlmsghdr *message = genl_message(RINGLB_CMD_COMMIT, 0);

	mnl_attr_put_u32(message, RINGLB_A_STAGED, staged);
	return message;
}

COMMAND(begin)
{
	begin(word());
}

COMMAND(stage)
{
	service_words();
	stage_message();
}

COMMAND(stage_delete)
{
	stage_deletion(word());
}

COMMAND(commit)
{
	struct nlmsghdr *message;
	struct nlattr *limits;

	if (keyword("staged"))
		staged = number();
	message = commit_message();
	if (keyword("generation"))
		mnl_attr_put_u32(message, RINGLB_A_GENERATION, number());
	limits = mnl_attr_nest_start(message, RINGLB_A_LIMITS);
	option_words(message, limit_options);
	mnl_attr_nest_end(message, limits);
	if (!mnl_attr_get_payload_len(limits))
		mnl_attr_nest_cancel(message, limits);
	if (keyword("dry-run"))
		mnl_attr_put(message, RINGLB_A_DRY_RUN, 0, "");
	genl_call(NULL, NULL);
}

COMMAND(hang_up)
{
	genl_close();
}

COMMAND(put)
{
	begin(word());
	service_words();
	stage_message();
	commit_message();
	genl_call(NULL, NULL);
}

COMMAND(mark_down)
{
	struct nlmsghdr *message;
	struct nlattr *nest;

	genl_open(word());
	message = genl_message(RINGLB_CMD_SET_HEALTH, 0);
	mnl_attr_put_strz(message, RINGLB_A_NAME, word());
	nest = start_backend(message);
	mnl_attr_put_u8(message, RINGLB_A_BACKEND_HEALTH, RINGLB_HEALTH_DOWN);
	mnl_attr_nest_end(message, nest);
	genl_call(NULL, NULL);
}

COMMAND(heartbeat)
{
	genl_open(word());
	mnl_attr_put(genl_message(RINGLB_CMD_SET_HEALTH, 0), RINGLB_A_CHECKS_AT_ONCE, 0, "");
	genl_call(NULL, NULL);
}

static struct nlmsghdr *about_backend(enum ringlb_cmd command)
{
	struct nlmsghdr *message;

	genl_open(word());
	message = genl_message(command, 0);
	mnl_attr_put_strz(message, RINGLB_A_NAME, word());
	backend_words(message);
	return message;
}

COMMAND(report)
{
	about_backend(RINGLB_CMD_SET_HEALTH);
	genl_call(NULL, NULL);
}

COMMAND(pin)
{
	struct nlmsghdr *message = about_backend(RINGLB_CMD_PIN);
	struct endpoint client = endpoint_word();

	genl_put_address(message, RINGLB_A_CLIENT_ADDR, &client);
	mnl_attr_put_u16(message, RINGLB_A_CLIENT_PORT, client.port);
	genl_call(NULL, NULL);
}

struct names {
	size_t count;
	char name[RINGLB_MAX_SERVICES][RINGLB_NAME_SIZE];
};

static void read_name(const struct nlattr *attr, void *context)
{
	struct names *names = context;
	const char *name;

	if (mnl_attr_get_type(attr) != RINGLB_A_SERVICE)
		return;
	name = mnl_attr_get_str(genl_nested(attr).of[RINGLB_A_SERVICE_NAME]);
	if (!names->count || strcmp(names->name[names->count - 1], name) != 0)
		snprintf(names->name[names->count++], RINGLB_NAME_SIZE, "%s", name);
}

COMMAND(clear)
{
	static struct names names;
	struct nlmsghdr *message;
	struct nlattr *limits;

	begin(word());
	names.count = 0;
	genl_message(RINGLB_CMD_GET_SERVICES, NLM_F_DUMP);
	genl_call(read_name, &names);
	for (size_t i = 0; i < names.count; i++)
		stage_deletion(names.name[i]);

	message = commit_message();
	limits = mnl_attr_nest_start(message, RINGLB_A_LIMITS);
	mnl_attr_put_u32(message, RINGLB_A_LIMITS_FLOWS, 0);
	mnl_attr_put_u64(message, RINGLB_A_LIMITS_RING_MEMORY, 0);
	mnl_attr_nest_end(message, limits);
	genl_call(NULL, NULL);
}
