// SPDX-License-Identifier: GPL-2.0
#include "advice.h"

#include <errno.h>
#include <unistd.h>

#include "cli.h"
#include "output/human.h"
#include "shared/ring.h"

#define LARGE_RING	(1 << 20)

enum route {
	ROUTE_NONE,
	ROUTE_LOCAL,
	ROUTE_REMOTE,
};

struct findings {
	bool forwards_ipv4;
	bool forwards_ipv6;
	size_t unrouted;
	struct endpoint first_unrouted;
};

static void advise_on_rings(const struct plan *plan)
{
	const struct service *largest = NULL;
	u64 most = LARGE_RING;

	for (size_t i = 0; i < plan->count; i++) {
		const struct change *change = &plan->changes[i];
		u64 vnodes = change->after ? service_vnodes(change->after) : 0;

		if (vnodes > most && (!change->before || vnodes > service_vnodes(change->before))) {
			largest = change->after;
			most = vnodes;
		}
	}
	if (largest)
		warning("the ring of service '%s' has %s vnodes and takes %s; a lower 'vnodes' shrinks it, but lowering it later moves flows",
			largest->name, grouped_text(most).s, bytes_text(ringlb_ring_size(most)).s);
}

void advise_on_plan(const struct plan *plan)
{
	for_each_of(const struct change, change, plan->changes, plan->count)
		if (change->kind != CHANGE_NONE && change->before && change->after &&
		    change->before->status.unreadable_check)
			warning("the check of service '%s' was stored by another program, and this change drops it",
				change->before->name);
	advise_on_rings(plan);
}

/* Connecting a UDP socket asks for a route, and sends nothing. */
static enum route find_route(const struct address *address, u32 mark)
{
	int descriptor = socket(address_family(address), SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_storage peer, self;
	socklen_t size = endpoint_sockaddr(&(struct endpoint){ .address = *address }, &peer);
	enum route route = ROUTE_NONE;

	if (descriptor < 0)
		return ROUTE_NONE;
	if (mark)
		setsockopt(descriptor, SOL_SOCKET, SO_MARK, &mark, sizeof(mark));
	if (!connect(descriptor, (struct sockaddr *)&peer, size) &&
	    !getsockname(descriptor, (struct sockaddr *)&self, &size)) {
		/* The source that the kernel picks for one of its own addresses is that one. */
		((struct sockaddr_in *)&self)->sin_port = 0;
		route = !memcmp(&self, &peer, size) || address_is_loopback(address) ? ROUTE_LOCAL :
										      ROUTE_REMOTE;
	}
	close(descriptor);
	return route;
}

static void examine(const struct service *service, const struct backend *backend,
		    struct findings *findings)
{
	enum route route = find_route(&backend->at.address, service->options.mark);

	if (route == ROUTE_NONE && !findings->unrouted++)
		findings->first_unrouted = backend->at;
	if (route == ROUTE_LOCAL || service->options.mode != RINGLB_MODE_NAT)
		return;
	if (address_family(&backend->at.address) == AF_INET)
		findings->forwards_ipv4 = true;
	else
		findings->forwards_ipv6 = true;
}

static void check_forwarding(const char *family, const char *path, const char *sysctl)
{
	FILE *in = fopen(path, "re");

	if (!in)
		return;
	if (fgetc(in) == '0')
		warning("%s forwarding is off, so other hosts cannot reach the backends through this one; run 'sysctl -w %s=1'",
			family, sysctl);
	fclose(in);
}

void advise_on_routes(const struct plan *plan)
{
	struct findings findings = {};

	for (size_t i = 0; i < plan->count; i++)
		for_each_pair(pair, &plan->changes[i])
			if (!pair.before)
				examine(plan->changes[i].after, pair.after, &findings);

	if (findings.forwards_ipv4)
		check_forwarding("IPv4", "/proc/sys/net/ipv4/ip_forward", "net.ipv4.ip_forward");
	if (findings.forwards_ipv6)
		check_forwarding("IPv6", "/proc/sys/net/ipv6/conf/all/forwarding",
				 "net.ipv6.conf.all.forwarding");
	if (findings.unrouted)
		warning("there is no route to backend '%s'%s; add one with 'ip route add'",
			endpoint_text(&findings.first_unrouted).s,
			findings.unrouted > 1 ?
			text_of(", nor to %s", count_of(findings.unrouted - 1, "other").s).s : "");
}
