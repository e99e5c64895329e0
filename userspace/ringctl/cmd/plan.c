// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "advice.h"
#include "model/grammar.h"
#include "output/picture.h"
#include "output/report.h"
#include "terms.h"

struct request {
	const char *old_path;	/* NULL for the running configuration */
	const char *path;
	const char *picture;
	char name[RINGLB_NAME_SIZE];
	struct terms terms;
};

enum { SERVICE = TERM_COUNT, SVG };

static const char *const keywords[] = {
	TERMS_KEYWORDS, [SERVICE] = "service", [SVG] = "svg", NULL
};

static bool is_keyword(const char *word)
{
	for (size_t i = 0; keywords[i]; i++)
		if (!strcasecmp(word, keywords[i]))
			return true;
	return false;
}

static int parse_option(struct words *words, struct request *request, u64 *seen)
{
	int choice = words_choose_once(words, "an option of 'plan'", keywords, seen);

	if (choice == SERVICE)
		return parse_service_name(words, request->name);
	if (choice == SVG)
		return parse_picture(words, &request->picture);
	return choice < 0 ? -1 : parse_term(words, choice, &request->terms);
}

static int parse_request(struct words *words, struct request *request)
{
	u64 seen = 0;

	request->path = words_take(words, "a file, a folder or '-'");
	if (!request->path)
		return -1;
	if (words_peek(words) && !is_keyword(words_peek(words))) {
		request->old_path = request->path;
		request->path = words->word[words->next++];
		if (!strcmp(request->old_path, "-") && !strcmp(request->path, "-"))
			return mistake(words->err, "'-' can be only one of the two files; name the other");
	}
	while (words_peek(words))
		if (parse_option(words, request, &seen))
			return -1;
	return 0;
}

/* An old file stands for what runs, so its lines must not be blamed for a fault of the new one. */
static int read_before(struct cli *cli, const struct request *request, struct source *before)
{
	struct snapshot running;

	if (!request->old_path) {
		if (cli_read(cli, NULL, &running))
			return -1;
		before->config = running.config;
		return 0;
	}
	if (source_read(cli, request->old_path, before))
		return -1;
	for_each_service(service, &before->config) {
		service->file = NULL;
		service->line = 0;
	}
	return 0;
}

static bool concerns(const struct change *change, const char *name)
{
	return (change->before && !strcmp(change->before->name, name)) ||
	       (change->after && !strcmp(change->after->name, name));
}

static int narrow(struct plan *plan, const char *name, struct report *report, struct error *err)
{
	const struct change *chosen = NULL;

	for_each_of(const struct change, change, plan->changes, plan->count) {
		if (!chosen && concerns(change, name))
			chosen = change;
		else
			report->hidden += change->kind != CHANGE_NONE;
	}
	if (!chosen)
		return mistake(err, "there is no service '%s' before or after; check its name", name);
	plan->changes[0] = *chosen;
	plan->count = 1;
	plan->differs = chosen->kind != CHANGE_NONE ||
			!limits_equal(&plan->before->limits, &plan->after->limits);
	return 0;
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

/* A plan that 'max-moved' forbids is still printed, since it shows why. */
static int preview(struct cli *cli, const struct request *request, struct plan *plan)
{
	struct report report = { .json = cli->json, .detail = DETAIL_TRANSFERS };
	int verdict = terms_allow(&request->terms, plan, &cli->err);

	if ((*request->name && narrow(plan, request->name, &report, &cli->err)) ||
	    (request->picture && draw(plan, request->picture, &cli->err)))
		return -1;
	report_print(&report, plan);
	advise_on_plan(plan);
	if (cli->exit_code && plan->differs)
		cli->status = STATUS_DIFFERENT;
	return verdict;
}

static int compare(struct cli *cli, const struct request *request, const struct config *before,
		   const struct source *source)
{
	struct config after;
	struct plan plan;
	int result;

	config_copy(&after, before);
	result = terms_apply(&request->terms, source, &after, &cli->err);
	if (!result) {
		plan_make(&plan, before, &after);
		result = preview(cli, request, &plan);
		plan_free(&plan);
	}
	config_free(&after);
	if (!result && !request->old_path && !source->config.count && !cli->allow_empty)
		warning("%s has no service, so 'apply' refuses it without --allow-empty",
			file_name(request->path));
	return result;
}

int cmd_plan(struct cli *cli)
{
	struct source before = {}, after = {};
	struct request request = {};
	int result;

	result = parse_request(&cli->words, &request) ?: source_read(cli, request.path, &after) ?:
		 terms_prepare(&request.terms, &after, &cli->err) ?:
		 read_before(cli, &request, &before) ?:
		 compare(cli, &request, &before.config, &after);
	source_free(&before);
	source_free(&after);
	return result;
}
