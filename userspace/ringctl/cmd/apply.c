// SPDX-License-Identifier: GPL-2.0
#include "edit.h"

static int replace(struct cli *cli, const struct edit *edit, struct config *config)
{
	config_free(config);
	config_copy(config, edit->context);
	return 0;
}

int cmd_apply(struct cli *cli)
{
	const char *path = words_take(&cli->words, "a file, or '-'");
	struct config file;
	struct edit edit = { .scope = SCOPE_ALL, .apply = replace, .context = &file };
	int result;

	if (!path || words_end(&cli->words) || cli_read_config(cli, path, &file))
		return -1;
	if (!file.count && !cli->allow_empty)
		return mistake(&cli->err, "%s: there is no service, so this would delete them all; give --allow-empty if that is meant",
			       file_name(path));
	result = edit_run(cli, &edit);
	config_free(&file);
	return result;
}
