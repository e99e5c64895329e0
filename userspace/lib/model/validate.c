// SPDX-License-Identifier: GPL-2.0
#include "model/validate.h"

#include <inttypes.h>
#include <sys/param.h>

#include "model/names.h"
#include "shared/rules.h"

static int blame(struct error *err, unsigned int line)
{
	err->line = line;
	return -1;
}

static struct text on_line(unsigned int line)
{
	return line ? text_of(", on line %u", line) : text_of("%s", "");
}

int config_has_room(const struct config *config, struct error *err)
{
	if (config->count < RINGLB_MAX_SERVICES)
		return 0;
	return mistake(err, "there are more services than the limit of %d", RINGLB_MAX_SERVICES);
}

int service_has_room(const struct service *service, struct error *err)
{
	if (service->count < RINGLB_MAX_BACKENDS)
		return 0;
	return mistake(err, "service '%s' has more backends than the limit of %d", service->name,
		       RINGLB_MAX_BACKENDS);
}

static int check_address(const char *role, const struct address *address, struct error *err)
{
	const char *fault = address_fault(address);

	return fault ? mistake(err, "%s '%s' %s", role, address_text(address).s, fault) : 0;
}

static int check_family(const char *role, const struct endpoint *at,
			const struct service *service, struct error *err)
{
	struct address vip = match_address(&service->match);
	const char *family = address_family_name(&vip);

	if (at->address.words == vip.words)
		return 0;
	return mistake(err, "%s '%s' is %s, but service '%s' is %s; give an %s address", role,
		       endpoint_text(at).s, address_family_name(&at->address), service->name,
		       family, family);
}

static int explain_host_bits(const struct ringlb_match *match, struct error *err)
{
	struct ringlb_match meant = *match;

	meant.addr = ringlb_prefix_of(match->addr.word, match->addr.words, match->host_bits);
	return mistake(err, "'%s' does not start its prefix; write %s, or leave the length out for the one address",
		       match_prefix_text(match).s, match_prefix_text(&meant).s);
}

/* The switches have no default, so that the compiler names a fault that lacks a sentence. */
static int explain_service(enum ringlb_service_fault fault, const struct service *service,
			   struct error *err)
{
	const struct endpoint first = { .address = service->options.snat_first };
	const struct endpoint last = { .address = service->options.snat_last };
	const struct address vip = match_address(&service->match);

	switch (fault) {
	case RINGLB_SERVICE_VALID:
		break;
	case RINGLB_SERVICE_BOUND_BELOW_ONE:
	case RINGLB_SERVICE_HOST_BITS:
	case RINGLB_SERVICE_SNAT_STRAY_ADDR:
		/* No words can say these, but a newer module may run such a service. */
		return mistake(err, "service '%s' has a setting that this ringctl does not know; use the ringctl that came with the module",
			       service->name);
	case RINGLB_SERVICE_BAD_VIP:
		return check_address("the virtual address", &vip, err);
	case RINGLB_SERVICE_PREFIX_START:
		return explain_host_bits(&service->match, err);
	case RINGLB_SERVICE_EXCLUSIVE_NEEDS_ONE_VIP:
		return mistake(err, "'exclusive-backends' cannot tell the virtual address of a prefix or a mark from a reply; turn it off");
	case RINGLB_SERVICE_SNAT_NEEDS_NAT:
		return mistake(err, "'snat' needs 'mode nat'; use that, or 'snat off'");
	case RINGLB_SERVICE_EXCLUSIVE_NEEDS_NAT:
		return mistake(err, "'exclusive-backends' needs 'mode nat'; use that, or 'exclusive-backends off'");
	case RINGLB_SERVICE_PROBE_NEEDS_NAT:
		return mistake(err, "'adopt probe' needs 'mode nat'; use that, or 'adopt hash'");
	case RINGLB_SERVICE_PROBE_NEEDS_CONNECTIONS:
		return mistake(err, "'adopt probe' works only for tcp and sctp; use 'adopt hash'");
	case RINGLB_SERVICE_PROBE_WITH_SNAT:
		return mistake(err, "'adopt probe' cannot find a flow whose source was rewritten; use 'snat off', 'snat hairpin' or 'adopt hash'");
	case RINGLB_SERVICE_EXCLUSIVE_WITH_SNAT:
		return mistake(err, "'exclusive-backends' cannot tell the client from a reply under 'snat'; turn one of them off");
	case RINGLB_SERVICE_RETRY_NEEDS_NAT:
		return mistake(err, "'retry' needs 'mode nat', the only mode that sees a backend's answer; use that, or 'retry off'");
	case RINGLB_SERVICE_RETRY_NEEDS_CONNECTIONS:
		return mistake(err, "'retry' works only for tcp and sctp; use 'retry off'");
	case RINGLB_SERVICE_ONE_PACKET_NEEDS_UDP:
		return mistake(err, "'one-packet' works only for udp; use 'one-packet off'");
	case RINGLB_SERVICE_SNAT_BAD_ADDR:
		return check_address("snat", &first.address, err) ?:
		       check_address("snat", &last.address, err);
	case RINGLB_SERVICE_SNAT_FAMILY:
		return check_family("snat", &first, service, err) ?:
		       check_family("snat", &last, service, err);
	case RINGLB_SERVICE_SNAT_RANGE:
		return mistake(err, "snat '%s-%s' is not a range of 1 to %d addresses; give a narrow one, with the lower address first",
			       endpoint_text(&first).s, endpoint_text(&last).s,
			       RINGLB_MAX_SNAT_ADDRS);
	}
	return 0;
}

int service_validate(const struct service *service, struct error *err)
{
	struct ringlb_options shared = service_shared(service);

	if (explain_service(ringlb_service_fault(&shared), service, err))
		return blame(err, service->line);
	if (service->match.fwmark && service->options.announce) {
		error_set(err, STATUS_MISTAKE, 0, "a mark has no address to announce; use 'announce off'");
		return blame(err, service->line);
	}
	return 0;
}

static int explain_backend(enum ringlb_backend_fault fault, const struct service *service,
			   const struct endpoint *at, struct error *err)
{
	switch (fault) {
	case RINGLB_BACKEND_VALID:
		break;
	case RINGLB_BACKEND_BAD_ADDR:
		return check_address("backend", &at->address, err);
	case RINGLB_BACKEND_FAMILY:
		return check_family("backend", at, service, err);
	case RINGLB_BACKEND_PORT_NEEDS_NAT:
		return mistake(err, "backend '%s' has a port of its own, but 'mode %s' cannot change ports; leave the port out",
			       endpoint_text(at).s, name_of(mode_names, service->options.mode));
	case RINGLB_BACKEND_PORT_AMBIGUOUS:
		return mistake(err, "backend '%s' takes a range of ports on one, so under 'exclusive-backends' its replies are ambiguous; leave the port out",
			       endpoint_text(at).s);
	case RINGLB_BACKEND_LOOPBACK:
		return mistake(err, "backend '%s' is out of reach of the loopback address '%s'; use loopback for both, or another virtual address",
			       endpoint_text(at).s, match_prefix_text(&service->match).s);
	}
	return 0;
}

static int check_has_port(const struct service *service, const struct backend *backend,
			  struct error *err)
{
	const struct check *check = &service->options.check;

	if (!service->match.fwmark || backend->at.port || check->port ||
	    !check_is(check, KINDS_WITH_PORT & ~KIND(EXEC)))
		return 0;
	return mistake(err, "a mark has no port at which to check backend '%s'; give service '%s' a 'check-port'",
		       endpoint_text(&backend->at).s, service->name);
}

static int check_backend(const struct service *service, const struct ringlb_options *shared,
			 const struct backend *backend, struct error *err)
{
	struct ringlb_addr addr = address_shared(&backend->at.address);
	enum ringlb_backend_fault fault = ringlb_backend_fault(shared, &addr, backend->at.port);

	if (explain_backend(fault, service, &backend->at, err) || check_has_port(service, backend, err))
		return blame(err, backend->line);
	return 0;
}

int backend_validate(const struct service *service, const struct backend *backend,
		     struct error *err)
{
	struct ringlb_options shared = service_shared(service);

	return check_backend(service, &shared, backend, err);
}

static int check_twins(const struct backend *first, const struct backend *second,
		       const struct service *service, struct error *err)
{
	if (!endpoint_compare(&first->at, &second->at))
		error_set(err, STATUS_MISTAKE, 0,
			  "service '%s' already has backend '%s'%s; keep one, and give it the weight of both",
			  service->name, endpoint_text(&first->at).s, on_line(first->line).s);
	else if ((*first->id || *second->id) &&
		 !strcmp(backend_identity(first).s, backend_identity(second).s))
		error_set(err, STATUS_MISTAKE, 0,
			  "backends '%s' and '%s' of service '%s' both have the identity '%s'; give one of them another id",
			  endpoint_text(&first->at).s, endpoint_text(&second->at).s, service->name,
			  backend_identity(first).s);
	else
		return 0;
	return blame(err, MAX(first->line, second->line));
}

static int check_identities(const struct service *service, struct error *err)
{
	const struct backend **order = service_by_identity(service);
	int result = 0;

	for (size_t i = 1; i < service->count && !result; i++)
		result = check_twins(order[i - 1], order[i], service, err);
	free(order);
	return result;
}

static int check_ring_size(const struct service *service, struct error *err)
{
	u64 most;

	if (service_vnodes(service) <= RINGLB_MAX_VNODES)
		return 0;
	most = RINGLB_MAX_VNODES / service_weight(service);
	error_set(err, STATUS_MISTAKE, 0,
		  "service '%s' would have %" PRIu64 " vnodes, past the limit of %d; lower the weights%s",
		  service->name, service_vnodes(service), RINGLB_MAX_VNODES,
		  most ? text_of(", or set 'vnodes' to at most %" PRIu64, most).s : "");
	return blame(err, service->line);
}

static int check_backends(const struct service *service, struct error *err)
{
	struct ringlb_options shared = service_shared(service);
	bool any_id = false;

	for_each_backend(backend, service) {
		if (check_backend(service, &shared, backend, err) ||
		    (backend > service->backends && check_twins(backend - 1, backend, service, err)))
			return -1;
		any_id |= *backend->id != '\0';
	}
	if (any_id && check_identities(service, err))
		return -1;
	return check_ring_size(service, err);
}

static int check_name(const struct service *first, const struct service *second,
		      struct error *err)
{
	if (strcmp(first->name, second->name) != 0)
		return 0;
	error_set(err, STATUS_MISTAKE, 0, "there is already a service '%s'%s%s%s; choose another name",
		  first->name, on_line(first->line).s, first->file ? " of " : "", first->file ?: "");
	return blame(err, second->line);
}

static int stop_at_first(const struct conflict *conflict, void *context)
{
	struct error *err = context;

	*err = conflict->error;
	err->file = conflict->service->file;
	return -1;
}

int config_validate(struct config *config, struct error *err)
{
	config_sort(config);
	for_each_service(service, config) {
		if ((service > config->services && check_name(service - 1, service, err)) ||
		    service_validate(service, err) || check_backends(service, err)) {
			err->file = service->file;
			return -1;
		}
	}
	return config_find_overlaps(config, stop_at_first, err) ?:
	       config_find_loops(config, stop_at_first, err) ?:
	       config_find_sharing(config, stop_at_first, err);
}
