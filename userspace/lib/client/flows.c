// SPDX-License-Identifier: GPL-2.0
#include "client/flows.h"

#include <errno.h>
#include <linux/genetlink.h>

#include "client/attr.h"

#define VERSION_FILTERS	4

struct reader {
	flow_fn *handle;
	void *context;
};

static int start(struct client *client, enum ringlb_cmd command, const struct filter *filter,
		 struct error *err)
{
	bool lists = command == RINGLB_CMD_GET_FLOWS;

	if (client->version < VERSION_FILTERS && (!lists || filter_narrows(filter)))
		return failure(err, EOPNOTSUPP, "the loaded module is too old to filter, count or end flows; load the new one with 'ringlb-reload'");
	attr_put_filter(netlink_start(client, command, lists ? NLM_F_DUMP : NLM_F_ACK), filter);
	return 0;
}

static int read_flow(const struct nlattr *attribute, void *context)
{
	const struct reader *reader = context;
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

int client_flows(struct client *client, const struct filter *filter, flow_fn *handle, void *context,
		 struct error *err)
{
	return start(client, RINGLB_CMD_GET_FLOWS, filter, err) ?:
	       netlink_talk(client, read_flows, &(struct reader){ handle, context }, err);
}

static void read_ended(const struct nlmsghdr *reply, void *ended)
{
	const struct nlattr *table[__RINGLB_A_COUNT] = {};

	netlink_parse(reply, table, ARRAY_SIZE(table));
	*(u32 *)ended = netlink_number(table[RINGLB_A_ENDED]);
}

int client_flush(struct client *client, const struct filter *filter, bool dry_run, u32 *ended,
		 struct error *err)
{
	if (start(client, RINGLB_CMD_FLUSH, filter, err))
		return -1;
	if (dry_run)
		mnl_attr_put(client->message, RINGLB_A_DRY_RUN, 0, "");
	return netlink_talk(client, read_ended, ended, err);
}

static int read_tally(const struct nlattr *attribute, void *context)
{
	struct ranking *ranking = context;
	u16 type = mnl_attr_get_type(attribute);

	if (type == RINGLB_A_CLIENTS && ranking->count < ARRAY_SIZE(ranking->list))
		attr_get_tally(attribute, &ranking->list[ranking->count++]);
	ranking->at_least |= type == RINGLB_A_AT_LEAST;
	return MNL_CB_OK;
}

static void read_ranking(const struct nlmsghdr *reply, void *ranking)
{
	mnl_attr_parse(reply, GENL_HDRLEN, read_tally, ranking);
}

int client_ranking(struct client *client, const struct filter *filter, struct ranking *ranking,
		   struct error *err)
{
	*ranking = (struct ranking){};
	return start(client, RINGLB_CMD_GET_CLIENTS, filter, err) ?:
	       netlink_talk(client, read_ranking, ranking, err);
}
