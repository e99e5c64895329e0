// SPDX-License-Identifier: GPL-2.0
#include "edit.h"
#include "model/grammar.h"
#include "model/options.h"
#include "model/validate.h"

static int add_service(struct cli *cli, const struct edit *edit, struct config *config)
{
	if (config_find(config, edit->name))
		return mistake(&cli->err, "there is already a service '%s'; choose another name, or change it with 'service set'",
			       edit->name);
	config_add(config, edit->context);
	return 0;
}

int cmd_service_add(struct cli *cli)
{
	struct service service;
	struct edit edit = { .apply = add_service, .context = &service };

	if (parse_service(&cli->words, &service) || service_validate(&service, &cli->err))
		return -1;
	memcpy(edit.name, service.name, sizeof(edit.name));
	return edit_run(cli, &edit);
}

static int set_service(struct cli *cli, const struct edit *edit, struct config *config)
{
	struct service *service = cli_service(cli, config, edit->name);
	struct words words = cli->words;

	return service ? parse_options(&words, &service->options) : -1;
}

/* Finds mistakes in the words before the kernel is asked for anything. */
static int rehearse_options(struct words words)
{
	struct options options = {};
	u64 seen = 0;

	do {
		if (parse_option(&words, &options, &seen))
			return -1;
	} while (words_peek(&words));
	return 0;
}

int cmd_service_set(struct cli *cli)
{
	struct edit edit = { .apply = set_service };

	if (parse_service_name(&cli->words, edit.name) || rehearse_options(cli->words))
		return -1;
	return edit_run(cli, &edit);
}

static int delete_service(struct cli *cli, const struct edit *edit, struct config *config)
{
	struct service *service = cli_service(cli, config, edit->name);

	if (!service)
		return -1;
	config_remove(config, service);
	return 0;
}

int cmd_service_del(struct cli *cli)
{
	struct edit edit = { .apply = delete_service };

	if (parse_service_name(&cli->words, edit.name) || words_end(&cli->words))
		return -1;
	return edit_run(cli, &edit);
}
