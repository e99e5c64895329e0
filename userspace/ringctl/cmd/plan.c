// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "advice.h"
#include "cli.h"
#include "model/grammar.h"
#include "output/picture.h"
#include "output/report.h"

struct request {
	const char *old_path;	/* NULL for the running configuration */
	const char *path;
	const char *picture;
	char name[RINGLB_NAME_SIZE];
};

static int parse_request(struct words *words, struct request *request)
{
	enum { SERVICE, SVG };
	static const char *const keywords[] = { [SERVICE] = "service", [SVG] = "svg", NULL };
	const char *next;
	u32 seen = 0;

	request->path = words_take(words, "a file, or '-'");
	if (!request->path)
		return -1;
	next = words_peek(words);
	if (next && strcasecmp(next, keywords[SERVICE]) != 0 && strcasecmp(next, keywords[SVG]) != 0) {
		request->old_path = request->path;
		request->path = words->word[words->next++];
		if (!strcmp(request->old_path, "-") && !strcmp(request->path, "-"))
			return mistake(words->err, "'-' can be only one of the two files; name the other");
	}
	while (words_peek(words)) {
		int choice = words_choose_once(words, "an option of 'plan'", keywords, &seen);

		if (choice < 0 || (choice == SERVICE ? parse_service_name(words, request->name) :
						       parse_picture(words, &request->picture)))
			return -1;
	}
	return 0;
}

static int read_before(struct cli *cli, const struct request *request, struct snapshot *before)
{
	if (request->old_path)
		return cli_read_config(cli, request->old_path, &before->config);
	return cli_read(cli, NULL, before);
}

static bool concerns(const struct change *change, const char *name)
{
	return (change->before && !strcmp(change->before->name, name)) ||
	       (change->after && !strcmp(change->after->name, name));
}

static int narrow(struct plan *plan, const char *name, struct error *err)
{
	for (size_t i = 0; i < plan->count; i++) {
		if (!concerns(&plan->changes[i], name))
			continue;
		plan->changes[0] = plan->changes[i];
		plan->count = 1;
		plan->differs = plan->changes[0].kind != CHANGE_NONE ||
				!limits_equal(&plan->before->limits, &plan->after->limits);
		return 0;
	}
	return mistake(err, "there is no service '%s' before or after; check its name", name);
}

static int draw(const struct plan *plan, const char *path, struct error *err)
{
	const struct change *subject = plan->count == 1 ? plan->changes : NULL;
	size_t differing = 0;

	for (size_t i = 0; i < plan->count; i++) {
		if (plan->changes[i].kind != CHANGE_NONE) {
			subject = &plan->changes[i];
			differing++;
		}
	}
	if (!subject || differing > 1)
		return mistake(err, "a picture shows one service, and %zu differ; choose one with 'service NAME'",
			       differing);
	return draw_change(path, subject, err);
}

static int preview(struct cli *cli, const struct request *request, struct plan *plan)
{
	if ((*request->name && narrow(plan, request->name, &cli->err)) ||
	    (request->picture && draw(plan, request->picture, &cli->err)))
		return -1;
	report_print(&(struct report){ .json = cli->json, .detail = DETAIL_TRANSFERS }, plan);
	advise_on_plan(plan);
	if (!request->old_path && !plan->after->count && !cli->allow_empty)
		warning("%s has no service, so 'apply' refuses it without --allow-empty",
			file_name(request->path));
	if (cli->exit_code && plan->differs)
		cli->status = STATUS_DIFFERENT;
	return 0;
}

int cmd_plan(struct cli *cli)
{
	struct request request = {};
	struct snapshot before;
	struct config after;
	struct plan plan;
	int result;

	if (parse_request(&cli->words, &request) || cli_read_config(cli, request.path, &after))
		return -1;
	result = read_before(cli, &request, &before);
	if (!result) {
		plan_make(&plan, &before.config, &after);
		result = preview(cli, &request, &plan);
		plan_free(&plan);
		config_free(&before.config);
	}
	config_free(&after);
	return result;
}
