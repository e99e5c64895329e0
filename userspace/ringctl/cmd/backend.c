// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "edit.h"
#include "model/grammar.h"
#include "model/validate.h"
#include "output/human.h"
#include "syntax/value.h"

#define POLL_US		100000

/* Every edit here has a backend as its context. */
static int parse_target(struct cli *cli, struct edit *edit, struct backend *backend)
{
	*backend = (struct backend){ .weight = 1 };
	edit->context = backend;
	return parse_service_name(&cli->words, edit->name) ?:
	       parse_endpoint(&cli->words, PORT_OPTIONAL, &backend->at, NULL);
}

static struct backend *find_target(struct cli *cli, const struct edit *edit,
				   const struct config *config)
{
	const struct service *service = cli_service(cli, config, edit->name);
	const struct backend *target = edit->context;

	return service ? cli_backend(cli, service, &target->at) : NULL;
}

static int add_backend(struct cli *cli, const struct edit *edit, struct config *config)
{
	struct service *service = cli_service(cli, config, edit->name);
	const struct backend *backend = edit->context;

	if (!service)
		return -1;
	if (service_find(service, &backend->at))
		return mistake(&cli->err, "service '%s' already has backend '%s'; change it with 'backend set'",
			       service->name, endpoint_text(&backend->at).s);
	if (service_has_room(service, &cli->err))
		return -1;
	service_add(service, backend);
	return 0;
}

int cmd_backend_add(struct cli *cli)
{
	struct edit edit = { .apply = add_backend };
	struct backend backend;

	return parse_target(cli, &edit, &backend) ?: parse_backend_options(&cli->words, &backend) ?:
	       edit_run(cli, &edit);
}

static int set_backend(struct cli *cli, const struct edit *edit, struct config *config)
{
	struct backend *backend = find_target(cli, edit, config);
	struct words words = cli->words;

	return backend ? parse_backend_options(&words, backend) : -1;
}

int cmd_backend_set(struct cli *cli)
{
	struct edit edit = { .apply = set_backend };
	struct backend backend;
	struct words rehearsal;

	if (parse_target(cli, &edit, &backend))
		return -1;
	rehearsal = cli->words;
	if (!words_peek(&rehearsal))
		return mistake(&cli->err, "'backend set' names nothing to change; add 'weight N', 'id TEXT' or 'state active|draining'");
	return parse_backend_options(&rehearsal, &backend) ?: edit_run(cli, &edit);
}

static int delete_backend(struct cli *cli, const struct edit *edit, struct config *config)
{
	struct backend *backend = find_target(cli, edit, config);

	if (!backend)
		return -1;
	service_remove(config_find(config, edit->name), backend);
	return 0;
}

int cmd_backend_del(struct cli *cli)
{
	struct edit edit = { .apply = delete_backend };
	struct backend backend;

	return parse_target(cli, &edit, &backend) ?: words_end(&cli->words) ?: edit_run(cli, &edit);
}

static int drain_backend(struct cli *cli, const struct edit *edit, struct config *config)
{
	struct backend *backend = find_target(cli, edit, config);
	const struct backend *target = edit->context;

	if (!backend)
		return -1;
	backend->state = RINGLB_STATE_DRAINING;
	backend->sets_state = true;
	if (target->sets_deadline) {
		backend->sets_deadline = true;
		backend->deadline = target->deadline;
	}
	return 0;
}

/* A backend that has been deleted reads as drained. */
static int poll_backend(struct cli *cli, const char *name, struct backend *backend)
{
	const struct backend *running = NULL;
	const struct service *service;
	struct snapshot snapshot;

	if (cli_poll(cli, name, &snapshot))
		return -1;
	service = config_find(&snapshot.config, name);
	if (service)
		running = service_find(service, &backend->at);
	*backend = running ? *running :
			     (struct backend){ .at = backend->at, .state = RINGLB_STATE_DRAINING };
	config_free(&snapshot.config);
	return 0;
}

static void print_progress(const struct backend *backend)
{
	printf("%s: ", endpoint_text(&backend->at).s);
	if (!backend->status.flows)
		fputs("drained", stdout);
	else
		fputs(count_of(backend->status.flows, "open flow").s, stdout);
	if (backend->status.flows && backend->has_deadline)
		printf(", %s to the deadline", time_text(backend->deadline).s);
	putchar('\n');
}

/* It polls, because no event tells of a count that is only falling. */
static int wait_until_drained(struct cli *cli, const char *name, struct backend backend)
{
	for (u32 shown = UINT32_MAX;; shown = backend.status.flows) {
		if (poll_backend(cli, name, &backend))
			return -1;
		if (backend.state != RINGLB_STATE_DRAINING)
			return failure(&cli->err, 0, "backend '%s' was made active again while it drained",
				       endpoint_text(&backend.at).s);
		if (!cli->json && backend.status.flows != shown)
			print_progress(&backend);
		fflush(stdout);
		if (!backend.status.flows)
			return 0;
		usleep(POLL_US);
	}
}

static int parse_drain(struct words *words, struct backend *backend, bool *wait)
{
	enum { DEADLINE, WAIT };
	static const char *const keywords[] = { [DEADLINE] = "deadline", [WAIT] = "wait", NULL };
	u32 seen = 0;

	while (words_peek(words)) {
		int choice = words_choose_once(words, "an option of a drain", keywords, &seen);

		if (choice < 0 || (choice == DEADLINE && parse_duration(words, 0, &backend->deadline)))
			return -1;
	}
	backend->sets_deadline = seen & 1U << DEADLINE;
	*wait = seen & 1U << WAIT;
	return 0;
}

int cmd_backend_drain(struct cli *cli)
{
	struct edit edit = { .apply = drain_backend };
	struct backend backend;
	bool wait;

	if (parse_target(cli, &edit, &backend) || parse_drain(&cli->words, &backend, &wait) ||
	    edit_run(cli, &edit))
		return -1;
	return wait && !cli->dry_run ? wait_until_drained(cli, edit.name, backend) : 0;
}
