// SPDX-License-Identifier: GPL-2.0
#include "model/conflict.h"

#include "shared/nesting.h"
#include "shared/rules.h"

/* Ports of one address that a service sends to. */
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
	return text_of("'%s' (%.120s%s)", service->name, match_text(&service->match).s, origin.s);
}

static int report_overlap(struct service *a, struct service *b, conflict_fn *found, void *context)
{
	struct conflict conflict = {
		.service = a->line > b->line ? a : b,
		.other = a->line > b->line ? b : a,
	};

	error_set(&conflict.error, STATUS_MISTAKE, 0,
		  "service %s overlaps service %s; %s",
		  describe(conflict.service).s, describe(conflict.other).s,
		  a->match.fwmark ? "give one of them another mark, or write 'ipv6' after the mark if it is for IPv6" :
		  "give one of them another address or other ports, or only protocols and ports that lie inside the other's");
	conflict.error.line = conflict.service->line;
	return found(&conflict, context);
}

/* Those of all services, or of those that stay, nested, in an array for the caller to free. */
static struct ringlb_stake *stakes_of(const struct config *config, bool all, size_t *count)
{
	struct ringlb_stake *stakes;
	size_t room = 0;

	for_each_service(service, config)
		room += ringlb_stakes_of(&service->match, service, NULL);
	stakes = allocate(room, sizeof(*stakes));
	*count = 0;
	for_each_service(service, config)
		if (all || !service->leaving)
			*count += ringlb_stakes_of(&service->match, service, stakes + *count);
	ringlb_stakes_nest(stakes, *count);
	return stakes;
}

int config_find_overlaps(const struct config *config, conflict_fn *found, void *context)
{
	size_t count;
	struct ringlb_stake *stakes = stakes_of(config, true, &count);
	int result = 0;

	for (size_t i = 0; i < count && !result; i++)
		if (stakes[i].rival)
			result = report_overlap(stakes[i].rival->service, stakes[i].service, found, context);
	free(stakes);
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

typedef bool span_fn(const struct ringlb_options *opts, u16 port, unsigned int n,
		     struct ringlb_span *span);

/* The ports of each backend for which @span_of gives any. */
static struct ports *backend_ports(const struct config *config, span_fn *span_of, size_t *count)
{
	struct ports *all = NULL;

	*count = 0;
	for_each_service(service, config) {
		struct ringlb_options shared = service_shared(service);

		for_each_backend(backend, service) {
			struct ports ports = { service, backend, &backend->at.address };

			for (unsigned int n = 0; span_of(&shared, backend->at.port, n, &ports.span); n++) {
				all = grow(all, *count, sizeof(*all));
				all[(*count)++] = ports;
			}
		}
	}
	return all;
}

/* The outermost stakes, which share no port, and the sizes of prefix among them. */
struct listeners {
	struct ringlb_stake *stakes;
	size_t count;
	u8 host_bits[32 * RINGLB_IPV6_WORDS + 1];
	size_t sizes;
};

static struct listeners listeners_of(const struct config *config, bool leaving_too)
{
	struct listeners all = {};
	size_t count;

	all.stakes = stakes_of(config, leaving_too, &count);
	for_each_of(struct ringlb_stake, stake, all.stakes, count) {
		if (!memchr(all.host_bits, stake->match->host_bits, all.sizes))
			all.host_bits[all.sizes++] = stake->match->host_bits;
		if (!stake->outer)
			all.stakes[all.count++] = *stake;
	}
	return all;
}

static int compare_listeners(const void *left, const void *right)
{
	const struct ringlb_stake *a = left, *b = right;

	return ringlb_site_cmp(a->match, b->match) ?:
	       (a->span.first > b->span.last) - (a->span.last < b->span.first);
}

/* One that has a port of @span at all the addresses that @host_bits leaves open around @addr. */
static const struct ringlb_stake *find_listener(const struct listeners *all, struct ringlb_addr addr,
						u8 host_bits, struct ringlb_span span)
{
	struct ringlb_match site = {};
	const struct ringlb_stake key = { &site, .span = span }, *found = NULL;

	for (size_t i = 0; i < all->sizes && !found; i++) {
		site.host_bits = all->host_bits[i];
		site.addr = ringlb_prefix_of(addr.word, addr.words, site.host_bits);
		if (site.host_bits >= host_bits)
			found = search(&key, all->stakes, all->count, sizeof(key), compare_listeners);
	}
	return found;
}

int config_find_shadows(const struct config *config, conflict_fn *found, void *context)
{
	struct listeners staying = listeners_of(config, false);
	size_t count;
	struct ringlb_stake *stakes = stakes_of(config, true, &count);
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		struct service *service = stakes[i].service;
		const struct ringlb_match *match = &service->match;
		const struct ringlb_stake *other;

		other = service->leaving ? find_listener(&staying, match->addr, match->host_bits, stakes[i].span) : NULL;
		if (other && (other->match->host_bits > match->host_bits || other->breadth > stakes[i].breadth))
			result = found(&(struct conflict){ service, .other = other->service }, context);
	}
	free(stakes);
	free(staying.stakes);
	return result;
}

int config_find_loops(const struct config *config, conflict_fn *found, void *context)
{
	struct listeners listeners = listeners_of(config, true);
	size_t count;
	struct ports *all = backend_ports(config, ringlb_loop_span, &count);
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		const struct ringlb_stake *listener;

		listener = find_listener(&listeners, address_shared(all[i].address), 0, all[i].span);
		if (listener)
			result = report_backend(&all[i], listener->service, "is itself the address of",
						"give a real server's address", found, context);
	}
	free(all);
	free(listeners.stakes);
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
