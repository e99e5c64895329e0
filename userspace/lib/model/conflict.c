// SPDX-License-Identifier: GPL-2.0
#include "model/conflict.h"

#include "model/names.h"
#include "shared/rules.h"

/* Ports of one address that a service listens on, or that it sends to. */
struct ports {
	struct service *service;
	struct backend *backend;
	const struct address *address;
	struct ringlb_span span;
};

static int compare_hosts(const struct ports *a, const struct ports *b)
{
	return COMPARE(ringlb_span_protocol(a->span), ringlb_span_protocol(b->span)) ?:
	       address_compare(a->address, b->address);
}

static int compare_starts(const void *left, const void *right)
{
	const struct ports *a = left, *b = right;

	return compare_hosts(a, b) ?: COMPARE(a->span.first, b->span.first);
}

static struct text describe(const struct service *service)
{
	struct text origin = {};

	if (service->file)
		origin = text_of(", %s:%u", basename(service->file), service->line);
	else if (service->line)
		origin = text_of(", line %u", service->line);
	return text_of("'%s' (%s %s%s)", service->name, protocol_name(service->protocol),
		       service_address_text(service).s, origin.s);
}

static int report_overlap(struct service *a, struct service *b, conflict_fn *found, void *context)
{
	struct conflict conflict = {
		.service = a->line > b->line ? a : b,
		.other = a->line > b->line ? b : a,
	};

	error_set(&conflict.error, STATUS_MISTAKE, 0,
		  "service %s overlaps service %s; give one of them another address or other ports",
		  describe(conflict.service).s, describe(conflict.other).s);
	conflict.error.line = conflict.service->line;
	return found(&conflict, context);
}

int config_find_overlaps(const struct config *config, conflict_fn *found, void *context)
{
	struct service **order = config_by_place(config);
	struct ringlb_sweep sweep = {};
	int result = 0;

	for (size_t i = 0; i < config->count && !result; i++) {
		struct ringlb_use use = { service_span(order[i]), true, order[i] };
		const void *rival;

		if (i && address_compare(&order[i - 1]->at.address, &order[i]->at.address))
			sweep = (struct ringlb_sweep){};
		rival = ringlb_sweep_next(&sweep, &use);
		if (rival)
			result = report_overlap((struct service *)rival, order[i], found, context);
	}
	free(order);
	return result;
}

static int report_backend(const struct ports *ports, struct service *other, const char *fault,
			  const char *mend, conflict_fn *found, void *context)
{
	struct conflict conflict = {
		.service = ports->service, .backend = ports->backend, .other = other
	};

	error_set(&conflict.error, STATUS_MISTAKE, 0, "backend '%s' %s service %s; %s",
		  endpoint_text(&ports->backend->at).s, fault, describe(other).s, mend);
	conflict.error.line = ports->backend->line;
	return found(&conflict, context);
}

typedef bool span_fn(const struct ringlb_options *opts, u16 port, struct ringlb_span *span);

/* The ports of each backend for which @span_of gives any. */
static struct ports *backend_ports(const struct config *config, span_fn *span_of, size_t *count)
{
	struct ports *all = NULL;

	*count = 0;
	for_each_service(service, config) {
		struct ringlb_options shared = service_shared(service);

		for_each_backend(backend, service) {
			struct ports ports = { service, backend, &backend->at.address };

			if (!span_of(&shared, backend->at.port, &ports.span))
				continue;
			all = grow(all, *count, sizeof(*all));
			all[(*count)++] = ports;
		}
	}
	return all;
}

static int find_listener(const void *key, const void *candidate)
{
	const struct service *service = *(struct service *const *)candidate;
	struct ports listener = { .address = &service->at.address, .span = service_span(service) };
	const struct ports *ports = key;

	if (compare_hosts(ports, &listener) || !ringlb_spans_meet(ports->span, listener.span))
		return compare_starts(ports, &listener);
	return 0;
}

int config_find_loops(const struct config *config, conflict_fn *found, void *context)
{
	struct service **order = config_by_place(config);
	size_t count;
	struct ports *all = backend_ports(config, ringlb_loop_span, &count);
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		struct service **listener = search(&all[i], order, config->count,
						   sizeof(struct service *), find_listener);

		if (listener)
			result = report_backend(&all[i], *listener, "is itself the address of",
						"give a real server's address", found, context);
	}
	free(all);
	free(order);
	return result;
}

static int sweep_sharing(const struct ports *all, size_t count, conflict_fn *found, void *context)
{
	struct ringlb_sweep sweep = {};
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		struct ringlb_use use = { all[i].span, all[i].service->options.exclusive, &all[i] };
		const struct ports *rival;

		if (i && compare_hosts(&all[i - 1], &all[i]))
			sweep = (struct ringlb_sweep){};
		rival = ringlb_sweep_next(&sweep, &use);
		if (rival)
			result = report_backend(&all[i], rival->service,
						"shares a port with a backend of",
						"'exclusive-backends' needs ports that are reached in only one way",
						found, context);
	}
	return result;
}

int config_find_sharing(const struct config *config, conflict_fn *found, void *context)
{
	struct ports *all;
	bool any = false;
	size_t count;
	int result;

	for_each_service(service, config)
		any |= service->options.exclusive;
	if (!any)
		return 0;

	all = backend_ports(config, ringlb_reply_span, &count);
	sort(all, count, sizeof(*all), compare_starts);
	result = sweep_sharing(all, count, found, context);
	free(all);
	return result;
}
