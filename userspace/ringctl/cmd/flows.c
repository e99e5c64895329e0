// SPDX-License-Identifier: GPL-2.0
/* Flows are printed as they arrive: a table can hold millions. */
#include "cli.h"
#include "client/flows.h"
#include "model/names.h"
#include "model/record.h"
#include "output/human.h"
#include "output/json.h"

#define ROW	"%-12s %-5s %-21s %-21s %-21s %-11s %7s %7s"

static void print_flow_json(const struct flow *flow, void *context)
{
	bool *started = context;

	fputs(*started ? "," : "{\"flows\":[", stdout);
	*started = true;
	print_json(flow_json(flow), "");
}

static void print_flow_text(const struct flow *flow, void *context)
{
	const struct record *record = &flow->record;
	bool *started = context;

	if (!*started)
		printf(ROW "\n", "SERVICE", "PROTO", "CLIENT", "VIRTUAL", "BACKEND", "STATE", "IDLE",
		       "EXPIRES");
	*started = true;
	printf(ROW, flow->service, protocol_name(record->protocol),
	       client_text(&record->client, record->host_bits).s, endpoint_text(&record->virtual).s,
	       endpoint_text(&record->backend).s, name_of(flow_state_names, record->state),
	       time_text(record->idle).s, time_text(flow->expires).s);
	if (record->source.address.words)
		printf(" source %s", endpoint_text(&record->source).s);
	puts(flow->fast ? " fastpath" : "");
}

static int find_named(struct cli *cli, const char *name)
{
	struct snapshot snapshot;

	if (cli_read(cli, name, &snapshot))
		return -1;
	config_free(&snapshot.config);
	return 0;
}

int cmd_flows(struct cli *cli)
{
	struct filter filter;
	bool started = false;

	if (parse_filter(&cli->words, &filter) ||
	    (*filter.service ? find_named(cli, filter.service) : cli_connect(cli)) ||
	    client_flows(cli->client, &filter, cli->json ? print_flow_json : print_flow_text,
			 &started, &cli->err))
		return -1;
	if (cli->json)
		puts(started ? "]}" : "{\"flows\":[]}");
	else if (!started)
		puts(filter_narrows(&filter) ? "No flow matches." : "There are no flows.");
	return 0;
}
