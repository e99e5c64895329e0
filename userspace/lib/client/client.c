// SPDX-License-Identifier: GPL-2.0
#include "client/client.h"

#include <errno.h>
#include <linux/genetlink.h>

#include "client/attr.h"
#include "model/plan.h"
#include "ring/movement.h"

#define READ_ATTEMPTS	100
#define LARGE_RING	16384	/* vnodes */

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

/* For a request that any user may normally make. */
static int ask(struct client *client, reply_fn *handle, void *context, struct error *err)
{
	if (!netlink_talk(client, handle, context, err))
		return 0;
	return err->number == EPERM ? netlink_reads_restricted(err) : -1;
}

int client_read_info(struct client *client, struct snapshot *snapshot, struct error *err)
{
	*snapshot = (struct snapshot){};
	netlink_start(client, RINGLB_CMD_GET_INFO, NLM_F_ACK);
	return ask(client, read_info, snapshot, err);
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

/* Collects services as they come, numbered by their line. A deletion has no protocol. */
static void read_service(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *table[__RINGLB_A_COUNT] = {};
	struct snapshot *snapshot = context;
	struct config *config = &snapshot->config;
	struct service service, *last = config->count ? &config->services[config->count - 1] : NULL;

	netlink_parse(reply, table, ARRAY_SIZE(table));
	if (table[RINGLB_A_INFO]) {
		read_info(reply, snapshot);
		return;
	}
	attr_get_service(table[RINGLB_A_SERVICE], &service);
	if (table[RINGLB_A_NAME])
		snprintf(service.name, sizeof(service.name), "%s",
			 mnl_attr_get_str(table[RINGLB_A_NAME]));
	service.line = config->count;
	if (!last || strcmp(last->name, service.name) != 0 ||
	    last->status.generation != service.status.generation)
		last = config_add(config, &service);
	mnl_attr_parse(reply, GENL_HDRLEN, read_backend, last);
}

/* Of the readings of each name, the last one holds. */
static void keep_latest(struct changes *changes)
{
	struct config *config = &changes->snapshot.config;
	size_t kept = 0;

	config_sort(config);
	for (size_t i = 0; i < config->count; i++) {
		struct service *service = &config->services[i];

		service->line = 0;
		if (i + 1 < config->count && !strcmp(service->name, service[1].name))
			free(service->backends);
		else if (!service->match.protocols)
			config_add(&changes->deleted, service);
		else
			config->services[kept++] = *service;
	}
	config->count = kept;
}

static struct nlmsghdr *start_dump(struct client *client, enum ringlb_cmd command, const char *name)
{
	struct nlmsghdr *message = netlink_start(client, command, NLM_F_DUMP);

	if (name)
		mnl_attr_put_strz(message, RINGLB_A_NAME, name);
	return message;
}

static int read_once(struct client *client, const char *name, u32 since, struct changes *changes,
		     struct error *err)
{
	struct nlmsghdr *message;

	*changes = (struct changes){ .whole = !since || client->version < VERSION_CHANGES };
	if (client->version < VERSION_CHANGES) {
		/* The generation is read first, so a commit against it vouches for the rest. */
		if (client_read_info(client, &changes->snapshot, err))
			return -1;
		start_dump(client, RINGLB_CMD_GET_SERVICES, name);
	} else {
		message = start_dump(client, RINGLB_CMD_GET_CHANGES, name);
		if (since)
			mnl_attr_put_u32(message, RINGLB_A_SINCE, since);
	}
	return ask(client, read_service, &changes->snapshot, err);
}

/* A reader that has lost track of the changes starts again from nothing. */
static int read_changes(struct client *client, const char *name, u32 since,
			struct changes *changes, struct error *err)
{
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		if (!read_once(client, name, attempt ? 0 : since, changes, err)) {
			keep_latest(changes);
			return 0;
		}
		config_free(&changes->snapshot.config);
		if (err->number != EINTR && err->number != ESTALE)
			break;
	}
	return -1;
}

int client_read_changes(struct client *client, u32 since, struct changes *changes,
			struct error *err)
{
	return read_changes(client, NULL, since, changes, err);
}

int client_read(struct client *client, const char *name, struct snapshot *snapshot,
		struct error *err)
{
	struct changes changes;
	int result = read_changes(client, name, 0, &changes, err);

	config_free(&changes.deleted);
	*snapshot = changes.snapshot;
	return result;
}

static void read_lookup(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *table[__RINGLB_A_COUNT] = {};
	struct lookup *lookup = context;

	netlink_parse(reply, table, ARRAY_SIZE(table));
	attr_get_lookup(table[RINGLB_A_LOOKUP], lookup);
	attr_get_flow(table[RINGLB_A_FLOW], &lookup->flow);
	lookup->has_flow = table[RINGLB_A_FLOW];
	attr_get_flow(table[RINGLB_A_TIE], &lookup->tie);
	lookup->has_tie = table[RINGLB_A_TIE];
}

int client_lookup(struct client *client, const struct query *query, struct lookup *lookup,
		  struct error *err)
{
	attr_put_query(netlink_start(client, RINGLB_CMD_LOOKUP, NLM_F_ACK), query);
	return ask(client, read_lookup, lookup, err);
}

static void read_share(const struct nlmsghdr *reply, void *points)
{
	const struct nlattr *table[__RINGLB_A_COUNT] = {};

	netlink_parse(reply, table, ARRAY_SIZE(table));
	*(u64 *)points = netlink_number(table[RINGLB_A_SHARE]);
}

static bool ask_share(struct client *client, const char *name, const struct backend *backend,
		      u64 *points)
{
	struct nlmsghdr *message = netlink_start(client, RINGLB_CMD_GET_SHARE, NLM_F_ACK);
	struct error ignored;

	mnl_attr_put_strz(message, RINGLB_A_NAME, name);
	attr_put_backend(message, backend);
	return !netlink_talk(client, read_share, points, &ignored);
}

void client_measure(struct client *client, struct plan *plan)
{
	for_each_of(struct change, change, plan->changes, plan->count) {
		struct backend before, after;
		u64 had = 0, has = 0;

		change->measured = change->kind == CHANGE_CHANGED && client->version >= VERSION_TIERS &&
				   service_vnodes(change->before) >= LARGE_RING &&
				   movement_is_of_one(change, &before, &after) &&
				   ask_share(client, change->before->name, &before, &had) &&
				   ask_share(client, change->before->name, &after, &has);
		change->moved_points = has > had ? has - had : had - has;
	}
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
	if (attr_check_revision(service, client->version, err) ||
	    stage(client, RINGLB_CMD_PUT_SERVICE, staged, err))
		return -1;
	attr_put_service(client->message, service, client->version);
	for_each_backend(backend, service) {
		if (!netlink_has_room(client) && stage(client, RINGLB_CMD_PUT_BACKENDS, staged, err))
			return -1;
		/* Only for such a module: the state that was read may have changed since. */
		backend->sets_state |= backend->restates && client->version < VERSION_CHANGES;
		attr_put_backend(client->message, backend);
	}
	return 0;
}

/* Whether it is enough to send the backends that differ, and that is less. */
static bool suits_partial_put(const struct client *client, const struct change *change)
{
	size_t differing = 0;

	if (client->version < VERSION_TIERS || change_alters_service(change))
		return false;
	for_each_pair(pair, change) {
		if (pair.after && pair.after->respelled)
			return false;
		differing += pairing_differs(&pair);
	}
	return differing < change->after->count;
}

static int stage_differences(struct client *client, const struct change *change, u32 *staged,
			     struct error *err)
{
	if (stage(client, RINGLB_CMD_PUT_SERVICE, staged, err))
		return -1;
	attr_put_service(client->message, change->after, client->version);
	mnl_attr_put(client->message, RINGLB_A_PARTIAL, 0, "");
	for_each_pair(pair, change) {
		/* Health changes with no new generation, so it may no longer be as it was read. */
		if (!pairing_differs(&pair) && !pair.after->sets_health)
			continue;
		if (!netlink_has_room(client) && stage(client, RINGLB_CMD_PUT_BACKENDS, staged, err))
			return -1;
		if (pair.after)
			attr_put_backend(client->message, pair.after);
		else
			attr_put_deletion(client->message, &pair.before->at);
	}
	return 0;
}

static int stage_change(struct client *client, const struct change *change, bool replace,
			u32 *staged, struct error *err)
{
	if (change->frees_name && !replace) {
		if (stage(client, RINGLB_CMD_DEL_SERVICE, staged, err))
			return -1;
		mnl_attr_put_strz(client->message, RINGLB_A_NAME, change->before->name);
	}
	if (change->kind == CHANGE_DELETED || (change->kind == CHANGE_NONE && !replace))
		return 0;
	if (!replace && suits_partial_put(client, change))
		return stage_differences(client, change, staged, err);
	return stage_service(client, change->after, staged, err);
}

int client_commit(struct client *client, const struct plan *plan, struct commit commit,
		  struct error *err)
{
	enum guard guard = client->version < VERSION_CHANGES ? GUARD_ALL : commit.guard;
	bool replace = guard == GUARD_NONE && plan->differs;
	struct nlmsghdr *message;
	u32 staged = 0;

	netlink_start(client, RINGLB_CMD_BEGIN, 0);
	for (size_t i = 0; i < plan->count; i++)
		if (stage_change(client, &plan->changes[i], replace, &staged, err))
			return -1;
	if (netlink_flush(client, err))
		return -1;

	message = netlink_start(client, RINGLB_CMD_COMMIT, NLM_F_ACK);
	mnl_attr_put_u32(message, RINGLB_A_STAGED, staged);
	if (replace)
		mnl_attr_put(message, RINGLB_A_REPLACE, 0, "");
	else if (plan->differs)
		mnl_attr_put_u32(message, guard == GUARD_ALL ? RINGLB_A_GENERATION : RINGLB_A_SINCE,
				 commit.generation);
	if (replace || !limits_equal(&plan->before->limits, &plan->after->limits))
		attr_put_limits(message, &plan->after->limits);
	/* With nothing to change, it only proves the privilege, and starts no new generation. */
	if (commit.dry_run || !plan->differs)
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
			attr_put_health(message, &backends[sent], client->version);
		if (netlink_talk(client, NULL, NULL, err))
			return -1;
	} while (sent < count);
	return 0;
}

int client_heartbeat(struct client *client, struct error *err)
{
	struct nlmsghdr *message = netlink_start(client, RINGLB_CMD_SET_HEALTH, NLM_F_ACK);

	if (client->version >= VERSION_TIERS)
		mnl_attr_put(message, RINGLB_A_CHECKS_AT_ONCE, 0, "");
	return netlink_talk(client, NULL, NULL, err);
}

int client_pin(struct client *client, const struct query *query, const struct endpoint *backend,
	       struct error *err)
{
	struct nlmsghdr *message = netlink_start(client, RINGLB_CMD_PIN, NLM_F_ACK);

	attr_put_query(message, query);
	attr_put_endpoint(message, backend);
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
	return netlink_listen(client, read_event, &(struct event_reader){ handle, context }, err);
}

bool health_is_unreported(const struct info *info, const struct service *service)
{
	return check_is(&service->options.check, KINDS_RUN) && info->health_age > HEALTH_STALE_MS;
}

bool health_is_stale(const struct info *info, const struct service *service)
{
	for_each_backend(backend, service)
		if (check_cannot_run(backend->status.reason))
			return true;
	return health_is_unreported(info, service);
}

bool peer_disagrees(const struct info *info, const struct service *service)
{
	return service->status.shares_all && info->health_age <= RINGLB_HEALTH_STALE;
}
