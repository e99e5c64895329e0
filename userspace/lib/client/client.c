// SPDX-License-Identifier: GPL-2.0
#include "client/client.h"

#include <errno.h>
#include <linux/genetlink.h>

#include "client/attr.h"
#include "model/plan.h"

#define READ_ATTEMPTS	100

struct flow_reader {
	flow_fn *handle;
	void *context;
};

struct event_reader {
	event_fn *handle;
	void *context;
};

static void read_info(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *table[__RINGLB_A_COUNT] = {};
	struct snapshot *snapshot = context;

	netlink_parse(reply, table, ARRAY_SIZE(table));
	attr_get_limits(table[RINGLB_A_LIMITS], &snapshot->config.limits);
	attr_get_info(table[RINGLB_A_INFO], &snapshot->info);
	snapshot->info.generation = netlink_number(table[RINGLB_A_GENERATION]);
}

int client_read_info(struct client *client, struct snapshot *snapshot, struct error *err)
{
	*snapshot = (struct snapshot){};
	netlink_start(client, RINGLB_CMD_GET_INFO, NLM_F_ACK);
	return netlink_talk(client, read_info, snapshot, err);
}

static int read_backend(const struct nlattr *attribute, void *service)
{
	struct backend backend;

	if (mnl_attr_get_type(attribute) == RINGLB_A_BACKEND) {
		attr_get_backend(attribute, &backend);
		service_add(service, &backend);
	}
	return MNL_CB_OK;
}

static void read_service(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *table[__RINGLB_A_COUNT] = {};
	struct config *config = context;
	struct service service;

	netlink_parse(reply, table, ARRAY_SIZE(table));
	attr_get_service(table[RINGLB_A_SERVICE], &service);
	if (!config->count || strcmp(config->services[config->count - 1].name, service.name) != 0)
		config_add(config, &service);
	mnl_attr_parse(reply, GENL_HDRLEN, read_backend, &config->services[config->count - 1]);
}

static int dump(struct client *client, enum ringlb_cmd command, const char *name,
		reply_fn *handle, void *context, struct error *err)
{
	struct nlmsghdr *message = netlink_start(client, command, NLM_F_DUMP);

	if (name)
		mnl_attr_put_strz(message, RINGLB_A_NAME, name);
	return netlink_talk(client, handle, context, err);
}

/* The generation is read first, so a commit against it vouches for the rest. */
int client_read(struct client *client, const char *name, struct snapshot *snapshot,
		struct error *err)
{
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		if (client_read_info(client, snapshot, err))
			return -1;
		if (!dump(client, RINGLB_CMD_GET_SERVICES, name, read_service, &snapshot->config,
			  err)) {
			config_sort(&snapshot->config);
			return 0;
		}
		config_free(&snapshot->config);
		if (err->number != EINTR)
			break;
	}
	return -1;
}

static int read_flow(const struct nlattr *attribute, void *context)
{
	const struct flow_reader *reader = context;
	struct flow flow;

	if (mnl_attr_get_type(attribute) == RINGLB_A_FLOW) {
		attr_get_flow(attribute, &flow);
		reader->handle(&flow, reader->context);
	}
	return MNL_CB_OK;
}

static void read_flows(const struct nlmsghdr *reply, void *reader)
{
	mnl_attr_parse(reply, GENL_HDRLEN, read_flow, reader);
}

int client_flows(struct client *client, const char *name, flow_fn *handle, void *context,
		 struct error *err)
{
	return dump(client, RINGLB_CMD_GET_FLOWS, name, read_flows,
		    &(struct flow_reader){ handle, context }, err);
}

static void read_lookup(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *table[__RINGLB_A_COUNT] = {};
	struct lookup *lookup = context;

	netlink_parse(reply, table, ARRAY_SIZE(table));
	attr_get_lookup(table[RINGLB_A_LOOKUP], lookup);
	attr_get_flow(table[RINGLB_A_FLOW], &lookup->flow);
	lookup->has_flow = table[RINGLB_A_FLOW];
}

int client_lookup(struct client *client, const struct query *query, struct lookup *lookup,
		  struct error *err)
{
	attr_put_query(netlink_start(client, RINGLB_CMD_LOOKUP, NLM_F_ACK), query);
	return netlink_talk(client, read_lookup, lookup, err);
}

/* Starts a message that COMMIT must count. */
static int stage(struct client *client, enum ringlb_cmd command, u32 *staged, struct error *err)
{
	if (!netlink_has_room(client) && netlink_flush(client, err))
		return -1;
	netlink_start(client, command, 0);
	++*staged;
	return 0;
}

static int stage_service(struct client *client, const struct service *service, u32 *staged,
			 struct error *err)
{
	if (stage(client, RINGLB_CMD_PUT_SERVICE, staged, err))
		return -1;
	attr_put_service(client->message, service);
	for_each_backend(backend, service) {
		if (!netlink_has_room(client) && stage(client, RINGLB_CMD_PUT_BACKENDS, staged, err))
			return -1;
		attr_put_backend(client->message, backend);
	}
	return 0;
}

static int stage_change(struct client *client, const struct change *change, u32 *staged,
			struct error *err)
{
	if (change->kind == CHANGE_DELETED || change->kind == CHANGE_RENAMED) {
		if (stage(client, RINGLB_CMD_DEL_SERVICE, staged, err))
			return -1;
		mnl_attr_put_strz(client->message, RINGLB_A_NAME, change->before->name);
	}
	if (change->kind == CHANGE_DELETED || change->kind == CHANGE_NONE)
		return 0;
	return stage_service(client, change->after, staged, err);
}

int client_commit(struct client *client, const struct plan *plan, u32 generation, bool dry_run,
		  struct error *err)
{
	struct nlmsghdr *message;
	u32 staged = 0;

	netlink_start(client, RINGLB_CMD_BEGIN, 0);
	for (size_t i = 0; i < plan->count; i++)
		if (stage_change(client, &plan->changes[i], &staged, err))
			return -1;
	if (netlink_flush(client, err))
		return -1;

	message = netlink_start(client, RINGLB_CMD_COMMIT, NLM_F_ACK);
	mnl_attr_put_u32(message, RINGLB_A_STAGED, staged);
	mnl_attr_put_u32(message, RINGLB_A_GENERATION, generation);
	if (!limits_equal(&plan->before->limits, &plan->after->limits))
		attr_put_limits(message, &plan->after->limits);
	/* Nothing to change must not start a new generation. */
	if (dry_run || !plan->differs)
		mnl_attr_put(message, RINGLB_A_DRY_RUN, 0, "");
	return netlink_talk(client, NULL, NULL, err);
}

int client_set_health(struct client *client, const char *name, const struct backend *backends,
		      size_t count, struct error *err)
{
	size_t sent = 0;

	do {
		struct nlmsghdr *message = netlink_start(client, RINGLB_CMD_SET_HEALTH, NLM_F_ACK);

		if (name)
			mnl_attr_put_strz(message, RINGLB_A_NAME, name);
		for (; sent < count && netlink_has_room(client); sent++)
			attr_put_health(message, &backends[sent].at, &backends[sent].status.health);
		if (netlink_talk(client, NULL, NULL, err))
			return -1;
	} while (sent < count);
	return 0;
}

int client_pin(struct client *client, const struct query *query, const struct endpoint *backend,
	       struct error *err)
{
	struct nlmsghdr *message = netlink_start(client, RINGLB_CMD_PIN, NLM_F_ACK);

	attr_put_query(message, query);
	attr_put_health(message, backend, NULL);
	return netlink_talk(client, NULL, NULL, err);
}

static void read_event(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *table[__RINGLB_A_COUNT] = {};
	const struct event_reader *reader = context;
	struct service service;
	struct backend backend;

	netlink_parse(reply, table, ARRAY_SIZE(table));
	attr_get_service(table[RINGLB_A_SERVICE], &service);
	attr_get_backend(table[RINGLB_A_BACKEND], &backend);
	reader->handle(&(struct notice){
		.kind = netlink_number(table[RINGLB_A_EVENT]),
		.generation = netlink_number(table[RINGLB_A_GENERATION]),
		.service = table[RINGLB_A_SERVICE] ? &service : NULL,
		.backend = table[RINGLB_A_BACKEND] ? &backend : NULL,
	}, reader->context);
}

int client_events(struct client *client, event_fn *handle, void *context, struct error *err)
{
	struct event_reader reader = { handle, context };
	int result = 0;

	/* The kernel tells of a loss ahead of the older events that it did queue. */
	while (netlink_drain(client, read_event, &reader, err)) {
		result = -1;
		if (err->number != ENOBUFS)
			break;
	}
	return result;
}

bool health_is_stale(const struct info *info, const struct service *service)
{
	return service->options.check.method.kind != CHECK_NONE &&
	       info->health_age > HEALTH_STALE_MS;
}
