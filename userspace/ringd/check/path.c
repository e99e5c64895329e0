// SPDX-License-Identifier: GPL-2.0
#include "check/path.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <unistd.h>

#include "client/client.h"
#include "client/routing.h"
#include "loop.h"
#include "shared/mode.h"
#include "shared/protocol.h"

/* How long the lists of the host's addresses and VRFs are used before they are read again. */
#define FRESH_MS	1000

/* What steers a check's packets as the service's are steered. */
struct path {
	const struct service *service;
	const struct backend *backend;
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

/* It has the service's mark, for policy routing, and is in its VRF. */
static int socket_open(const struct path *path, const struct address *to, int type,
		       struct error *err)
{
	int descriptor = socket(address_family(to), type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const u32 *mark = &path->service->options.mark, *vrf = &path->vrf.device;
	/* A check ends with a reset, since thousands in TIME-WAIT would use up the ports. */
	const struct linger at_once = { .l_onoff = 1 };

	if (descriptor < 0)
		return failure(err, errno, "cannot open a socket: %s", strerror(errno));
	if (*mark)
		setsockopt(descriptor, SOL_SOCKET, SO_MARK, mark, sizeof(*mark));
	if (*vrf)
		setsockopt(descriptor, SOL_SOCKET, SO_BINDTOIFINDEX, vrf, sizeof(*vrf));
	if (type == SOCK_STREAM)
		setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	return descriptor;
}

/* Connecting a UDP socket looks the route up, and sends nothing. */
static int route_source(const struct path *path, const struct address *to,
			struct address *source, struct error *err)
{
	int descriptor = socket_open(path, to, SOCK_DGRAM, err), result = 0;

	if (descriptor < 0)
		return -1;
	if (socket_connect(descriptor, &(struct endpoint){ *to, path->service->at.port }))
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
	const struct address *vip = &path->service->at.address;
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
	const struct address *vip = &path->service->at.address;

	/* A socket cannot connect without a route, though the module then overrules it. */
	if (route_source(path, vip, source, err))
		return err->number != EHOSTUNREACH ? -1 :
		       failure(err, ENETUNREACH, "this host has no route to the VIP%s; a default route will do",
			       path->vrf.device ? text_of(" in table %u", path->vrf.table).s : "");
	if (route_source(path, &path->backend->at.address, source, err))
		return -1;
	return may_be_source(source, vip) ? 0 : other_source(path, source, err);
}

static int pin(struct client *client, int descriptor, const struct path *path, u16 port,
	       struct error *err)
{
	struct query query = { .service = path->service->name, .virtual_port = port };
	struct sockaddr_storage address;
	socklen_t size;

	if (choose_source(path, &query.client.address, err))
		return -1;
	size = endpoint_sockaddr(&query.client, &address);
	if (bind(descriptor, (struct sockaddr *)&address, size))
		return failure(err, errno, "cannot bind to %s: %s",
			       address_text(&query.client.address).s, strerror(errno));
	query.client = socket_name(descriptor);
	return client_pin(client, &query, &path->backend->at, err);
}

int path_open(struct client *client, const struct service *service, const struct backend *backend,
	      u8 protocol, struct endpoint *to, struct error *err)
{
	u16 port = service->options.check.port ?: backend->at.port ?: service->at.port;
	/* The module carries only the service's own protocol and ports. */
	bool by_vip = ringlb_mode_is_direct(service->options.mode) && protocol == service->protocol &&
		      port >= service->at.port && port <= service->port_end;
	int type = ringlb_protocol_has_connections(protocol) ? SOCK_STREAM : SOCK_DGRAM, descriptor;
	struct path path = { service, backend };

	if (find_vrf(&path, err))
		return -1;
	*to = (struct endpoint){ by_vip ? service->at.address : backend->at.address, port };
	descriptor = socket_open(&path, &to->address, type, err);
	if (descriptor >= 0 && by_vip && pin(client, descriptor, &path, port, err)) {
		close(descriptor);
		return -1;
	}
	return descriptor;
}
