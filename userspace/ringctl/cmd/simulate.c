// SPDX-License-Identifier: GPL-2.0
/* Sends the same keys through the ring and through hash-modulo-N. */
#include <math.h>

#include "cmd/scenario.h"
#include "cmd/study.h"
#include "output/human.h"
#include "output/json.h"
#include "output/legend.h"
#include "output/picture.h"

#define FIRST_CLIENT	0x64400000	/* 100.64.0.0 */
#define CLIENT_PORTS	28232		/* Linux's ephemeral ports */
#define FIRST_PORT	32768

enum scheme {
	SCHEME_RING,
	SCHEME_MODULO,
	SCHEME_IDEAL,
	SCHEMES
};

struct placer {
	struct mapping mapping;
	u32 *slots;		/* for modulo: a backend for each unit of weight */
	u32 slot_count;
	u32 *keys[SCHEME_IDEAL];	/* how many each backend got */
	double *ideals;
};

/* Keys that a backend got, over those that its weight asks for. */
struct balance {
	double busiest;
	double quietest;
};

struct outcome {
	struct balance balance[SIDES];
	double moved;		/* keys */
};

static const char *const scheme_names[] = { "ring", "modulo", "ideal" };

static void placer_make(struct placer *placer, const struct service *service)
{
	*placer = (struct placer){
		.slots = allocate(service_taking_weight(service), sizeof(u32)),
		.keys[SCHEME_RING] = allocate(service->count, sizeof(u32)),
		.keys[SCHEME_MODULO] = allocate(service->count, sizeof(u32)),
		.ideals = service_ideals(service),
	};
	mapping_build(&placer->mapping, service);
	for (u32 i = 0; i < service->count; i++)
		for (u32 unit = 0; placer->ideals[i] && unit < service->backends[i].weight; unit++)
			placer->slots[placer->slot_count++] = i;
}

static void placer_free(struct placer *placer)
{
	mapping_free(&placer->mapping);
	free(placer->slots);
	free(placer->keys[SCHEME_RING]);
	free(placer->keys[SCHEME_MODULO]);
	free(placer->ideals);
}

static const struct backend *place(struct placer *placer, enum scheme scheme, u32 point)
{
	const struct backend *backends = placer->mapping.service->backends, *backend;

	if (!placer->slot_count)
		return NULL;
	backend = scheme == SCHEME_RING ? mapping_owner(&placer->mapping, point) :
					  &backends[placer->slots[point % placer->slot_count]];
	placer->keys[scheme][backend - backends]++;
	return backend;
}

static u32 key_point(const struct service *service, u32 key)
{
	struct endpoint client = { .address = match_address(&service->match),
				   .port = FIRST_PORT + key % CLIENT_PORTS };

	client.address.word[client.address.words - 1] = htonl(FIRST_CLIENT + key);
	return service_point(service, &client, service_vip(service).port);
}

static struct balance measure(const struct placer *placer, enum scheme scheme, u32 keys)
{
	struct balance balance = { .quietest = placer->slot_count ? INFINITY : 0 };

	for (size_t i = 0; i < placer->mapping.service->count; i++) {
		double load = 1;

		if (!placer->ideals[i])
			continue;
		if (scheme != SCHEME_IDEAL)
			load = placer->keys[scheme][i] / (placer->ideals[i] * keys);
		balance.busiest = fmax(balance.busiest, load);
		balance.quietest = fmin(balance.quietest, load);
	}
	return balance;
}

/* No scheme can move less than what the winners gain, or the losers lose. */
static double least_moved(const struct change *change, const struct placer placers[SIDES])
{
	double gained = 0, lost = 0;

	for_each_pair(pair, change) {
		double gain = (pair.after ? placers[AFTER].ideals[pair.to] : 0) -
			      (pair.before ? placers[BEFORE].ideals[pair.from] : 0);

		gained += fmax(gain, 0);
		lost += fmax(-gain, 0);
	}
	return fmin(fmax(gained, lost), 1);
}

static void run(const struct change *change, u32 keys, struct outcome outcomes[SCHEMES])
{
	struct placer placers[SIDES];

	placer_make(&placers[BEFORE], change->before);
	placer_make(&placers[AFTER], change->after);
	for (u32 key = 0; key < keys; key++) {
		u32 point = key_point(change->before, key);

		for (int scheme = 0; scheme < SCHEME_IDEAL; scheme++)
			outcomes[scheme].moved += !same_backend(place(&placers[BEFORE], scheme, point),
								place(&placers[AFTER], scheme, point));
	}
	outcomes[SCHEME_IDEAL].moved = least_moved(change, placers) * keys;
	for (int side = 0; side < SIDES; side++) {
		for (int scheme = 0; scheme < SCHEMES; scheme++)
			outcomes[scheme].balance[side] = measure(&placers[side], scheme, keys);
		placer_free(&placers[side]);
	}
}

static void put_balance(json_object *object, const char *key, struct balance balance)
{
	object = put(object, key, new_object());
	put_real(object, "busiest", balance.busiest);
	put_real(object, "quietest", balance.quietest);
}

static void print_outcomes_json(const struct change *change, u32 keys,
				const struct outcome *outcomes, const struct movement *movement)
{
	json_object *top = new_object();

	put_text(top, "name", change->before->name);
	put_count(top, "backends_before", change->before->count);
	put_count(top, "backends_after", change->after->count);
	put_count(top, "vnodes", change->before->options.vnodes);
	put_count(top, "keys", keys);
	put_real(top, "moved", movement->moved);
	put_real(top, "moved_between_unchanged", movement->between_unchanged);
	for (int scheme = 0; scheme < SCHEMES; scheme++) {
		json_object *object = put(top, scheme_names[scheme], new_object());

		put_balance(object, "before", outcomes[scheme].balance[BEFORE]);
		put_balance(object, "after", outcomes[scheme].balance[AFTER]);
		put_count(object, "keys_moved", llround(outcomes[scheme].moved));
		put_real(object, "moved", outcomes[scheme].moved / keys);
	}
	print_json(top, "\n");
}

static struct text balance_text(struct balance balance)
{
	return text_of("%.3f to %.3f", balance.quietest, balance.busiest);
}

static void print_outcomes(const struct change *change, u32 keys, const struct outcome *outcomes,
			   const struct movement *movement)
{
	struct table table = { .indent = "  ", .align = "lrrrr" };
	bool changes = change->kind != CHANGE_NONE;

	printf("%s%s, %s for each unit of weight, %s\n", count_of(change->before->count, "backend").s,
	       changes ? text_of(" before and %s after", grouped_text(change->after->count).s).s : "",
	       count_of(change->before->options.vnodes, "vnode").s, count_of(keys, "key").s);
	table_add(&table, "METHOD\t%s\tLOAD AFTER\tKEYS MOVED\tOF ALL",
		  changes ? "LOAD BEFORE" : "LOAD");
	for (int scheme = 0; scheme < SCHEMES; scheme++) {
		const struct outcome *outcome = &outcomes[scheme];

		table_add(&table, "%s\t%s", scheme_names[scheme],
			  balance_text(outcome->balance[BEFORE]).s);
		if (changes)
			table_add(&table, "%s\t%s\t%s", balance_text(outcome->balance[AFTER]).s,
				  grouped_text(llround(outcome->moved)).s,
				  percent_text(outcome->moved / keys).s);
		else
			table_add(&table, "\t\t");
	}
	table_print(&table);
	puts("Load is a backend's keys over its fair share, from the quietest to the busiest.");
	if (changes)
		printf("The ring moves %s of the hash space, and %s between unchanged backends.\n",
		       percent_text(movement->moved).s, percent_text(movement->between_unchanged).s);
}

static int simulate(struct cli *cli, const struct scenario *scenario, const struct change *change)
{
	struct outcome outcomes[SCHEMES] = {};
	const char *path = scenario->picture;
	struct movement movement;

	if (path && (change->kind == CHANGE_NONE ? draw_service(path, change->after, &cli->err) :
						   draw_change(path, change, &cli->err)))
		return -1;
	run(change, scenario->keys, outcomes);
	movement_measure(&movement, change, 0);
	(cli->json ? print_outcomes_json : print_outcomes)(change, scenario->keys, outcomes,
							   &movement);
	return 0;
}

int cmd_simulate(struct cli *cli)
{
	struct scenario scenario;
	struct plan plan;
	int result;

	if (words_accept(&cli->words, "balance"))
		return simulate_balance(cli);
	if (words_accept(&cli->words, "hashes"))
		return simulate_hashes(cli);

	result = scenario_parse(cli, &scenario);
	if (!result) {
		plan_make(&plan, &scenario.before, &scenario.after);
		result = simulate(cli, &scenario, plan.changes);
		plan_free(&plan);
	}
	scenario_free(&scenario);
	return result;
}
