// SPDX-License-Identifier: GPL-2.0
#include <net/ipv6.h>

#include "control/rules.h"
#include "shared/rules.h"
#include "shared/text.h"

#define invalid(text) ringlb_fail(extack, -EINVAL, text)

/* The switches here have no default, so that the compiler names a fault that lacks a sentence. */
int ringlb_check_name(const char *name, struct netlink_ext_ack *extack)
{
	switch (ringlb_name_fault(name)) {
	case RINGLB_NAME_VALID:
		break;
	case RINGLB_NAME_EMPTY:
	case RINGLB_NAME_TOO_LONG:
	case RINGLB_NAME_HAS_BLANK:
		return invalid("a name or an id is one word of 1 to 63 bytes");
	case RINGLB_NAME_HAS_HASH:
		return invalid("a name or an id cannot have a '#', which starts a comment");
	case RINGLB_NAME_HAS_CONTROL:
		return invalid("a name or an id cannot have a control character");
	case RINGLB_NAME_NOT_UTF8:
		return invalid("a name or an id must be valid UTF-8");
	}
	return 0;
}

static int bad_address(struct netlink_ext_ack *extack)
{
	return invalid("an address must be unicast, and not IPv6 link-local or IPv4-mapped");
}

static int check_family(const struct ringlb_addr *addr, struct netlink_ext_ack *extack)
{
	if (ringlb_is_ipv4(addr->words) || ipv6_mod_enabled())
		return 0;
	return ringlb_fail(extack, -EAFNOSUPPORT, "IPv6 is disabled in this kernel");
}

int ringlb_check_options(const struct ringlb_options *opts, struct netlink_ext_ack *extack)
{
	switch (ringlb_service_fault(opts)) {
	case RINGLB_SERVICE_VALID:
		break;
	case RINGLB_SERVICE_PREFIX_START:
		return invalid("the address of a prefix must be its first");
	case RINGLB_SERVICE_EXCLUSIVE_NEEDS_ONE_VIP:
		return invalid("exclusive-backends needs one address, not a prefix or a mark");
	case RINGLB_SERVICE_BOUND_BELOW_ONE:
		return invalid("a bound must be at least 1");
	case RINGLB_SERVICE_BAD_VIP:
	case RINGLB_SERVICE_SNAT_BAD_ADDR:
		return bad_address(extack);
	case RINGLB_SERVICE_SNAT_NEEDS_NAT:
	case RINGLB_SERVICE_EXCLUSIVE_NEEDS_NAT:
	case RINGLB_SERVICE_PROBE_NEEDS_NAT:
		return invalid("snat, exclusive-backends and adopt probe need mode nat");
	case RINGLB_SERVICE_PROBE_NEEDS_CONNECTIONS:
		return invalid("adopt probe needs a TCP or SCTP service");
	case RINGLB_SERVICE_PROBE_WITH_SNAT:
		return invalid("adopt probe cannot find a flow whose source snat has rewritten");
	case RINGLB_SERVICE_EXCLUSIVE_WITH_SNAT:
		return invalid("exclusive-backends cannot go with snat, which hides the client");
	case RINGLB_SERVICE_RETRY_NEEDS_NAT:
	case RINGLB_SERVICE_RETRY_NEEDS_CONNECTIONS:
		return invalid("retry needs a TCP or SCTP service in mode nat");
	case RINGLB_SERVICE_ONE_PACKET_NEEDS_UDP:
		return invalid("one-packet needs a service that takes UDP");
	case RINGLB_SERVICE_HOST_BITS:
		return invalid("more bits are to be ignored than a client's address has");
	case RINGLB_SERVICE_SNAT_STRAY_ADDR:
		return invalid("snat addresses were given for a kind of snat that has none");
	case RINGLB_SERVICE_SNAT_FAMILY:
		return invalid("snat addresses must be of the service's family");
	case RINGLB_SERVICE_SNAT_RANGE:
		return invalid("an snat range must ascend, and hold at most 256 addresses");
	}
	return check_family(&opts->match.addr, extack);
}

static int check_endpoint(const struct ringlb_options *opts, const struct ringlb_member *member,
			  struct netlink_ext_ack *extack)
{
	switch (ringlb_backend_fault(opts, &member->addr, member->port)) {
	case RINGLB_BACKEND_VALID:
		break;
	case RINGLB_BACKEND_BAD_ADDR:
		return bad_address(extack);
	case RINGLB_BACKEND_FAMILY:
		return invalid("only a tunnel can lead to a backend of the other address family");
	case RINGLB_BACKEND_PORT_NEEDS_NAT:
		return invalid("only mode nat can change the port; give the backend none");
	case RINGLB_BACKEND_PORT_AMBIGUOUS:
		return invalid("exclusive-backends cannot go with a range collapsed to one port");
	case RINGLB_BACKEND_LOOPBACK:
		return invalid("a service on loopback reaches only backends on loopback");
	}
	return check_family(&member->addr, extack);
}

int ringlb_check_size(u32 backends, u64 vnodes, struct netlink_ext_ack *extack)
{
	if (backends > RINGLB_MAX_BACKENDS)
		return ringlb_fail(extack, -E2BIG, "a service holds at most 16384 backends");
	if (vnodes > RINGLB_MAX_VNODES)
		return ringlb_fail(extack, -E2BIG,
				   "a service holds at most 16777216 vnodes; lower vnodes or the weights");
	return 0;
}

/* May @member be added to the staged @lineup? */
int ringlb_check_member(const struct ringlb_lineup *lineup, const struct ringlb_member *member,
			struct netlink_ext_ack *extack)
{
	int err = ringlb_check_size(lineup->count + 1,
				    lineup->vnodes + (u64)member->weight * lineup->opts.vnodes,
				    extack);

	if (err)
		return err;
	if (member->deleted && !lineup->partial)
		return invalid("only a partial put can name a backend to delete");
	if (member->deadline_given && !member->draining)
		return invalid("only a draining backend can have a deadline");
	if (member->leaving && !member->draining)
		return invalid("a backend that is leaving cannot be active");
	return check_endpoint(&lineup->opts, member, extack);
}

static bool is_served_at(const struct ringlb_backend *backend, const struct ringlb_host *host)
{
	const struct ringlb_ports *ports = host->next_ports ?: ringlb_host_ports(host);
	const struct ringlb_options *opts = ports ? ringlb_backend_next_options(backend) : NULL;
	u16 port = ringlb_backend_next_port(backend);
	struct ringlb_span span;
	unsigned int n;

	for (n = 0; opts && ringlb_loop_span(opts, port, n, &span); n++)
		if (ringlb_ports_find(ports, span))
			return true;
	return false;
}

/* Checks a backend against the services that have its address, as the change leaves both. */
int ringlb_check_loop(const struct ringlb_backend *backend, struct netlink_ext_ack *extack)
{
	const struct ringlb_addr *addr = &backend->addr;
	bool loops = is_served_at(backend, backend->host);
	const struct ringlb_host *prefix = NULL;
	struct ringlb_net *rn = backend->host->rn;

	if (ringlb_has_wide(rn)) {
		rcu_read_lock();
		while ((prefix = ringlb_prefix_next(rn, addr->word, addr->words, prefix)))
			loops |= is_served_at(backend, prefix);
		rcu_read_unlock();
	}
	if (loops)
		return ringlb_fail(extack, -ELOOP,
				   "a backend would have the address and port of a service");
	return 0;
}
