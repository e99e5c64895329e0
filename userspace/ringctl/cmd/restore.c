// SPDX-License-Identifier: GPL-2.0
#include "model/plan.h"
#include "output/human.h"
#include "output/json.h"
#include "state.h"

static const struct {
	const char *key;
	const char *reason;
} skips[OUTCOME_COUNT] = {
	[RINGLB_OUTCOME_KNOWN] = { "known", "the table has the flow already" },
	[RINGLB_OUTCOME_NO_SERVICE] = { "no_service", "no service has that address" },
	[RINGLB_OUTCOME_NO_BACKEND] = { "no_backend", "the service has no such backend" },
	[RINGLB_OUTCOME_NO_ROOM] = { "no_room", "the table is full; raise max-flows" },
	[RINGLB_OUTCOME_CLASH] = { "clash", "the source is another flow's, or cannot be used here" },
	[RINGLB_OUTCOME_EXPIRED] = { "expired", "idle for longer than its timeout" },
	[OUTCOME_COUNT - 1] = { "other", "for a reason that this ringctl does not know" },
};

static void print_outcomes_json(size_t total, const struct outcomes *outcomes)
{
	json_object *top = new_object(), *skipped;

	put_count(top, "flows", total);
	put_count(top, "restored", outcomes->count[RINGLB_OUTCOME_ENTERED]);
	skipped = put(top, "skipped", new_object());
	for (size_t i = 0; i < ARRAY_SIZE(skips); i++)
		if (skips[i].key)
			put_count(skipped, skips[i].key, outcomes->count[i]);
	print_json(top, "\n");
}

static void print_outcomes_text(size_t total, const struct outcomes *outcomes)
{
	printf("restored %s of %s\n", grouped_text(outcomes->count[RINGLB_OUTCOME_ENTERED]).s,
	       count_of(total, "flow").s);
	for (size_t i = 0; i < ARRAY_SIZE(skips); i++) {
		const struct record *first = outcomes->first[i];

		if (skips[i].key && first)
			printf("  skipped %s: %s (first at line %u, %s to backend %s)\n",
			       grouped_text(outcomes->count[i]).s, skips[i].reason, first->line,
			       endpoint_text(&first->virtual).s, endpoint_text(&first->backend).s);
	}
}

static void print_outcomes(const struct cli *cli, size_t total, const struct outcomes *outcomes)
{
	if (cli->json)
		print_outcomes_json(total, outcomes);
	else if (cli->dry_run)
		printf("would try to restore %s\n", count_of(total, "flow").s);
	else
		print_outcomes_text(total, outcomes);
}

static int enter(struct cli *cli, const struct records *flows, struct outcomes *outcomes)
{
	if (cli->dry_run)
		return 0;
	return cli_connect(cli) ?: client_put_records(cli->client, flows, outcomes, &cli->err);
}

int cmd_restore_flows(struct cli *cli)
{
	const char *path = words_take(&cli->words, "a file, or '-'");
	struct outcomes outcomes = {};
	struct records flows;
	int result;

	if (!path || words_end(&cli->words) || state_read_flows(cli, path, &flows))
		return -1;
	result = enter(cli, &flows, &outcomes);
	if (!result)
		print_outcomes(cli, flows.count, &outcomes);
	free(flows.list);
	return result;
}

static int replace(struct cli *cli, struct config *config)
{
	struct snapshot running;
	struct plan plan;
	int result;

	if (cli_read(cli, NULL, &running))
		return -1;
	plan_make(&plan, &running.config, config);
	result = client_commit(cli->client, &plan,
			       (struct commit){ running.info.generation, GUARD_NONE, cli->dry_run },
			       &cli->err);
	plan_free(&plan);
	config_free(&running.config);
	return result;
}

/* For a module that is older than the one which saved @state. */
static void keep_to_configuration(struct state *state)
{
	for (size_t i = 0; i < state->config.count; i++) {
		struct service *first = &state->config.services[i], *last = &state->drained.services[i];

		last->leaving = false;
		for (size_t k = 0; k < first->count; k++) {
			first->backends[k].sets_health = false;
			last->backends[k].leaving = false;
		}
	}
}

static bool loses_flows(const struct state *state, const struct outcomes *outcomes)
{
	const u64 *count = outcomes->count;

	return count[RINGLB_OUTCOME_ENTERED] + count[RINGLB_OUTCOME_KNOWN] +
	       count[RINGLB_OUTCOME_EXPIRED] < state->flows.count;
}

/* ringd will turn sharing on too, but too late to keep a leaving backend for a peer's flows. */
static int resume_sharing(struct cli *cli, const struct records *flows)
{
	for (size_t i = 0; !cli->dry_run && i < flows->count; i++)
		if (flows->list[i].hint)
			return client_set_sharing(cli->client, NULL, RINGLB_SHARING_EXCEPTIONS,
						  &cli->err);
	return 0;
}

/* The drains come last, since the module deletes a leaving backend that has no flow. */
static int restore(struct cli *cli, struct state *state)
{
	struct outcomes outcomes = {};
	struct error refusal;

	if (cli_connect(cli))
		return -1;
	if (client_knows_records(cli->client, &refusal))
		keep_to_configuration(state);
	else if (resume_sharing(cli, &state->flows))
		return -1;
	if (replace(cli, &state->config))
		return -1;
	if (enter(cli, &state->flows, &outcomes))
		warning("%s", cli->err.text);
	if (replace(cli, &state->drained))
		return -1;
	print_outcomes(cli, state->flows.count, &outcomes);
	if (!cli->dry_run && loses_flows(state, &outcomes))
		cli->status = STATUS_DIFFERENT;
	return 0;
}

int cmd_restore_state(struct cli *cli)
{
	const char *folder = words_take(&cli->words, "a folder that 'save state' has made");
	struct state state;
	int result;

	if (!folder || words_end(&cli->words))
		return -1;
	result = state_read(cli, folder, &state) ?: restore(cli, &state);
	state_free(&state);
	return result;
}
