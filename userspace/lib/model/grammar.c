// SPDX-License-Identifier: GPL-2.0
#include "model/grammar.h"

#include <strings.h>

#include "model/names.h"
#include "model/options.h"
#include "model/validate.h"
#include "syntax/lines.h"
#include "syntax/value.h"

struct reading {
	struct config *config;
	u64 limits_seen;
	bool family_given;	/* by the last service */
};

int parse_service_name(struct words *words, char name[RINGLB_NAME_SIZE])
{
	return parse_name(words, "a service's name", name);
}

static int parse_service_match(struct words *words, struct service *service)
{
	size_t start = words->next;

	if (!parse_match(words, &service->match))
		return 0;
	if (!parse_match(&(struct words){ words->word, words->count, start - 1, .err = &(struct error){} },
			 &service->match))
		return mistake(words->err, "the service has no name; put one before '%s'", service->name);
	return -1;
}

static int parse_service_words(struct words *words, struct service *service, bool *family_given)
{
	*service = (struct service){};
	if (parse_service_name(words, service->name) || parse_service_match(words, service))
		return -1;
	if (service->match.fwmark && words_accept(words, "ipv6"))
		service->match.addr.words = RINGLB_IPV6_WORDS;
	else
		*family_given = service->match.fwmark && words_accept(words, "ipv4");
	options_init(&service->options, ringlb_match_protocol(&service->match));
	return parse_options(words, &service->options);
}

int parse_service(struct words *words, struct service *service)
{
	return parse_service_words(words, service, &(bool){ false });
}

static int parse_weight(struct words *words, struct backend *backend)
{
	u32 weight;

	if (parse_number(words, 0, RINGLB_MAX_WEIGHT, &weight))
		return -1;
	backend->weight = (u16)weight;
	return 0;
}

static int parse_id(struct words *words, struct backend *backend)
{
	return parse_name(words, "an id", backend->id);
}

static int parse_state(struct words *words, struct backend *backend)
{
	int state = words_choose(words, "a state", state_names);

	if (state < 0)
		return -1;
	backend->state = state;
	backend->sets_state = true;
	backend->leaving = false;
	return 0;
}

static int parse_backup(struct words *words, struct backend *backend)
{
	int backup = words_choose(words, "a value of 'backup'", switch_names);

	backend->backup = backup > 0;
	return backup < 0 ? -1 : 0;
}

static int parse_health(struct words *words, struct backend *backend)
{
	const char *const verdicts[] = {
		health_names[RINGLB_HEALTH_UP], health_names[RINGLB_HEALTH_DOWN], NULL
	};
	int health = words_choose(words, "a health", verdicts);

	if (health < 0)
		return -1;
	backend->status.health = health;
	backend->sets_health = true;
	return 0;
}

static int parse_max_flows(struct words *words, struct backend *backend)
{
	backend->max_flows = 0;
	if (words_accept(words, "none"))
		return 0;
	return parse_number(words, 1, RINGLB_MAX_FLOWS, &backend->max_flows);
}

int parse_backend_options(struct words *words, struct backend *backend)
{
	static const char *const keywords[] = {
		"weight", "id", "state", "backup", "health", "max-flows", NULL
	};
	static int (*const parsers[])(struct words *, struct backend *) = {
		parse_weight, parse_id, parse_state, parse_backup, parse_health, parse_max_flows
	};
	u64 seen = 0;

	while (words_peek(words)) {
		int choice = words_choose_once(words, "a backend option", keywords, &seen);

		if (choice < 0 || parsers[choice](words, backend))
			return -1;
	}
	return 0;
}

int parse_backend(struct words *words, struct backend *backend)
{
	*backend = (struct backend){ .weight = 1 };
	if (parse_endpoint(words, PORT_OPTIONAL, &backend->at))
		return -1;
	return parse_backend_options(words, backend);
}

int parse_limit(struct words *words, struct limits *limits, u64 *seen)
{
	static const char *const keywords[] = { "max-flows", "max-ring-memory", NULL };
	int choice = words_choose_once(words, "a limit", keywords, seen);
	bool automatic;

	if (choice < 0)
		return -1;
	automatic = words_accept(words, "auto");
	if (choice == 0) {
		limits->max_flows = 0;
		return automatic ? 0 : parse_number(words, 1, RINGLB_MAX_FLOWS, &limits->max_flows);
	}
	limits->max_ring_memory = 0;
	return automatic ? 0 : parse_size(words, &limits->max_ring_memory);
}

static int read_service(struct words *words, unsigned int line, struct reading *reading)
{
	struct config *config = reading->config;
	struct service service;

	if (parse_service_words(words, &service, &reading->family_given) ||
	    config_has_room(config, words->err))
		return -1;
	service.line = line;
	config_add(config, &service);
	return 0;
}

static int read_backend(struct words *words, unsigned int line, struct reading *reading)
{
	struct config *config = reading->config;
	struct service *service;
	struct backend backend;

	if (!config->count)
		return mistake(words->err, "'backend' comes before any service; put a 'service' line above it");
	service = &config->services[config->count - 1];
	if (parse_backend(words, &backend) || service_has_room(service, words->err))
		return -1;
	backend.line = line;
	if (!reading->family_given)
		service_follow_backend(service, &backend);
	service_add(service, &backend);
	return 0;
}

static int read_statement(struct words *words, unsigned int line, void *context)
{
	static const char *const keywords[] = {
		"service", "backend", "max-flows", "max-ring-memory", NULL
	};
	struct reading *reading = context;

	if (words_accept(words, "service"))
		return read_service(words, line, reading);
	if (words_accept(words, "backend"))
		return read_backend(words, line, reading);
	if (words_accept(words, "-A"))
		return mistake(words->err, "'-A' starts a rule of ipvsadm; convert the file with 'ringctl import ipvs'");
	if (words_accept(words, "global_defs") || words_accept(words, "virtual_server"))
		return mistake(words->err, "this line is keepalived's; convert the file with 'ringctl import keepalived'");
	if (words_choose(words, "a word that starts a line", keywords) < 0)
		return -1;
	words->next--;
	if (parse_limit(words, &reading->config->limits, &reading->limits_seen))
		return -1;
	return words_end(words);
}

int config_read(FILE *in, struct config *config, struct error *err)
{
	struct reading reading = { .config = config };

	*config = (struct config){};
	if (!lines_read(in, read_statement, &reading, err) && !config_validate(config, err))
		return 0;
	config_free(config);
	return -1;
}

void backend_write(FILE *out, const struct backend *backend)
{
	fprintf(out, "backend %s", endpoint_text(&backend->at).s);
	if (backend->weight != 1)
		fprintf(out, " weight %u", backend->weight);
	if (*backend->id)
		fprintf(out, " id %s", backend->id);
	if (backend->state != RINGLB_STATE_ACTIVE)
		fprintf(out, " state %s", name_of(state_names, backend->state));
	if (backend->backup)
		fputs(" backup on", out);
	if (backend->max_flows)
		fprintf(out, " max-flows %u", backend->max_flows);
	if (backend->sets_health)
		fprintf(out, " health %s", name_of(health_names, backend->status.health));
}

/* Whether its backends, read in any order, would give a mark another family. */
static bool needs_family(const struct service *service)
{
	for_each_backend(backend, service)
		if (backend->at.address.words != service->match.addr.words)
			return true;
	return !service->count && !ringlb_is_ipv4(service->match.addr.words);
}

void service_write(FILE *out, const struct service *service)
{
	fprintf(out, "service %s %s", service->name, match_text(&service->match).s);
	if (service->match.fwmark && needs_family(service))
		fputs(ringlb_is_ipv4(service->match.addr.words) ? " ipv4" : " ipv6", out);
	options_write(out, service);
}

struct text max_flows_text(const struct limits *limits)
{
	return limits->max_flows ? text_of("%u", limits->max_flows) : text_of("auto");
}

struct text max_ring_memory_text(const struct limits *limits)
{
	return limits->max_ring_memory ? size_text(limits->max_ring_memory) : text_of("auto");
}

void config_write(FILE *out, const struct config *config)
{
	const struct limits *limits = &config->limits;
	bool started = limits->max_flows || limits->max_ring_memory;

	if (limits->max_flows)
		fprintf(out, "max-flows %s\n", max_flows_text(limits).s);
	if (limits->max_ring_memory)
		fprintf(out, "max-ring-memory %s\n", max_ring_memory_text(limits).s);

	for_each_service(service, config) {
		if (started)
			fputc('\n', out);
		started = true;
		service_write(out, service);
		fputc('\n', out);
		for_each_backend(backend, service) {
			fputs("    ", out);
			backend_write(out, backend);
			fputc('\n', out);
		}
	}
}
