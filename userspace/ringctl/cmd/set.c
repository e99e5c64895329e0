// SPDX-License-Identifier: GPL-2.0
#include "edit.h"
#include "model/grammar.h"

static int parse_limits(struct words words, struct limits *limits)
{
	u64 seen = 0;

	do {
		if (parse_limit(&words, limits, &seen))
			return -1;
	} while (words_peek(&words));
	return 0;
}

static int set_limits(struct cli *cli, const struct edit *edit, struct config *config)
{
	return parse_limits(cli->words, &config->limits);
}

int cmd_set(struct cli *cli)
{
	struct edit edit = { .scope = SCOPE_LIMITS, .apply = set_limits };
	struct limits rehearsal = {};

	return parse_limits(cli->words, &rehearsal) ?: edit_run(cli, &edit);
}
