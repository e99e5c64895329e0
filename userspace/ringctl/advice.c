// SPDX-License-Identifier: GPL-2.0
#include "advice.h"

#include "cli.h"
#include "client/routing.h"
#include "host.h"
#include "output/human.h"
#include "ring/mapping.h"
#include "shared/mode.h"

#define LARGE_RING	(1 << 20)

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

/* A service that a command has just added is expected to be empty. */
static void advise_on_backends(const struct change *change)
{
	const struct service *service = change->after;

	if (change->kind == CHANGE_NONE || !service || service->leaving ||
	    !(service->count || service->line || (change->before && change->before->count)))
		return;
	if (!service_taking_weight(service))
		warning("this leaves service '%s' with no backend that can take flows, so new ones are refused; add one, or make one active",
			service->name);
	else if (service->status.health_ignored)
		warning("this leaves service '%s' with no backend that passes its check, so new flows go to those that fail it",
			service->name);
}

void advise_on_plan(const struct plan *plan)
{
	for_each_of(const struct change, change, plan->changes, plan->count)
		advise_on_backends(change);
	for_each_of(const struct change, change, plan->changes, plan->count)
		if (change->kind != CHANGE_NONE && change->before && change->after &&
		    change->before->status.unreadable_check)
			warning("the check of service '%s' was stored by another program, and this change drops it",
				change->before->name);
	advise_on_rings(plan);
}

static void examine(const struct routing *routing, const struct service *service,
		    const struct backend *backend, struct findings *findings)
{
	struct way way = routing_to_backend(routing, service, backend);

	if (!way.routed && !findings->unrouted++)
		findings->first_unrouted = backend->at;
	if (way.local || ringlb_mode_is_direct(service->options.mode))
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

static void advise_on_routes(const struct plan *plan)
{
	struct findings findings = {};
	struct routing routing = {};
	struct error err;

	if (routing_read(&routing, &err)) {
		warning("the routes to the backends were not checked: %s", err.text);
		return;
	}
	for (size_t i = 0; i < plan->count; i++)
		for_each_pair(pair, &plan->changes[i])
			if (!pair.before)
				examine(&routing, plan->changes[i].after, pair.after, &findings);
	routing_free(&routing);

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

void advise_on_host(const struct plan *plan)
{
	advise_on_routes(plan);
	host_examine(plan->after);
}
