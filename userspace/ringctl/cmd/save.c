// SPDX-License-Identifier: GPL-2.0
#include "model/grammar.h"
#include "state.h"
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
static int save_configuration(struct cli *cli)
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

static int save_flows(struct cli *cli)
{
	const char *name = words_peek(&cli->words);
	struct snapshot snapshot = {};

	if (name ? cli_read_named(cli, &snapshot) : cli_connect(cli))
		return -1;
	config_free(&snapshot.config);
	return state_write_flows(cli, name, stdout);
}

static int save_state(struct cli *cli)
{
	const char *folder = words_take(&cli->words, "the name of a new folder");

	return !folder || words_end(&cli->words) ? -1 : state_save(cli, folder);
}

int cmd_save(struct cli *cli)
{
	if (!cli->json && words_accept(&cli->words, "flows"))
		return save_flows(cli);
	if (!cli->json && words_accept(&cli->words, "state"))
		return save_state(cli);
	return save_configuration(cli);
}
