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
};

int parse_service_name(struct words *words, char name[RINGLB_NAME_SIZE])
{
	return parse_name(words, "a service's name", name);
}

int parse_protocol(struct words *words, u8 *protocol)
{
	const char *names[ARRAY_SIZE(ringlb_protocols) + 1] = {};
	int choice;

	for (size_t i = 0; i < ARRAY_SIZE(ringlb_protocols); i++)
		names[i] = ringlb_protocols[i].name;
	choice = words_choose(words, "a protocol", names);
	if (choice < 0)
		return -1;
	*protocol = ringlb_protocols[choice].number;
	return 0;
}

static int parse_service_protocol(struct words *words, struct service *service)
{
	if (!parse_protocol(words, &service->protocol))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(ringlb_protocols); i++)
		if (!strcasecmp(service->name, ringlb_protocols[i].name))
			return mistake(words->err, "the service has no name; put one before '%s'",
				       service->name);
	return -1;
}

int parse_service(struct words *words, struct service *service)
{
	*service = (struct service){};
	if (parse_service_name(words, service->name) || parse_service_protocol(words, service) ||
	    parse_endpoint(words, PORT_REQUIRED, &service->at, &service->port_end))
		return -1;
	options_init(&service->options, service->protocol);
	return parse_options(words, &service->options);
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

int parse_backend_options(struct words *words, struct backend *backend)
{
	static const char *const keywords[] = { "weight", "id", "state", "backup", "health", NULL };
	static int (*const parsers[])(struct words *, struct backend *) = {
		parse_weight, parse_id, parse_state, parse_backup, parse_health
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
	if (parse_endpoint(words, PORT_OPTIONAL, &backend->at, NULL))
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

static int read_service(struct words *words, unsigned int line, struct config *config)
{
	struct service service;

	if (parse_service(words, &service) || config_has_room(config, words->err))
		return -1;
	service.line = line;
	config_add(config, &service);
	return 0;
}

static int read_backend(struct words *words, unsigned int line, struct config *config)
{
	struct service *service;
	struct backend backend;

	if (!config->count)
		return mistake(words->err, "'backend' comes before any service; put a 'service' line above it");
	service = &config->services[config->count - 1];
	if (parse_backend(words, &backend) || service_has_room(service, words->err))
		return -1;
	backend.line = line;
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
		return read_service(words, line, reading->config);
	if (words_accept(words, "backend"))
		return read_backend(words, line, reading->config);
	if (words_accept(words, "-A"))
		return mistake(words->err, "'-A' starts a rule of ipvsadm; convert the file with 'ringctl import ipvs'");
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
	if (backend->sets_health)
		fprintf(out, " health %s", name_of(health_names, backend->status.health));
}

void service_write(FILE *out, const struct service *service)
{
	fprintf(out, "service %s %s %s", service->name, protocol_name(service->protocol),
		service_address_text(service).s);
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
