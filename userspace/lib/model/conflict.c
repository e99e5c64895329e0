// SPDX-License-Identifier: GPL-2.0
/* The rules between services. Each sorts and sweeps, so a large file stays quick. */
#include "model/names.h"
#include "model/validate.h"

/* Ports of one address that a service listens on, or that it sends to. */
struct span {
	struct service *service;
	struct backend *backend;
	const struct address *address;
	u8 protocol;
	u16 first;
	u16 last;
};

static struct span span_of(struct service *service, struct backend *backend)
{
	bool gue = backend && service->options.mode == RINGLB_MODE_GUE;
	u16 port = gue ? service->options.gue_port : backend ? backend->at.port : 0;

	return (struct span){
		.service = service,
		.backend = backend,
		.address = backend ? &backend->at.address : &service->at.address,
		.protocol = gue ? IPPROTO_UDP : service->protocol,
		.first = port ?: service->at.port,
		.last = port ?: service->port_end,
	};
}

static int compare_hosts(const struct span *a, const struct span *b)
{
	return COMPARE(a->protocol, b->protocol) ?: address_compare(a->address, b->address);
}

/* 0 if they share a port. */
static int compare_apart(const struct span *a, const struct span *b)
{
	return compare_hosts(a, b) ?: (a->first > b->last) - (a->last < b->first);
}

static int compare_starts(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return compare_hosts(a, b) ?: COMPARE(a->first, b->first);
}

/* Of the two, the one that a later span is more likely to meet. */
static struct span farthest(struct span reach, struct span next)
{
	return reach.service && !compare_hosts(&reach, &next) && reach.last >= next.last ? reach :
											   next;
}

static struct text describe(const struct service *service)
{
	return text_of("'%s' (%s %s%s)", service->name, protocol_name(service->protocol),
		       service_address_text(service).s,
		       service->line ? text_of(", line %u", service->line).s : "");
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
	struct span reach = {};
	int result = 0;

	for (size_t i = 0; i < config->count && !result; i++) {
		struct span next = span_of(order[i], NULL);

		if (reach.service && !compare_apart(&reach, &next))
			result = report_overlap(reach.service, next.service, found, context);
		reach = farthest(reach, next);
	}
	free(order);
	return result;
}

static int report_backend(const struct span *span, struct service *other, const char *fault,
			  const char *mend, conflict_fn *found, void *context)
{
	struct conflict conflict = {
		.service = span->service, .backend = span->backend, .other = other
	};

	error_set(&conflict.error, STATUS_MISTAKE, 0, "backend '%s' %s service %s; %s",
		  endpoint_text(&span->backend->at).s, fault, describe(other).s, mend);
	conflict.error.line = span->backend->line;
	return found(&conflict, context);
}

/* @modes has a bit for each mode whose backends are wanted. */
static struct span *backend_spans(const struct config *config, u32 modes, size_t *count)
{
	struct span *spans = NULL;

	*count = 0;
	for_each_service(service, config) {
		if (!(modes & 1U << service->options.mode))
			continue;
		for_each_backend(backend, service) {
			spans = grow(spans, *count, sizeof(*spans));
			spans[(*count)++] = span_of(service, backend);
		}
	}
	return spans;
}

static int find_listener(const void *span, const void *service)
{
	struct span listener = span_of(*(struct service *const *)service, NULL);

	return compare_apart(span, &listener);
}

int config_find_loops(const struct config *config, conflict_fn *found, void *context)
{
	struct service **order = config_by_place(config);
	size_t count;
	struct span *spans = backend_spans(config, 1U << RINGLB_MODE_NAT | 1U << RINGLB_MODE_GUE,
					   &count);
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		struct service **listener = search(&spans[i], order, config->count,
						   sizeof(struct service *), find_listener);

		if (listener)
			result = report_backend(&spans[i], *listener, "is itself the address of",
						"give a real server's address", found, context);
	}
	free(spans);
	free(order);
	return result;
}

static int sweep_sharing(const struct span *spans, size_t count, conflict_fn *found,
			 void *context)
{
	struct span reach = {}, exclusive_reach = {};
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		bool exclusive = spans[i].service->options.exclusive;
		struct span rival = exclusive ? reach : exclusive_reach;

		if (rival.service && !compare_apart(&rival, &spans[i]))
			result = report_backend(&spans[i], rival.service,
						"shares a port with a backend of",
						"'exclusive-backends' needs ports that are reached in only one way",
						found, context);
		reach = farthest(reach, spans[i]);
		if (exclusive)
			exclusive_reach = farthest(exclusive_reach, spans[i]);
	}
	return result;
}

int config_find_sharing(const struct config *config, conflict_fn *found, void *context)
{
	bool any = false;
	struct span *spans;
	size_t count;
	int result;

	for_each_service(service, config)
		any |= service->options.exclusive;
	if (!any)
		return 0;

	spans = backend_spans(config, 1U << RINGLB_MODE_NAT, &count);
	sort(spans, count, sizeof(*spans), compare_starts);
	result = sweep_sharing(spans, count, found, context);
	free(spans);
	return result;
}
