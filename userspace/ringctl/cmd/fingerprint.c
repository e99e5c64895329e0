// SPDX-License-Identifier: GPL-2.0
#include "cli.h"
#include "output/json.h"
#include "ring/mapping.h"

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
