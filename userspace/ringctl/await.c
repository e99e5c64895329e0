// SPDX-License-Identifier: GPL-2.0
#include "await.h"

#include <errno.h>
#include <unistd.h>

#include "output/human.h"
#include "syntax/value.h"

#define POLL_US		100000

/* What one reading says of a backend. */
struct progress {
	bool done;
	struct text state;	/* printed whenever it changes */
	struct text aside;	/* printed with it */
};

void await_add(struct await *await, const struct service *service, const struct backend *backend)
{
	await->backends = grow(await->backends, await->count, sizeof(*await->backends));
	memcpy(await->backends[await->count].service, service->name, sizeof(service->name));
	await->backends[await->count++].at = backend->at;
}

/* @backend is NULL once it is deleted, which counts as drained. */
static const char *judge_drain(const struct backend *backend, struct progress *progress)
{
	if (backend && backend->state != RINGLB_STATE_DRAINING)
		return "was made active again while it drained";
	progress->done = !backend || !(backend->status.flows || backend->status.ties);
	if (progress->done)
		progress->state = text_of("drained");
	else if (backend->status.flows)
		progress->state = count_of(backend->status.flows, "open flow");
	else
		progress->state = text_of("%s kept by 'persist'",
					  count_of(backend->status.ties, "client").s);
	if (!progress->done && backend->has_deadline)
		progress->aside = text_of(", %s to the deadline", time_text(backend->deadline).s);
	return NULL;
}

/* One that takes flows only because every check fails is not ready. A backup that is up is. */
static const char *judge_readiness(const struct service *service, const struct backend *backend,
				   struct progress *progress)
{
	if (!backend)
		return "was deleted before it took flows";
	if (backend->state != RINGLB_STATE_ACTIVE || !backend->weight)
		return "was drained before it took flows";
	progress->done = backend->status.health == RINGLB_HEALTH_UP;
	if (!progress->done)
		progress->state = health_text(backend);
	else if (backend->backup && !service_takes(service, backend))
		progress->state = text_of("up, and stands by as a backup");
	else
		progress->state = text_of("takes flows");
	return NULL;
}

static int poll_backend(struct cli *cli, enum goal goal, const struct awaited *awaited,
			struct progress *progress)
{
	const struct backend *backend;
	const struct service *service;
	struct snapshot snapshot;
	const char *fault;

	if (cli_poll(cli, awaited->service, &snapshot))
		return -1;
	service = config_find(&snapshot.config, awaited->service);
	backend = service ? service_find(service, &awaited->at) : NULL;
	fault = goal == GOAL_DRAINED ? judge_drain(backend, progress) :
				       judge_readiness(service, backend, progress);
	if (goal == GOAL_READY && progress->done &&
	    (health_is_unreported(&snapshot.info, service) || check_cannot_run(backend->status.reason)))
		warning("backend '%s' of service '%s' takes flows unchecked; 'ringctl show %s' says why",
			endpoint_text(&awaited->at).s, awaited->service, awaited->service);
	config_free(&snapshot.config);
	if (fault)
		return failure(&cli->err, 0, "backend '%s' %s", endpoint_text(&awaited->at).s, fault);
	return 0;
}

static void print_progress(const struct await *await, const struct awaited *awaited,
			   const struct progress *progress)
{
	if (await->names_services)
		printf("%s ", awaited->service);
	printf("%s: %s%s\n", endpoint_text(&awaited->at).s, progress->state.s, progress->aside.s);
}

static int give_up(struct cli *cli, const struct await *await, const struct awaited *awaited,
		   const struct progress *progress)
{
	bool drains = await->goal == GOAL_DRAINED;

	return failure(&cli->err, ETIMEDOUT, "backend '%s' of service '%s' is not %s after %s (%s); the change stands, so %s",
		       endpoint_text(&awaited->at).s, awaited->service, drains ? "drained" : "ready",
		       duration_text(await->timeout).s, progress->state.s,
		       drains ? "wait again, or end its flows with a 'deadline'" :
				"it takes flows once it is up");
}

/* It polls, because no event tells of a count that is only falling. */
static int await_one(struct cli *cli, const struct await *await, const struct awaited *awaited)
{
	for (struct progress shown = {};; usleep(POLL_US)) {
		struct progress now = {};

		fflush(stdout);
		if (poll_backend(cli, await->goal, awaited, &now))
			return -1;
		if (!cli->json && strcmp(now.state.s, shown.state.s) != 0)
			print_progress(await, awaited, &now);
		if (now.done)
			return 0;
		if (cli_timed_out(cli))
			return give_up(cli, await, awaited, &now);
		shown = now;
	}
}

int await_run(struct cli *cli, const struct await *await)
{
	if (await->timeout)
		cli_set_timeout(cli, await->timeout);
	for_each_of(const struct awaited, awaited, await->backends, await->count)
		if (await_one(cli, await, awaited))
			return -1;
	return 0;
}
