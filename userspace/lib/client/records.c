// SPDX-License-Identifier: GPL-2.0
#include "client/records.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <sys/param.h>

#include "client/attr.h"

#define VERSION_RECORDS	3

struct reader {
	record_fn *handle;
	void *context;
	const struct config *config;	/* only for an old module */
};

struct batch {
	const struct record *records;
	size_t count;
	struct outcomes *outcomes;
};

int client_knows_records(const struct client *client, struct error *err)
{
	if (client->version >= VERSION_RECORDS)
		return 0;
	return failure(err, EOPNOTSUPP, "the loaded module is too old to take or share records of flows; load the new one with 'ringlb-reload'");
}

static int read_record(const struct nlattr *attribute, void *context)
{
	const struct reader *reader = context;
	struct record record;

	if (mnl_attr_get_type(attribute) != RINGLB_A_FLOW)
		return MNL_CB_OK;
	attr_get_record(attribute, &record);
	/* Nothing can be sent to port 0, so such a flow is not worth keeping. */
	if (record.client.port || record.state == RINGLB_FLOW_TIE)
		reader->handle(&record, reader->context);
	return MNL_CB_OK;
}

static void read_records(const struct nlmsghdr *reply, void *reader)
{
	mnl_attr_parse(reply, GENL_HDRLEN, read_record, reader);
}

/* In a direct mode, what it calls closed may be a download to a client that has sent its FIN. */
static void read_old_flow(const struct flow *flow, void *context)
{
	const struct reader *reader = context;
	const struct service *service = config_find(reader->config, flow->service);
	struct record record = flow->record;

	if (!service || !record.client.port)
		return;
	if (record.state == RINGLB_FLOW_CLOSED &&
	    !(ringlb_mode_is_direct(service->options.mode) &&
	      service_find_target(service, &record.backend)))
		return;
	record.state = MIN(record.state, RINGLB_FLOW_CLOSING);
	reader->handle(&record, reader->context);
}

/* A module that knows no records still lists its flows with all that a record needs. */
static int read_old_flows(struct client *client, const char *name, struct reader reader,
			  struct error *err)
{
	struct filter filter = {};
	struct snapshot snapshot;
	int result;

	if (client_read(client, name, &snapshot, err))
		return -1;
	reader.config = &snapshot.config;
	snprintf(filter.service, sizeof(filter.service), "%s", name ?: "");
	result = client_flows(client, &filter, read_old_flow, &reader, err);
	config_free(&snapshot.config);
	return result;
}

int client_records(struct client *client, const char *name, record_fn *handle, void *context,
		   struct error *err)
{
	struct nlmsghdr *message;

	if (client->version < VERSION_RECORDS)
		return read_old_flows(client, name, (struct reader){ handle, context }, err);
	message = netlink_start(client, RINGLB_CMD_GET_FLOWS, NLM_F_DUMP);
	if (name)
		mnl_attr_put_strz(message, RINGLB_A_NAME, name);
	mnl_attr_put_u8(message, RINGLB_A_SELECT, RINGLB_SELECT_RECORDS);
	return netlink_talk(client, read_records, &(struct reader){ handle, context }, err);
}

static void read_outcomes(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *table[__RINGLB_A_COUNT] = {}, *list;
	const struct batch *batch = context;

	netlink_parse(reply, table, ARRAY_SIZE(table));
	list = table[RINGLB_A_OUTCOMES];
	for (size_t i = 0; list && i < MIN(batch->count, mnl_attr_get_payload_len(list)); i++) {
		u8 outcome = MIN(((const u8 *)mnl_attr_get_payload(list))[i], OUTCOME_COUNT - 1);

		if (!batch->outcomes->count[outcome]++)
			batch->outcomes->first[outcome] = &batch->records[i];
	}
}

int client_put_records(struct client *client, const struct records *records,
		       struct outcomes *outcomes, struct error *err)
{
	if (client_knows_records(client, err))
		return -1;
	for (size_t sent = 0; sent < records->count;) {
		struct nlmsghdr *message = netlink_start(client, RINGLB_CMD_PUT_FLOWS, NLM_F_ACK);
		struct batch batch = { .records = &records->list[sent], .outcomes = outcomes };

		for (; sent < records->count && netlink_has_room(client); batch.count++)
			attr_put_record(message, &records->list[sent++]);
		if (netlink_talk(client, read_outcomes, &batch, err))
			return -1;
	}
	return 0;
}

int client_set_sharing(struct client *client, const char *name, enum ringlb_sharing sharing,
		       struct error *err)
{
	struct nlmsghdr *message;

	if (client_knows_records(client, err))
		return -1;
	message = netlink_start(client, RINGLB_CMD_SET_SHARING, NLM_F_ACK);
	if (name)
		mnl_attr_put_strz(message, RINGLB_A_NAME, name);
	mnl_attr_put_u8(message, RINGLB_A_SHARING, sharing);
	return netlink_talk(client, NULL, NULL, err);
}

int client_news(struct client *client, record_fn *handle, void *context, struct error *err)
{
	netlink_start(client, RINGLB_CMD_GET_NEWS, NLM_F_DUMP);
	return netlink_talk(client, read_records, &(struct reader){ handle, context }, err);
}

int client_copy_start(struct client *client, struct error *err)
{
	mnl_attr_put_u8(netlink_start(client, RINGLB_CMD_GET_FLOWS, NLM_F_DUMP), RINGLB_A_SELECT,
			RINGLB_SELECT_SHARED);
	return netlink_send(client, err);
}

int client_copy_step(struct client *client, record_fn *handle, void *context, struct error *err)
{
	return netlink_step(client, read_records, &(struct reader){ handle, context }, err);
}
