// SPDX-License-Identifier: GPL-2.0
#include "state.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>

#include "model/drains.h"
#include "model/grammar.h"

enum part {
	PART_CONFIG,
	PART_DRAINS,
	PART_FLOWS,	/* last: its final line vouches for the whole folder */
	PART_COUNT,
};

static const char *const part_names[PART_COUNT] = { "config", "drains", "flows" };

/* The time of day, which still means the same after a reboot. */
static u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return (u64)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static const char *part_path(char path[PATH_MAX], const char *folder, enum part part)
{
	snprintf(path, PATH_MAX, "%s/%s", folder, part_names[part]);
	return path;
}

static void write_flow(const struct record *record, void *out)
{
	records_write(out, record);
}

int state_write_flows(struct cli *cli, const char *name, FILE *out)
{
	records_write_start(out);
	if (client_records(cli->client, name, write_flow, out, &cli->err))
		return -1;
	records_write_end(out);
	return 0;
}

static int read_flows(FILE *in, void *flows, struct error *err)
{
	return records_read(in, flows, err);
}

int state_read_flows(struct cli *cli, const char *path, struct records *flows)
{
	return cli_read_file(cli, path, read_flows, flows);
}

/*
 * No change can say 'checking'. Such a backend is saved as down, so that it gets no flow
 * unchecked, unless it has flows to lose or no other backend is up.
 */
static void settle_health(struct service *service)
{
	bool spare = service_healthy_count(service);

	if (options_checker(&service->options) == RINGLB_CHECKER_NONE)
		return;
	for_each_backend(backend, service) {
		struct backend_status *status = &backend->status;

		if (status->health == RINGLB_HEALTH_CHECKING && spare && !status->flows)
			status->health = RINGLB_HEALTH_DOWN;
		backend->sets_health = status->health != RINGLB_HEALTH_CHECKING;
	}
}

static void write_config(FILE *out, const struct config *running)
{
	struct config config;

	config_copy(&config, running);
	for_each_service(service, &config)
		settle_health(service);
	config_write(out, &config);
	config_free(&config);
}

static int save_part(struct cli *cli, const char *folder, enum part part,
		     const struct config *running)
{
	char path[PATH_MAX];
	FILE *out = fopen(part_path(path, folder, part), "we");
	int result = 0;

	if (out && part == PART_CONFIG)
		write_config(out, running);
	else if (out && part == PART_DRAINS)
		drains_write(out, running, now());
	else if (out)
		result = state_write_flows(cli, NULL, out);
	if (!out || (ferror(out) | fclose(out)))
		return failure(&cli->err, errno, "cannot write '%s': %s", path, strerror(errno));
	return result;
}

int state_save(struct cli *cli, const char *folder)
{
	struct snapshot running;
	int result = 0;

	if (cli_read(cli, NULL, &running))
		return -1;
	if (mkdir(folder, 0700))
		result = mistake(&cli->err, "cannot make the folder '%s': %s", folder, strerror(errno));
	for (enum part part = 0; !result && part < PART_COUNT; part++)
		result = save_part(cli, folder, part, &running.config);
	config_free(&running.config);
	return result;
}

static int read_drains(FILE *in, void *config, struct error *err)
{
	return drains_read(in, config, now(), err);
}

int state_read(struct cli *cli, const char *folder, struct state *state)
{
	char path[PATH_MAX];

	*state = (struct state){};
	if (state_read_flows(cli, part_path(path, folder, PART_FLOWS), &state->flows) ||
	    cli_read_config(cli, part_path(path, folder, PART_CONFIG), &state->config))
		return -1;
	config_copy(&state->drained, &state->config);
	/* By then ringd may have newer verdicts. */
	for_each_service(service, &state->drained)
		for_each_backend(backend, service)
			backend->sets_health = false;
	return cli_read_file(cli, part_path(path, folder, PART_DRAINS), read_drains, &state->drained);
}

void state_free(struct state *state)
{
	config_free(&state->config);
	config_free(&state->drained);
	free(state->flows.list);
}
