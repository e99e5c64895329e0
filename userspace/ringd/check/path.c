// SPDX-License-Identifier: GPL-2.0
#include "check/path.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <unistd.h>

#include "client/attr.h"
#include "client/client.h"
#include "client/routing.h"
#include "loop.h"
#include "shared/mode.h"

/* How long the lists of the host's addresses and VRFs are used before they are read again. */
#define FRESH_MS	1000

enum approach {
	PLAIN,		/* from this host's address to the backend's */
	BOUND_TO_SNAT,	/* from the service's snat address, which this host has */
	REWRITTEN,	/* from one that is only routed here, which takes the module */
	BY_VIP,		/* through the module, which is told where to send it */
};

/* What steers a check's packets as the service's are steered. */
struct path {
	const struct service *service;
	const struct backend *backend;
	u8 protocol;
	u16 port;
	struct endpoint vip;
	struct vrf vrf;
};

bool is_shortage(int number)
{
	return number == EMFILE || number == ENFILE || number == ENOMEM || number == ENOBUFS ||
	       number == EAGAIN || number == EADDRINUSE || number == EADDRNOTAVAIL;
}

int socket_connect(int descriptor, const struct endpoint *to)
{
	struct sockaddr_storage address;
	socklen_t size = endpoint_sockaddr(to, &address);

	return connect(descriptor, (struct sockaddr *)&address, size);
}

/* All 0 for anything but IPv4 and IPv6. */
static struct endpoint endpoint_of(const struct sockaddr *address)
{
	const struct sockaddr_in6 *ipv6 = (const struct sockaddr_in6 *)address;
	const struct sockaddr_in *ipv4 = (const struct sockaddr_in *)address;
	struct endpoint at = {};

	if (address && address->sa_family == AF_INET) {
		at.address = (struct address){ RINGLB_IPV4_WORDS, { ipv4->sin_addr.s_addr } };
		at.port = ntohs(ipv4->sin_port);
	} else if (address && address->sa_family == AF_INET6) {
		at.address.words = RINGLB_IPV6_WORDS;
		memcpy(at.address.word, &ipv6->sin6_addr, sizeof(at.address.word));
		at.port = ntohs(ipv6->sin6_port);
	}
	return at;
}

static struct endpoint socket_name(int descriptor)
{
	struct sockaddr_storage address = {};
	socklen_t size = sizeof(address);

	getsockname(descriptor, (struct sockaddr *)&address, &size);
	return endpoint_of((struct sockaddr *)&address);
}

static int find_vrf(struct path *path, struct error *err)
{
	static struct routing routing;
	static u64 fresh_until;

	if (now() >= fresh_until) {
		if (routing_read(&routing, err) && !fresh_until)
			return -1;
		fresh_until = now() + FRESH_MS;
	}
	if (routing.count)
		path->vrf = routing_to_backend(&routing, path->service, path->backend).vrf;
	return 0;
}

u16 path_port(const struct service *service, const struct backend *backend)
{
	return service->options.check.port ?: backend->at.port ?:
	       (service->match.fwmark ? 0 : service_vip(service).port);
}

bool path_closes_cleanly(const struct service *service)
{
	const struct check *check = &service->options.check;

	return check->close == CHECK_CLOSE_CLEAN &&
	       (check_is(check, KINDS_STREAM | KIND(SCTP)) ||
		ringlb_match_protocol(&service->match) == IPPROTO_TCP);
}

static int socket_for(int family, u8 protocol)
{
	const int flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

	if (protocol == IPPROTO_ICMP)
		return socket(family, SOCK_RAW | flags, family == AF_INET ? protocol : IPPROTO_ICMPV6);
	return socket(family, (protocol == IPPROTO_UDP ? SOCK_DGRAM : SOCK_STREAM) | flags, protocol);
}

/* It has the service's mark, for policy routing, and is in its VRF. */
static int socket_open(const struct path *path, const struct address *to, u8 protocol,
		       struct error *err)
{
	const u32 *mark = &path->service->options.mark, *vrf = &path->vrf.device;
	/* A check ends with a reset, since thousands in TIME-WAIT would use up the ports. */
	const struct linger at_once = { .l_onoff = 1 };
	int descriptor = socket_for(address_family(to), protocol);

	if (descriptor < 0 && errno == EPERM && protocol == IPPROTO_ICMP)
		return failure(err, errno, "ringd needs CAP_NET_RAW to ping");
	if (descriptor < 0 && errno == EPROTONOSUPPORT && protocol == IPPROTO_SCTP)
		return failure(err, errno, "this host has no SCTP; run 'modprobe sctp'");
	if (descriptor < 0)
		return failure(err, errno, "cannot open a socket: %s", strerror(errno));
	if (*mark)
		setsockopt(descriptor, SOL_SOCKET, SO_MARK, mark, sizeof(*mark));
	if (*vrf)
		setsockopt(descriptor, SOL_SOCKET, SO_BINDTOIFINDEX, vrf, sizeof(*vrf));
	if (ringlb_protocol_has_connections(protocol) && !path_closes_cleanly(path->service))
		setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	return descriptor;
}

static int socket_bind(int descriptor, const struct address *source, struct error *err)
{
	struct sockaddr_storage address;
	socklen_t size = endpoint_sockaddr(&(struct endpoint){ *source }, &address);

	if (bind(descriptor, (struct sockaddr *)&address, size))
		return failure(err, errno, "cannot bind to %s: %s", address_text(source).s,
			       strerror(errno));
	return 0;
}

/* Connecting a UDP socket looks the route up, and sends nothing. */
static int route_source(const struct path *path, const struct address *to,
			struct address *source, struct error *err)
{
	int descriptor = socket_open(path, to, IPPROTO_UDP, err), result = 0;

	if (descriptor < 0)
		return -1;
	if (socket_connect(descriptor, &(struct endpoint){ *to, path->vip.port }))
		result = failure(err, is_shortage(errno) ? errno : EHOSTUNREACH,
				 "no route to %s: %s", address_text(to).s, strerror(errno));
	*source = socket_name(descriptor).address;
	close(descriptor);
	return result;
}

static const struct ifaddrs *host_addresses(void)
{
	static struct ifaddrs *list;
	static u64 fresh_until;
	struct ifaddrs *fresh;

	if (now() >= fresh_until && !getifaddrs(&fresh)) {
		freeifaddrs(list);
		list = fresh;
		fresh_until = now() + FRESH_MS;
	}
	return list;
}

/* The backend has the VIP too, and would answer itself. */
static bool may_be_source(const struct address *address, const struct address *vip)
{
	return address->words == vip->words && address_compare(address, vip) &&
	       !address_fault(address) && address_is_loopback(address) == address_is_loopback(vip);
}

/* Replaces @source with one that suits the VIP, from the same VRF and if possible the same device. */
static int other_source(const struct path *path, struct address *source, struct error *err)
{
	const struct address *vip = &path->vip.address;
	const struct ifaddrs *list = host_addresses();
	const char *device = "";
	bool found = false;

	for (const struct ifaddrs *item = list; item; item = item->ifa_next) {
		struct endpoint at = endpoint_of(item->ifa_addr);

		if (!address_compare(&at.address, source))
			device = item->ifa_name;
	}
	for (const struct ifaddrs *item = list; item; item = item->ifa_next) {
		struct endpoint at = endpoint_of(item->ifa_addr);

		if (!may_be_source(&at.address, vip) ||
		    !routing_lookup(path->vrf, &at.address, 0).local)
			continue;
		if (!strcmp(item->ifa_name, device)) {
			*source = at.address;
			return 0;
		}
		if (!found)
			*source = at.address;
		found = true;
	}
	return found ? 0 : failure(err, EADDRNOTAVAIL, "this host needs an %s address other than the VIP to check from",
				   address_family_name(vip));
}

static int choose_source(const struct path *path, struct address *source, struct error *err)
{
	const struct address *vip = &path->vip.address;

	/* A socket cannot connect without a route, though the module then overrules it. */
	if (route_source(path, vip, source, err))
		return err->number != EHOSTUNREACH ? -1 :
		       failure(err, ENETUNREACH, "this host has no route to the VIP%s; a default route will do",
			       path->vrf.device ? text_of(" in table %u", path->vrf.table).s : "");
	if (route_source(path, &path->backend->at.address, source, err))
		return -1;
	return may_be_source(source, vip) ? 0 : other_source(path, source, err);
}

/* Tells the module about the connection that is to come from this socket. */
static int pin(struct client *client, int descriptor, const struct path *path,
	       const struct address *source, struct error *err)
{
	struct query query = { .service = path->service->name, .virtual_port = path->port };

	if (socket_bind(descriptor, source, err))
		return -1;
	query.client = socket_name(descriptor);
	if (path->protocol != service_protocol(path->service))
		query.protocol = path->protocol;
	return client_pin(client, &query, &path->backend->at, err);
}

static enum approach approach_of(const struct path *path, const struct client *client)
{
	const struct service *service = path->service;
	struct way way;

	/*
	 * The direct modes carry only the service's own protocols and ports. Of a prefix or
	 * a mark, no address is known to be one that the backend has.
	 */
	if (ringlb_mode_is_direct(service->options.mode))
		return !ringlb_match_is_wide(&service->match) &&
		       ringlb_match_has_protocol(&service->match, path->protocol) &&
		       ringlb_match_has_port(&service->match, path->port) ? BY_VIP : PLAIN;
	if (service->options.snat != RINGLB_SNAT_RANGE || address_is_loopback(&path->backend->at.address))
		return PLAIN;
	way = routing_lookup(path->vrf, &service->options.snat_first, 0);
	if (way.local)
		return BOUND_TO_SNAT;
	/* A neighbour holds it, as the master of a VRRP pair does, and would get the answers. */
	if (way.on_link)
		return PLAIN;
	return path->protocol == IPPROTO_ICMP || client->version < VERSION_TIERS ?
	       PLAIN : REWRITTEN;
}

static int prepare(struct client *client, int descriptor, const struct path *path,
		   enum approach approach, struct error *err)
{
	struct address source;

	switch (approach) {
	case BOUND_TO_SNAT:
		return socket_bind(descriptor, &path->service->options.snat_first, err);
	case REWRITTEN:
		return route_source(path, &path->backend->at.address, &source, err) ?:
		       pin(client, descriptor, path, &source, err);
	case BY_VIP:
		return choose_source(path, &source, err) ?: pin(client, descriptor, path, &source, err);
	default:
		return 0;
	}
}

int path_open(struct client *client, const struct service *service, const struct backend *backend,
	      u8 protocol, struct endpoint *to, struct error *err)
{
	struct path path = { service, backend, protocol, path_port(service, backend), service_vip(service) };
	enum approach approach;
	int descriptor;

	if (find_vrf(&path, err))
		return -1;
	approach = approach_of(&path, client);
	to->address = approach == BY_VIP ? path.vip.address : backend->at.address;
	/* A raw IPv6 socket would take a port for a protocol. */
	to->port = protocol == IPPROTO_ICMP ? 0 : path.port;
	descriptor = socket_open(&path, &to->address, protocol, err);
	if (descriptor >= 0 && prepare(client, descriptor, &path, approach, err)) {
		close(descriptor);
		return -1;
	}
	return descriptor;
}
