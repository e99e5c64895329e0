// SPDX-License-Identifier: GPL-2.0
#include "cmd/scenario.h"

#include "model/grammar.h"
#include "model/options.h"
#include "model/validate.h"
#include "output/picture.h"
#include "shared/ring.h"
#include "syntax/value.h"

#define DEFAULT_BACKENDS	10
#define DEFAULT_KEYS		100000
#define INVENTED_VIP		0xc0000201	/* 192.0.2.1 */
#define INVENTED_NETWORK	0x0a000000	/* 10.0.0.0 */
#define INVENTED_PORT		80

enum keyword {
	KEY_BACKENDS, KEY_FILE, KEY_SERVICE, KEY_KEYS, KEY_SVG,
	KEY_VNODES, KEY_SEED, KEY_HASH,
	KEY_ADD, KEY_DEL, KEY_DRAIN, KEY_WEIGHT,
};

static const char *const keywords[] = {
	"backends", "file", "service", "keys", "svg",
	"vnodes", "seed", "hash",
	"add", "del", "drain", "weight", NULL
};

struct step {
	enum keyword verb;
	struct endpoint at;	/* all 0 if none is named */
	u32 weight;
};

/* The words, all read before any is acted on, so that their order is free. */
struct script {
	u32 backends;
	const char *path;
	char name[RINGLB_NAME_SIZE];
	struct options options;
	u64 options_seen;
	u64 seen;
	struct step *steps;
	size_t count;
};

static struct endpoint invented(u32 address)
{
	return (struct endpoint){ { RINGLB_IPV4_WORDS, { htonl(address) } }, INVENTED_PORT };
}

struct service *scenario_invent(struct config *config, u32 backends)
{
	struct endpoint vip = invented(INVENTED_VIP);
	struct service service = {
		.name = "simulation",
		.match = match_of(IPPROTO_TCP, &vip.address, vip.port, vip.port),
	};

	options_init(&service.options, IPPROTO_TCP);
	for (u32 i = 1; i <= backends; i++)
		service_add(&service,
			    &(struct backend){ .at = invented(INVENTED_NETWORK + i), .weight = 1 });
	return config_add(config, &service);
}

static int parse_step(struct words *words, enum keyword verb, struct script *script)
{
	const char *next = words_peek(words);
	struct step step = { .verb = verb };

	if (next && strpbrk(next, ".:") && parse_endpoint(words, PORT_OPTIONAL, &step.at))
		return -1;
	if (verb == KEY_WEIGHT && parse_number(words, 0, RINGLB_MAX_WEIGHT, &step.weight))
		return -1;
	script->steps = grow(script->steps, script->count, sizeof(step));
	script->steps[script->count++] = step;
	return 0;
}

static int parse_word(struct words *words, struct script *script, struct scenario *scenario)
{
	int keyword = words_choose_once(words, "a word of 'simulate'", keywords, &script->seen);

	/* Changes may be repeated. */
	script->seen &= (1U << KEY_ADD) - 1;
	switch (keyword) {
	case -1:
		return -1;
	case KEY_BACKENDS:
		return parse_number(words, 1, RINGLB_MAX_BACKENDS, &script->backends);
	case KEY_FILE:
		script->path = words_take(words, "a file, or '-'");
		return script->path ? 0 : -1;
	case KEY_SERVICE:
		return parse_service_name(words, script->name);
	case KEY_KEYS:
		return parse_number(words, 1, MAX_KEYS, &scenario->keys);
	case KEY_SVG:
		return parse_picture(words, &scenario->picture);
	case KEY_VNODES:
	case KEY_SEED:
	case KEY_HASH:
		words->next--;
		return parse_option(words, &script->options, &script->options_seen);
	default:
		return parse_step(words, keyword, script);
	}
}

static int load_service(struct cli *cli, const struct script *script, struct config *config)
{
	struct service *service;
	struct config file;

	if (script->backends)
		return mistake(&cli->err, "'backends' and 'file' both say what to start from; keep one");
	if (cli_read_config(cli, script->path, &file))
		return -1;
	service = *script->name ? config_find(&file, script->name) :
		  file.count == 1 ? file.services : NULL;
	if (service)
		config_copy(config, &(struct config){ .services = service, .count = 1 });
	else if (*script->name)
		error_set(&cli->err, STATUS_MISTAKE, 0, "%s: there is no service '%s'; check its name",
			  file_name(script->path), script->name);
	else
		error_set(&cli->err, STATUS_MISTAKE, 0,
			  "%s: there are %zu services; choose one with 'service NAME'",
			  file_name(script->path), file.count);
	config_free(&file);
	return service ? 0 : -1;
}

static int make_before(struct cli *cli, const struct script *script, struct config *config)
{
	if (script->path && load_service(cli, script, config))
		return -1;
	if (!script->path && *script->name)
		return mistake(&cli->err, "'service' chooses from a file; add 'file FILE'");
	if (!script->path)
		scenario_invent(config, script->backends ?: DEFAULT_BACKENDS);
	for_each_option(option)
		if (script->options_seen & 1ULL << (option - service_options))
			option_put(option, &config->services->options,
				   option_get(option, &script->options));
	return config_validate(config, &cli->err);
}

/* With no address, the one after the last. */
static int add_step(struct service *service, struct endpoint at, struct error *err)
{
	if (!at.address.words && service->count) {
		__be32 *low;

		at = service->backends[service->count - 1].at;
		low = &at.address.word[at.address.words - 1];
		*low = htonl(ntohl(*low) + 1);
	}
	if (!at.address.words)
		return mistake(err, "service '%s' has no backend to follow; give 'add' an address",
			       service->name);
	if (service_has_room(service, err))
		return -1;
	service_add(service, &(struct backend){ .at = at, .weight = 1 });
	service_sort(service);
	return 0;
}

/* With no address, the first that is active. */
static struct backend *step_target(struct cli *cli, const struct service *service,
				   const struct step *step)
{
	if (step->at.address.words)
		return cli_backend(cli, service, &step->at);
	for_each_backend(backend, service)
		if (backend->state == RINGLB_STATE_ACTIVE)
			return backend;
	error_set(&cli->err, STATUS_MISTAKE, 0, "no backend is left for '%s'; start with more",
		  keywords[step->verb]);
	return NULL;
}

static int take_step(struct cli *cli, struct service *service, const struct step *step)
{
	struct backend *backend;

	if (step->verb == KEY_ADD)
		return add_step(service, step->at, &cli->err);
	backend = step_target(cli, service, step);
	if (!backend)
		return -1;
	if (step->verb == KEY_DEL) {
		service_remove(service, backend);
	} else if (step->verb == KEY_DRAIN) {
		backend->state = RINGLB_STATE_DRAINING;
		backend->sets_state = true;
	} else {
		backend->weight = (u16)step->weight;
	}
	return 0;
}

static int run_script(struct cli *cli, struct script *script, struct scenario *scenario)
{
	while (words_peek(&cli->words))
		if (parse_word(&cli->words, script, scenario))
			return -1;
	if (make_before(cli, script, &scenario->before))
		return -1;
	config_copy(&scenario->after, &scenario->before);
	for (size_t i = 0; i < script->count; i++)
		if (take_step(cli, scenario->after.services, &script->steps[i]))
			return -1;
	return config_validate(&scenario->after, &cli->err);
}

int scenario_parse(struct cli *cli, struct scenario *scenario)
{
	struct script script = {};
	int result;

	*scenario = (struct scenario){ .keys = DEFAULT_KEYS };
	result = run_script(cli, &script, scenario);
	free(script.steps);
	return result;
}

void scenario_free(struct scenario *scenario)
{
	config_free(&scenario->before);
	config_free(&scenario->after);
}
