// SPDX-License-Identifier: GPL-2.0
#include "edit.h"
#include "terms.h"

struct request {
	struct source source;
	struct terms terms;
};

static int replace(struct cli *cli, const struct edit *edit, struct config *config)
{
	const struct request *request = edit->context;

	return terms_apply(&request->terms, &request->source, config, &cli->err);
}

static int review(struct cli *cli, const struct edit *edit, const struct plan *plan)
{
	const struct request *request = edit->context;

	return terms_allow(&request->terms, plan, &cli->err);
}

static int parse_terms(struct words *words, struct terms *terms)
{
	static const char *const keywords[] = { TERMS_KEYWORDS, NULL };
	u64 seen = 0;

	while (words_peek(words)) {
		int choice = words_choose_once(words, "an option of 'apply'", keywords, &seen);

		if (choice < 0 || parse_term(words, choice, terms))
			return -1;
	}
	return 0;
}

static int apply(struct cli *cli, struct request *request)
{
	struct edit edit = {
		.scope = terms_given(&request->terms) ? SCOPE_MERGE : SCOPE_ALL,
		.apply = replace,
		.review = review,
		.context = request,
	};

	if (!request->source.config.count && !cli->allow_empty)
		return mistake(&cli->err, "%s: there is no service, so this would delete %s; give --allow-empty if that is meant",
			       file_name(request->source.path),
			       *request->terms.group ? "all of the group's" : "them all");
	return terms_prepare(&request->terms, &request->source, &cli->err) ?: edit_run(cli, &edit);
}

int cmd_apply(struct cli *cli)
{
	const char *path = words_take(&cli->words, "a file, a folder or '-'");
	struct request request = {};
	int result;

	if (!path || parse_terms(&cli->words, &request.terms))
		return -1;
	result = source_read(cli, path, &request.source) ?: apply(cli, &request);
	source_free(&request.source);
	return result;
}
