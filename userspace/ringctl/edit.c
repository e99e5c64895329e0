// SPDX-License-Identifier: GPL-2.0
#include "edit.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include "advice.h"
#include "model/validate.h"
#include "output/report.h"

#define ATTEMPTS	500
#define STRICT_ATTEMPTS	3
#define BACKOFF_STEP_US	2000
#define BACKOFF_MAX_US	200000

static void keep_chosen(const struct edit *edit, struct config *config)
{
	size_t kept = 0;

	for_each_service(service, config) {
		if (edit->chooses(edit, service))
			config->services[kept++] = *service;
		else
			free(service->backends);
	}
	config->count = kept;
}

static int read_scope(struct cli *cli, const struct edit *edit, struct snapshot *running)
{
	if (edit->scope == SCOPE_LIMITS)
		return client_read_info(cli->client, running, &cli->err);
	if (client_read(cli->client, edit->scope == SCOPE_SERVICE ? edit->name : NULL, running,
			&cli->err))
		return -1;
	if (edit->scope == SCOPE_CHOSEN)
		keep_chosen(edit, &running->config);
	return 0;
}

/*
 * A whole file means the same whatever runs. So if it loses a race it need not
 * try again, which under steady edits it would for ever: it replaces what runs.
 */
static int send_plan(struct cli *cli, const struct edit *edit, const struct plan *plan,
		     struct commit commit)
{
	if (edit->scope != SCOPE_ALL)
		return client_commit(cli->client, plan, commit, &cli->err);

	commit.guard = GUARD_ALL;
	if (!client_commit(cli->client, plan, commit, &cli->err))
		return 0;
	commit.guard = GUARD_NONE;
	if (cli->err.number != ESTALE || client_commit(cli->client, plan, commit, &cli->err))
		return -1;
	warning("another change came between reading and applying; the file overrides it, but this report does not show that");
	return 0;
}

static int commit(struct cli *cli, const struct edit *edit, const struct snapshot *running,
		  struct config *wanted, enum guard guard)
{
	struct commit commit = { running->info.generation, guard, cli->dry_run };
	struct report report = {
		.json = cli->json,
		.done = !cli->dry_run,
		.detail = edit->scope == SCOPE_ALL || edit->scope == SCOPE_MERGE ? DETAIL_DIFF :
										   DETAIL_MOVED,
	};
	struct plan plan;
	int result;

	plan_make(&plan, &running->config, wanted);
	client_measure(cli->client, &plan);
	result = edit->review ? edit->review(cli, edit, &plan) : 0;
	if (!result)
		result = send_plan(cli, edit, &plan, commit);
	if (!result) {
		report_print(&report, &plan);
		advise_on_plan(&plan);
		advise_on_host(plan.after, &plan);
	}
	plan_free(&plan);
	return result;
}

/*
 * A merge first gives way to any other change, so that two files for the same
 * services do not mix. Then it minds only its own, so that others cannot starve it.
 */
static int attempt(struct cli *cli, const struct edit *edit, u32 attempts)
{
	bool strict = edit->scope == SCOPE_MERGE && attempts <= STRICT_ATTEMPTS;
	struct snapshot running;
	struct config wanted;
	int result;

	if (read_scope(cli, edit, &running))
		return -1;
	config_copy(&wanted, &running.config);
	result = edit->apply(cli, edit, &wanted) ?: config_validate(&wanted, &cli->err) ?:
		 commit(cli, edit, &running, &wanted, strict ? GUARD_ALL : GUARD_OWN);
	config_free(&wanted);
	config_free(&running.config);
	return result;
}

/*
 * An edit reads only its own service, so the kernel is the first to see a clash
 * with another. It cannot name the two; the whole configuration can.
 */
static void name_the_clash(struct cli *cli, const struct edit *edit)
{
	struct error refusal = cli->err;
	struct snapshot all;

	if (client_read(cli->client, NULL, &all, &cli->err)) {
		cli->err = refusal;
		return;
	}
	if (edit->apply(cli, edit, &all.config) || !config_validate(&all.config, &cli->err))
		cli->err = refusal;
	config_free(&all.config);
}

/* A random pause keeps rivals from losing to each other in step. */
static void back_off(u32 attempts)
{
	u32 random = 0;

	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) < 0)
		random = (u32)getpid();
	usleep(random % MIN(attempts * BACKOFF_STEP_US, BACKOFF_MAX_US));
}

int edit_run(struct cli *cli, const struct edit *edit)
{
	if (cli_connect(cli))
		return -1;
	for (u32 attempts = 1; attempts <= ATTEMPTS; attempts++) {
		if (!attempt(cli, edit, attempts))
			return 0;
		if (cli->err.number == EADDRINUSE || cli->err.number == ELOOP)
			name_the_clash(cli, edit);
		if (cli->err.number != ESTALE && cli->err.number != EINTR)
			return -1;
		back_off(attempts);
	}
	return failure(&cli->err, ESTALE, "other changes came first %d times in a row, so this one was not made; try again",
		       ATTEMPTS);
}
