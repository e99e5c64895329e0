// SPDX-License-Identifier: GPL-2.0
/* What makes a configuration valid, beyond the ranges in the netlink policy. */
#include <linux/in.h>
#include <net/ipv6.h>

#include "control/change.h"

#define invalid(text) ringlb_fail(extack, -EINVAL, text)

static bool is_loopback(const struct ringlb_addr *addr)
{
	if (ringlb_is_ipv4(addr->words))
		return ipv4_is_loopback(addr->word[0]);
	return ipv6_addr_loopback(ringlb_in6(addr->word));
}

static int check_addr(const struct ringlb_addr *addr, struct netlink_ext_ack *extack)
{
	__be32 ip = addr->word[0];
	int type;

	if (ringlb_is_ipv4(addr->words)) {
		if (!ip || ipv4_is_multicast(ip) || ipv4_is_lbcast(ip))
			return invalid("an address must be unicast");
		return 0;
	}

	if (!ipv6_mod_enabled())
		return ringlb_fail(extack, -EAFNOSUPPORT,
				   "IPv6 is disabled in this kernel");
	type = ipv6_addr_type(ringlb_in6(addr->word));
	if (!(type & IPV6_ADDR_UNICAST) || type & IPV6_ADDR_LINKLOCAL)
		return invalid("an IPv6 address must be unicast, not link-local or IPv4-mapped");
	return 0;
}

static int check_snat_range(const struct ringlb_options *opts,
			    struct netlink_ext_ack *extack)
{
	const struct ringlb_addr *first = &opts->snat_first, *last = &opts->snat_last;
	u32 low = opts->addr.words - 1;

	if (opts->snat != RINGLB_SNAT_RANGE)
		return first->words || last->words ?
		       invalid("snat addresses were given for a kind of snat that has none") : 0;
	if (first->words != opts->addr.words || last->words != opts->addr.words)
		return invalid("snat addresses must be of the service's family");
	if (memcmp(first->word, last->word, low * sizeof(__be32)) ||
	    ntohl(last->word[low]) < ntohl(first->word[low]) ||
	    ntohl(last->word[low]) - ntohl(first->word[low]) >= RINGLB_MAX_SNAT_ADDRS)
		return invalid("an snat range must ascend, and hold at most 256 addresses");
	return check_addr(first, extack) ?: check_addr(last, extack);
}

static int check_nat_options(const struct ringlb_options *opts,
			     struct netlink_ext_ack *extack)
{
	bool probe = opts->adopt == RINGLB_ADOPT_PROBE;

	if (opts->mode != RINGLB_MODE_NAT &&
	    (opts->snat != RINGLB_SNAT_OFF || opts->exclusive || probe))
		return invalid("snat, exclusive-backends and adopt probe need mode nat");
	if (probe && opts->protocol != IPPROTO_TCP)
		return invalid("adopt probe needs a TCP service");
	if (probe && opts->snat != RINGLB_SNAT_OFF && opts->snat != RINGLB_SNAT_HAIRPIN)
		return invalid("adopt probe cannot find a flow whose source snat has rewritten");
	if (opts->exclusive && opts->snat != RINGLB_SNAT_OFF)
		return invalid("exclusive-backends cannot go with snat, which hides the client");
	return check_snat_range(opts, extack);
}

int ringlb_check_options(const struct ringlb_options *opts,
			 struct netlink_ext_ack *extack)
{
	if (opts->protocol != IPPROTO_TCP && opts->protocol != IPPROTO_UDP)
		return invalid("the protocol must be TCP or UDP");
	if (opts->port_end < opts->port)
		return invalid("a port range must ascend");
	if (opts->bound && opts->bound < RINGLB_BOUND_UNIT)
		return invalid("a bound must be at least 1");
	return check_addr(&opts->addr, extack) ?: check_nat_options(opts, extack);
}

static int check_member_port(const struct ringlb_options *opts, u16 port,
			     struct netlink_ext_ack *extack)
{
	bool range = opts->port != opts->port_end;

	if (!port)
		return 0;
	if (opts->mode != RINGLB_MODE_NAT && (range || port != opts->port))
		return invalid("only mode nat can change the port; give the backend none");
	if (opts->exclusive && range)
		return invalid("exclusive-backends cannot go with a range collapsed to one port");
	return 0;
}

/* May @member be added to the staged @lineup? */
int ringlb_check_member(const struct ringlb_lineup *lineup,
			const struct ringlb_member *member,
			struct netlink_ext_ack *extack)
{
	const struct ringlb_options *opts = &lineup->opts;
	bool tunnel = opts->mode == RINGLB_MODE_IPIP || opts->mode == RINGLB_MODE_GUE;

	if (lineup->count == RINGLB_MAX_BACKENDS)
		return ringlb_fail(extack, -E2BIG,
				   "a service holds at most 16384 backends");
	if (lineup->vnodes + (u64)member->weight * opts->vnodes > RINGLB_MAX_VNODES)
		return ringlb_fail(extack, -E2BIG,
				   "a service holds at most 16777216 vnodes; lower vnodes or the weights");
	if (!tunnel && member->addr.words != opts->addr.words)
		return invalid("only a tunnel can lead to a backend of the other address family");
	if (is_loopback(&member->addr) != is_loopback(&opts->addr))
		return invalid("loopback reaches only loopback; use this host's other addresses");
	if (member->deadline_given && !member->draining)
		return invalid("only a draining backend can have a deadline");
	return check_addr(&member->addr, extack) ?:
	       check_member_port(opts, member->port, extack);
}

/* Its options once the change is published, or NULL if it is gone. */
static const struct ringlb_options *future_options(const struct ringlb_backend *backend)
{
	const struct ringlb_service *service = backend->service;

	if (!service->named)
		return &ringlb_service_lineup(service)->opts;
	return backend->staged ? &service->next->opts : NULL;
}

/* Checks a backend against the services and backends on the same address. */
int ringlb_check_neighbours(const struct ringlb_backend *backend,
			    struct netlink_ext_ack *extack)
{
	const struct ringlb_options *opts = future_options(backend);
	const struct ringlb_host *host = backend->host;
	const struct ringlb_backend *other;
	struct ringlb_span span;

	if (!opts || opts->mode == RINGLB_MODE_DR || opts->mode == RINGLB_MODE_IPIP)
		return 0;
	/* A GUE packet meets the hooks too, and could be wrapped again without end. */
	if (opts->mode == RINGLB_MODE_GUE)
		span = ringlb_span(IPPROTO_UDP, opts->gue_port, opts->gue_port);
	else
		span = ringlb_backend_span(backend, opts);
	if (ringlb_ports_find(host->next_ports ?: ringlb_host_ports(host), span))
		return ringlb_fail(extack, -ELOOP,
				   "a backend would have the address and port of a service");

	if (opts->mode != RINGLB_MODE_NAT ||
	    (!opts->exclusive && !(host->roles & RINGLB_ROLE_EXCLUSIVE)))
		return 0;
	cond_resched();
	hlist_for_each_entry(other, &host->backends, host_node) {
		const struct ringlb_options *theirs = future_options(other);

		if (other != backend && theirs && theirs->mode == RINGLB_MODE_NAT &&
		    (opts->exclusive || theirs->exclusive) &&
		    ringlb_spans_meet(span, ringlb_backend_span(other, theirs)))
			return ringlb_fail(extack, -EADDRINUSE,
					   "a backend's port would be shared, and exclusive-backends forbids that");
	}
	return 0;
}
