// SPDX-License-Identifier: GPL-2.0
#include "model/config.h"

#include "shared/tier.h"

const u32 handshake_bounds[] = RINGLB_HANDSHAKE_BOUNDS;

u64 evidence_handshakes(const struct evidence *evidence)
{
	u64 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(evidence->handshakes); i++)
		count += evidence->handshakes[i];
	return count;
}

struct text backend_identity(const struct backend *backend)
{
	return *backend->id ? text_of("%s", backend->id) : endpoint_text(&backend->at);
}

struct text backend_label(const struct backend *backend)
{
	struct text at = endpoint_text(&backend->at);

	return *backend->id ? text_of("%s (%s)", at.s, backend->id) : at;
}

struct backend *service_add(struct service *service, const struct backend *backend)
{
	service->backends = grow(service->backends, service->count, sizeof(*backend));
	service->backends[service->count] = *backend;
	return &service->backends[service->count++];
}

void service_remove(struct service *service, struct backend *backend)
{
	size_t later = --service->count - (backend - service->backends);

	memmove(backend, backend + 1, later * sizeof(*backend));
}

static int find_backend(const void *at, const void *backend)
{
	return endpoint_compare(at, &((const struct backend *)backend)->at);
}

static int compare_backends(const void *left, const void *right)
{
	const struct backend *a = left, *b = right;

	return endpoint_compare(&a->at, &b->at) ?: COMPARE(a->line, b->line);
}

void service_sort(struct service *service)
{
	sort(service->backends, service->count, sizeof(struct backend), compare_backends);
}

struct backend *service_find(const struct service *service, const struct endpoint *at)
{
	return search(at, service->backends, service->count, sizeof(struct backend), find_backend);
}

struct backend *service_find_target(const struct service *service, const struct endpoint *target)
{
	return service_find(service, target) ?:
	       service_find(service, &(struct endpoint){ .address = target->address });
}

struct identified {
	struct text identity;
	const struct backend *backend;
};

static int compare_identities(const void *left, const void *right)
{
	const struct identified *a = left, *b = right;

	return strcmp(a->identity.s, b->identity.s) ?: COMPARE(a->backend->line, b->backend->line);
}

const struct backend **service_by_identity(const struct service *service)
{
	const struct backend **order = allocate(service->count, sizeof(struct backend *));
	struct identified *all = allocate(service->count, sizeof(*all));

	for (size_t i = 0; i < service->count; i++) {
		all[i].backend = &service->backends[i];
		all[i].identity = backend_identity(all[i].backend);
	}
	sort(all, service->count, sizeof(*all), compare_identities);
	for (size_t i = 0; i < service->count; i++)
		order[i] = all[i].backend;
	free(all);
	return order;
}

u64 service_weight(const struct service *service)
{
	u64 weight = 0;

	for_each_backend(backend, service)
		weight += backend->weight;
	return weight;
}

u64 service_vnodes(const struct service *service)
{
	return service_weight(service) * service->options.vnodes;
}

static struct ringlb_standing standing(const struct backend *backend)
{
	return (struct ringlb_standing){
		.weight = backend->weight,
		.draining = backend->state != RINGLB_STATE_ACTIVE,
		.tier = { backend->backup, backend->status.health },
	};
}

static struct ringlb_tier serving_tier(const struct service_status *status)
{
	if (status->health_ignored)
		return (struct ringlb_tier){ status->on_backups, RINGLB_HEALTH_DOWN };
	return (struct ringlb_tier){
		status->on_backups, status->on_checking ? RINGLB_HEALTH_CHECKING : RINGLB_HEALTH_UP
	};
}

/* Whether it takes new flows, warm-up and the bound aside. */
bool service_takes(const struct service *service, const struct backend *backend)
{
	return ringlb_is_usable(standing(backend), serving_tier(&service->status));
}

bool service_resets(const struct service *service, const struct backend *backend)
{
	return service->options.on_down == RINGLB_ON_DOWN_RESET &&
	       ringlb_is_out(standing(backend).tier, serving_tier(&service->status));
}

size_t service_usable_count(const struct service *service)
{
	size_t count = 0;

	for_each_backend(backend, service)
		count += service_takes(service, backend);
	return service->status.health_ignored ? 0 : count;
}

size_t service_healthy_count(const struct service *service)
{
	size_t count = 0;

	for_each_backend(backend, service)
		count += backend->status.health == RINGLB_HEALTH_UP;
	return count;
}

void service_judge_health(struct service *service)
{
	struct ringlb_census census = {};
	struct ringlb_tier tier;

	for_each_backend(backend, service)
		ringlb_census_add(&census, standing(backend));
	tier = ringlb_serving_tier(&census, service->options.all_down,
				   serving_tier(&service->status));
	service->status.on_backups = tier.backup;
	service->status.on_checking = tier.health == RINGLB_HEALTH_CHECKING;
	service->status.health_ignored = tier.health == RINGLB_HEALTH_DOWN;
}

struct endpoint service_vip(const struct service *service)
{
	return (struct endpoint){ match_address(&service->match), service->match.range[0].first };
}

u8 service_protocol(const struct service *service)
{
	return ringlb_match_nth_protocol(&service->match, 0);
}

void service_follow_backend(struct service *service, const struct backend *backend)
{
	if (service->match.fwmark && !service->count && ringlb_is_ipv4(service->match.addr.words))
		service->match.addr.words = backend->at.address.words;
}

#define COPY_OPTION(id, revision, type, field, ...)	.field = service->options.field,

struct ringlb_options service_shared(const struct service *service)
{
	return (struct ringlb_options){
		.match = service->match,
		.snat_first = address_shared(&service->options.snat_first),
		.snat_last = address_shared(&service->options.snat_last),
		.checker = options_checker(&service->options),
		RINGLB_OPTIONS(COPY_OPTION)
	};
}

struct text service_address_text(const struct service *service)
{
	return match_target_text(&service->match);
}

struct service *config_add(struct config *config, const struct service *service)
{
	config->services = grow(config->services, config->count, sizeof(*service));
	config->services[config->count] = *service;
	return &config->services[config->count++];
}

struct service *config_add_copy(struct config *config, const struct service *service)
{
	struct service *twin = config_add(config, service);

	twin->backends = NULL;
	twin->count = 0;
	for_each_backend(backend, service)
		service_add(twin, backend);
	return twin;
}

void config_remove(struct config *config, struct service *service)
{
	size_t later = --config->count - (service - config->services);

	free(service->backends);
	memmove(service, service + 1, later * sizeof(*service));
}

static int find_service(const void *name, const void *service)
{
	return strcmp(name, ((const struct service *)service)->name);
}

static int compare_names(const void *left, const void *right)
{
	const struct service *a = left, *b = right;

	return strcmp(a->name, b->name) ?: COMPARE(a->line, b->line);
}

void config_sort(struct config *config)
{
	sort(config->services, config->count, sizeof(struct service), compare_names);
	for_each_service(service, config)
		service_sort(service);
}

struct service *config_find(const struct config *config, const char *name)
{
	return search(name, config->services, config->count, sizeof(struct service), find_service);
}

u64 config_flows(const struct config *config)
{
	u64 flows = 0;

	for_each_service(service, config)
		flows += service->status.flows;
	return flows;
}

void config_copy(struct config *copy, const struct config *config)
{
	*copy = (struct config){ .limits = config->limits };
	for_each_service(service, config)
		config_add_copy(copy, service);
}

void config_free(struct config *config)
{
	for_each_service(service, config)
		free(service->backends);
	free(config->services);
	*config = (struct config){};
}

bool options_need_ringd(const struct options *options)
{
	return options->check.method.kind != CHECK_NONE || options->announce;
}

enum ringlb_checker options_checker(const struct options *options)
{
	if (check_is(&options->check, KINDS_RUN))
		return RINGLB_CHECKER_DAEMON;
	return check_is(&options->check, KIND(NONE)) ? RINGLB_CHECKER_NONE : RINGLB_CHECKER_EXTERNAL;
}

bool limits_equal(const struct limits *a, const struct limits *b)
{
	return a->max_flows == b->max_flows && a->max_ring_memory == b->max_ring_memory;
}
