// SPDX-License-Identifier: GPL-2.0
#include "import/servers.h"

#include <sys/param.h>

#include "import/scheduling.h"
#include "import/weights.h"
#include "model/names.h"
#include "model/validate.h"

static bool is_gre(const struct ipvs_server *server)
{
	return server->forwarding.method == IPVS_TUNNEL && server->forwarding.tunnel == IPVS_GRE;
}

static void set_mode(struct options *options, const struct ipvs_forwarding *forwarding)
{
	if (forwarding->method != IPVS_TUNNEL)
		options->mode = forwarding->method == IPVS_NAT ? RINGLB_MODE_NAT : RINGLB_MODE_DR;
	else
		options->mode = forwarding->tunnel == IPVS_GUE ? RINGLB_MODE_GUE : RINGLB_MODE_IPIP;
	options->gue_port = RINGLB_DEFAULT_GUE_PORT;
	if (ringlb_mode_uses_udp(options->mode) && forwarding->port)
		options->gue_port = forwarding->port;
}

/* IPVS hands packets to a server on its own loopback, whatever the method. */
static bool is_local(const struct ipvs_server *server)
{
	return address_is_loopback(&server->at.address);
}

static u64 votes_of(const struct ipvs_server *server)
{
	if (is_gre(server))
		return 0;
	return server->sorry || is_local(server) ? 1 : server->weight + 2ULL;
}

/* A service has one mode: that of the most weight, and then of the first line. */
static void choose_mode(struct options *options, const struct ipvs_virtual *virtual)
{
	u64 votes[RINGLB_MODE_GUE + 1] = {}, best = 0;
	const struct ipvs_server *winner = NULL;
	struct options own;

	for_each_of(const struct ipvs_server, server, virtual->servers, virtual->count) {
		set_mode(&own, &server->forwarding);
		votes[own.mode] += votes_of(server);
	}
	for_each_of(const struct ipvs_server, server, virtual->servers, virtual->count) {
		set_mode(&own, &server->forwarding);
		if (!is_gre(server) && votes[own.mode] > best) {
			best = votes[own.mode];
			winner = server;
		}
	}
	if (winner)
		set_mode(options, &winner->forwarding);
}

static struct text mode_text(const struct options *options)
{
	if (ringlb_mode_uses_udp(options->mode))
		return text_of("gue on port %u", options->gue_port);
	return text_of("%s", mode_names[options->mode]);
}

static int check_method(const struct service *service, const struct ipvs_server *server,
			struct error *err)
{
	struct options own;

	if (is_local(server))
		return 0;
	if (is_gre(server))
		return mistake(err, "real server '%s' is behind a gre tunnel; use ipip or gue",
			       endpoint_text(&server->at).s);
	set_mode(&own, &server->forwarding);
	if (own.mode == service->options.mode && own.gue_port == service->options.gue_port)
		return 0;
	return mistake(err, "real server '%s' uses %s, but a service has one mode, here %s",
		       endpoint_text(&server->at).s, mode_text(&own).s,
		       mode_text(&service->options).s);
}

static void note_server(struct import *import, const struct ipvs_server *server,
			const struct backend *backend, const struct service *service)
{
	if (is_local(server))
		import_note(import, server->place, LOSS_DIFFERS,
			    "server '%s' is on loopback, and is reached as the service's 'mode %s' does it: %s",
			    endpoint_text(&server->at).s, mode_names[service->options.mode],
			    ringlb_mode_is_direct(service->options.mode) ?
			    "it must listen on the virtual address" :
			    "unlike under IPVS, other hosts reach it too, and it must not trust them as local");
	if (backend->at.port != server->at.port)
		import_note(import, server->place, LOSS_DIFFERS,
			    "the port of '%s' is dropped: IPVS too keeps the client's port, except in NAT, and there with persistence on a mark or on every port",
			    endpoint_text(&server->at).s);
	if (server->lower)
		import_note(import, server->place, LOSS_DIFFERS,
			    "the lower threshold of %u is dropped: a backend takes flows again as soon as it is below 'max-flows'",
			    server->lower);
	if (server->forwarding.checksum)
		import_note(import, server->place, LOSS_DIFFERS,
			    "the tunnel's checksum option is dropped: it cannot be chosen");
}

/* The backend of @server, but for its weight. */
static struct backend backend_of(const struct ipvs_server *server, const struct service *service)
{
	struct backend backend = {
		.at = server->at,
		.backup = server->sorry,
		.max_flows = MIN(server->upper, RINGLB_MAX_FLOWS),
		.line = server->place,
	};
	u16 port = ringlb_match_port(&service->match);
	bool keeps_port = server->forwarding.method != IPVS_NAT || (service->options.persist_ms && !port);

	if (keeps_port && backend.at.port != port)
		backend.at.port = 0;
	return backend;
}

/* A backend and the server that it comes from. */
struct candidate {
	struct backend backend;
	const struct ipvs_server *server;
};

static int compare_candidates(const void *left, const void *right)
{
	const struct backend *a = left, *b = right;

	return endpoint_compare(&a->at, &b->at) ?: COMPARE(a->backup, b->backup) ?:
	       COMPARE(a->line, b->line);
}

static int check_twin(const struct import *import, const struct service *service,
		      const struct backend *backend, struct error *err)
{
	const struct backend *last = service->count ? &service->backends[service->count - 1] : NULL;

	if (!last || endpoint_compare(&last->at, &backend->at))
		return 0;
	return mistake(err, "server '%s' is in the service already, by %s",
		       endpoint_text(&backend->at).s, import_place_text(import, last->line).s);
}

bool servers_have_sorry(const struct ipvs_virtual *virtual)
{
	/* There is one rank of backups, and the standbys of 'fo' come first. */
	if (scheduling_fails_over(&virtual->scheduling) && virtual->count > 2)
		return false;
	return virtual->count && virtual->servers[virtual->count - 1].sorry;
}

static int check_sorry(const struct ipvs_virtual *virtual, const struct ipvs_server *server,
		       struct error *err)
{
	if (!server->sorry || servers_have_sorry(virtual))
		return 0;
	return mistake(err, "the sorry server would share flows with the standbys of 'fo', since backups have one rank");
}

/* Adds the backends in order of address, and puts their weights in @weights. */
static void add_backends(struct import *import, const struct ipvs_virtual *virtual,
			 struct service *service, u32 *weights)
{
	struct candidate *all = allocate(virtual->count, sizeof(*all));
	struct error why;

	for (size_t i = 0; i < virtual->count; i++)
		all[i] = (struct candidate){ backend_of(&virtual->servers[i], service),
					     &virtual->servers[i] };
	sort(all, virtual->count, sizeof(*all), compare_candidates);
	for_each_of(struct candidate, next, all, virtual->count) {
		if (check_method(service, next->server, &why) ||
		    check_sorry(virtual, next->server, &why) ||
		    check_twin(import, service, &next->backend, &why) ||
		    backend_validate(service, &next->backend, &why) ||
		    service_has_room(service, &why)) {
			import_note(import, next->server->place, LOSS_LEFT_OUT, "%s", why.text);
			continue;
		}
		note_server(import, next->server, &next->backend, service);
		weights[service->count] = next->server->weight;
		service_add(service, &next->backend);
	}
	free(all);
}

/* Of equal weights, IPVS takes the server that was added last. */
static void keep_one_primary(struct import *import, struct service *service, const u32 *weights)
{
	struct backend *primary = NULL;

	for_each_backend(backend, service) {
		if (backend->backup)
			continue;
		if (!primary || (COMPARE(weights[backend - service->backends],
					 weights[primary - service->backends]) ?:
				 COMPARE(backend->line, primary->line)) > 0)
			primary = backend;
	}
	for_each_backend(backend, service)
		backend->backup = backend != primary;
	if (primary && primary->max_flows)
		import_note(import, primary->line, LOSS_DIFFERS,
			    "at its 'max-flows' this backend does not spill to the backups, as under 'fo'; new flows are turned away");
}

/*
 * A backend's place on the ring comes from its address and port. With the address
 * alone as its id, a client meets the same host in the services of all ports.
 */
static void identify_by_address(struct service *service)
{
	for (size_t i = 1; i < service->count; i++)
		if (!address_compare(&service->backends[i - 1].at.address,
				     &service->backends[i].at.address))
			return;
	for_each_backend(backend, service)
		if (backend->at.port)
			snprintf(backend->id, sizeof(backend->id), "%.45s",
				 address_text(&backend->at.address).s);
}

void carry_servers(struct import *import, const struct ipvs_virtual *virtual,
		   struct service *service)
{
	u32 *weights = allocate(virtual->count, sizeof(*weights));
	enum fit fit;

	choose_mode(&service->options, virtual);
	add_backends(import, virtual, service, weights);
	if (scheduling_fails_over(&virtual->scheduling))
		keep_one_primary(import, service, weights);
	if (service->options.hash == RINGLB_HASH_SOURCE)
		identify_by_address(service);

	fit = weights_fit(weights, service->count, &service->options.vnodes);
	for (size_t i = 0; i < service->count; i++)
		service->backends[i].weight = (u16)weights[i];
	if (fit != FIT_UNCHANGED)
		import_note(import, virtual->place, LOSS_DIFFERS,
			    "the weights are scaled down to keep the ring small; their ratios are %s",
			    fit == FIT_DIVIDED ? "the same" : "rounded");
	free(weights);
}
