// SPDX-License-Identifier: GPL-2.0
#include "cli.h"
#include "client/flows.h"
#include "output/human.h"
#include "output/json.h"

/* The filter's port is the one that packets go to, which a backend may leave to the client. */
static bool has_backend(const struct service *service, const struct endpoint *at)
{
	for_each_backend(backend, service)
		if (!address_compare(&backend->at.address, &at->address) &&
		    (!at->port || !backend->at.port || at->port == backend->at.port))
			return true;
	return false;
}

/* A mistyped backend would otherwise read as one that has no flows. */
static int check_names(struct cli *cli, const struct filter *filter)
{
	struct snapshot snapshot;
	const struct service *service;
	bool known;

	if (cli_read(cli, filter->service, &snapshot))
		return -1;
	service = snapshot.config.services;
	known = !filter->backend.address.words || has_backend(service, &filter->backend) ||
		cli_backend(cli, service, &filter->backend);
	config_free(&snapshot.config);
	return known ? 0 : -1;
}

static void report_json(const struct cli *cli, const char *name, u32 ended)
{
	json_object *object = new_object();

	put_text(object, "service", name);
	put_count(object, "flows_ended", ended);
	put_flag(object, "dry_run", cli->dry_run);
	print_json(object, "\n");
}

int cmd_flush(struct cli *cli)
{
	struct filter filter;
	u32 ended = 0;

	if (parse_filter(&cli->words, &filter))
		return -1;
	if (!*filter.service)
		return mistake(&cli->err, "'flush' needs a service's name first, as in 'ringctl flush web client 198.51.100.2'");
	if (check_names(cli, &filter) ||
	    client_flush(cli->client, &filter, cli->dry_run, &ended, &cli->err))
		return -1;
	if (cli->json)
		report_json(cli, filter.service, ended);
	else
		printf("%s: %s %s\n", filter.service, count_of(ended, "open flow").s,
		       cli->dry_run ? "would end" : "ended");
	return 0;
}
