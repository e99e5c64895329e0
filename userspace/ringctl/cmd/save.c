// SPDX-License-Identifier: GPL-2.0
#include "cli.h"
#include "model/grammar.h"
#include "syntax/value.h"

/* An older module took names and ids that a file cannot hold. */
static int check_name(char *name, const char *what, const struct service *service,
		      struct error *err)
{
	struct words words = { .word = &name, .count = 1, .err = err };
	char parsed[RINGLB_NAME_SIZE];

	if (!parse_name(&words, what, parsed))
		return 0;
	return failure(err, 0, "service '%s' cannot be applied as it is saved: %s", service->name,
		       err->text);
}

static int check_names(struct service *service, struct error *err)
{
	if (check_name(service->name, "a service's name", service, err))
		return -1;
	for_each_backend(backend, service)
		if (*backend->id && check_name(backend->id, "an id", service, err))
			return -1;
	return 0;
}

/* The file is written even if it cannot be applied, so that it can be mended by hand. */
int cmd_save(struct cli *cli)
{
	struct snapshot snapshot;
	int result = 0;

	if (cli_read_for_text(cli, "save", &snapshot))
		return -1;
	config_write(stdout, &snapshot.config);
	for_each_service(service, &snapshot.config) {
		if (service->status.unreadable_check)
			warning("the check of service '%s' was stored by another program, and is left out",
				service->name);
		result = result ?: check_names(service, &cli->err);
	}
	config_free(&snapshot.config);
	return result;
}
