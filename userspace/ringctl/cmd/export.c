// SPDX-License-Identifier: GPL-2.0
/* The commands that print the running state in a format for other programs. */
#include "cli.h"
#include "client/metrics.h"
#include "model/grammar.h"
#include "output/json.h"
#include "ring/mapping.h"

static int read_for_text(struct cli *cli, const char *command, struct snapshot *snapshot)
{
	if (cli->json)
		return mistake(&cli->err, "'%s' has no JSON form; leave out '-j', or use 'ringctl -j show'",
			       command);
	return words_end(&cli->words) ?: cli_read(cli, NULL, snapshot);
}

int cmd_save(struct cli *cli)
{
	struct snapshot snapshot;

	if (read_for_text(cli, "save", &snapshot))
		return -1;
	config_write(stdout, &snapshot.config);
	for_each_service(service, &snapshot.config)
		if (service->status.unreadable_check)
			warning("the check of service '%s' was stored by another program, and is left out",
				service->name);
	config_free(&snapshot.config);
	return 0;
}

int cmd_metrics(struct cli *cli)
{
	struct snapshot snapshot;

	if (read_for_text(cli, "metrics", &snapshot))
		return -1;
	metrics_write(stdout, &snapshot);
	config_free(&snapshot.config);
	return 0;
}

static void print_fingerprints_json(const struct config *config)
{
	json_object *top = new_object(), *services = put_array(top, "services");

	for_each_service(service, config) {
		json_object *object = append(services, new_object());

		put_text(object, "name", service->name);
		put_text(object, "fingerprint", service_fingerprint(service).s);
	}
	print_json(top, "\n");
}

int cmd_fingerprint(struct cli *cli)
{
	struct snapshot snapshot;

	if (cli_read_named(cli, &snapshot))
		return -1;
	if (cli->json)
		print_fingerprints_json(&snapshot.config);
	else
		for_each_service(service, &snapshot.config)
			printf("%s  %s\n", service_fingerprint(service).s, service->name);
	config_free(&snapshot.config);
	return 0;
}
