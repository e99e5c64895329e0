// SPDX-License-Identifier: GPL-2.0
#include "doctor/balancer.h"

#include <arpa/inet.h>
#include <sys/param.h>

#include "output/human.h"
#include "ring/mapping.h"
#include "shared/mode.h"

const char *obstacle_text(enum ringlb_obstacle obstacle)
{
	static const char *const causes[] = {
		[RINGLB_OBSTACLE_FIREWALL] = "a firewall chain, or another netfilter hook",
		[RINGLB_OBSTACLE_CONNTRACK] = "conntrack",
		[RINGLB_OBSTACLE_IPSEC] = "an IPsec policy",
		[RINGLB_OBSTACLE_RULE] = "a routing rule or a VRF",
	};

	return obstacle < ARRAY_SIZE(causes) ? causes[obstacle] : "the host's policy";
}

static void examine_backends(struct findings *findings, const struct service *service)
{
	const struct backend *idle = service->backends;

	/* Those two are meant to run empty. */
	if (service_taking_weight(service) || service->leaving ||
	    service->options.adopt == RINGLB_ADOPT_PASS)
		return;
	found(findings, CAUSE_NO_BACKEND, service, NULL, "no backend takes new flows, so they are refused");
	for_each_backend(backend, service)
		if (backend->status.health == RINGLB_HEALTH_UP)
			idle = backend;
	if (!service->count)
		mend(findings, "ringctl backend add %s ADDRESS", quoted(service->name).s);
	else if (idle->status.health != RINGLB_HEALTH_UP)
		mend(findings, "ringctl service set %s all-down ignore", quoted(service->name).s);
	else
		mend(findings, "ringctl backend set %s %s state active weight %u", quoted(service->name).s,
		     quoted(endpoint_text(&idle->at).s).s, idle->weight ?: 1);
}

static void examine_health(struct exam *exam, const struct service *service)
{
	struct findings *findings = &exam->findings;

	if (health_is_unreported(exam->info, service)) {
		found(findings, CAUSE_HEALTH_STALE, service, NULL, "health is stale: ringd %s",
		      exam->info->health_age == UINT64_MAX ? "has never reported" :
		      text_of("last reported %s ago", time_text(exam->info->health_age).s).s);
		mend(findings, "systemctl restart ringd");
	}
	for_each_backend(backend, service) {
		bool unchecked = check_cannot_run(backend->status.reason);

		if (!unchecked && (backend->status.health != RINGLB_HEALTH_DOWN ||
				   backend->state == RINGLB_STATE_DRAINING))
			continue;
		found(findings, unchecked ? CAUSE_HEALTH_STALE : CAUSE_BACKEND_DOWN, service, backend,
		      "backend '%s' is %s%s", endpoint_text(&backend->at).s, health_text(backend).s,
		      service->status.health_ignored ? "; so are all the others, and the check is ignored" : "");
		if (unchecked)
			mend(findings, "journalctl -u ringd");
		else
			mend(findings, "ssh %s ss -lntu", address_text(&backend->at.address).s);
	}
}

static u32 doubled(u32 flows)
{
	return MIN(2 * flows, RINGLB_MAX_FLOWS);
}

/* One of the backends that take new flows, if each of them is at its max-flows. */
static const struct backend *all_are_full(const struct service *service)
{
	const struct backend *full = NULL;

	for_each_backend(backend, service) {
		if (!service_takes(service, backend))
			continue;
		if (!backend->max_flows || backend->status.flows < backend->max_flows)
			return NULL;
		full = backend;
	}
	return full;
}

void examine_service(struct exam *exam, const struct service *service)
{
	struct findings *findings = &exam->findings;
	const struct backend *full = all_are_full(service);
	u32 cap = service->options.max_flows;

	examine_backends(findings, service);
	examine_health(exam, service);
	if (cap && service->status.flows >= cap) {
		found(findings, CAUSE_SERVICE_FULL, service, NULL,
		      "it is at its max-flows of %s, so new flows are dropped", grouped_text(cap).s);
		mend(findings, "ringctl service set %s max-flows %u", quoted(service->name).s, doubled(cap));
	}
	if (full) {
		found(findings, CAUSE_SERVICE_FULL, service, NULL,
		      "every backend is at its max-flows, so new flows are dropped");
		mend(findings, "ringctl backend set %s %s max-flows %u", quoted(service->name).s,
		     quoted(endpoint_text(&full->at).s).s, doubled(full->max_flows));
	}
	if (peer_disagrees(exam->info, service)) {
		found(findings, CAUSE_PEER_DISAGREES, service, NULL,
		      "a peer disagrees about its fingerprint or health, so every flow is shared; compare them on each balancer");
		mend(findings, "ringctl show %s", quoted(service->name).s);
	}
	if (service->status.obstacle) {
		found(findings, CAUSE_FASTPATH_OFF, service, NULL, "the fast path has stepped aside for %s%s",
		      obstacle_text(service->status.obstacle),
		      service->status.obstacle == RINGLB_OBSTACLE_IPSEC ? "" :
		      "; with 'fastpath on', established flows would skip that");
		if (service->status.obstacle != RINGLB_OBSTACLE_IPSEC)
			mend(findings, "ringctl service set %s fastpath on", quoted(service->name).s);
	}
}

/* From seven eighths on, a service that holds much of the table is turned away. */
void examine_table(struct exam *exam)
{
	const struct info *info = exam->info;
	bool full = info->entries >= info->max_flows || is_dropping(exam, RINGLB_COUNT_DROP_TABLE_FULL);

	if (info->entries < info->max_flows - info->max_flows / 8)
		return;
	found(&exam->findings, full ? CAUSE_TABLE_FULL : CAUSE_TABLE_PRESSURE, NULL, NULL,
	      "the flow table has %s of its %s entries%s", grouped_text(info->entries).s,
	      grouped_text(info->max_flows).s, full ? ", so new flows evict others or are dropped" : "");
	mend(&exam->findings, "ringctl set max-flows %u", doubled(info->max_flows));
}

static const struct service *first_direct(const struct config *config)
{
	for_each_service(service, config)
		if (ringlb_mode_is_direct(service->options.mode))
			return service;
	return NULL;
}

/* Nothing else leads to the reserved 240.0.0.0/4. */
static bool has_default_route(void)
{
	struct address reserved = { RINGLB_IPV4_WORDS, { htonl(0xf0000001) } };

	return routing_lookup((struct vrf){}, &reserved, 0).routed;
}

/* Unless rp_filter can reject a client, these are martians, which every host on the Internet gets. */
static void examine_sources(struct exam *exam)
{
	enum rp_filter tightest = RP_FILTER_OFF;

	if (!is_dropping(exam, RINGLB_COUNT_DROP_SOURCE) || !first_direct(exam->config))
		return;
	for_each_of(const struct device, device, exam->host.devices, exam->host.count)
		if (device->up && !device->loopback && device->rp_filter && tightest != RP_FILTER_STRICT)
			tightest = device->rp_filter;
	if (!tightest || (tightest == RP_FILTER_LOOSE && has_default_route()))
		return;
	found(&exam->findings, CAUSE_RP_FILTER, NULL, NULL,
	      "rp_filter drops requests of a direct mode (drop_source): this host has no route back to their clients%s",
	      tightest == RP_FILTER_STRICT ? " by the device that they come in by" : "");
	mend(&exam->findings, "%s", tightest == RP_FILTER_STRICT ? "sysctl -w net.ipv4.conf.all.rp_filter=2" :
								   "ip route add default via GATEWAY");
}

/* A direct mode opens no flow for a packet that a rule turns away. */
static void examine_rules(struct exam *exam)
{
	if (!is_dropping(exam, RINGLB_COUNT_DROP_NO_ROUTE))
		return;
	for_each_of(const struct finding, finding, exam->findings.list, exam->findings.count)
		if (finding->cause >= CAUSE_ROUTING_RULE && finding->cause <= CAUSE_NOT_ON_LINK)
			return;
	for_each_service(service, exam->config) {
		if (!ringlb_mode_is_direct(service->options.mode) ||
		    service->status.obstacle != RINGLB_OBSTACLE_RULE)
			continue;
		found(&exam->findings, CAUSE_ROUTING_RULE, NULL, NULL,
		      "requests of a direct mode find no route (drop_no_route), though this host's own packets have one; a rule picks them out");
		mend(&exam->findings, "ip rule list; ip -6 rule list");
		return;
	}
}

void examine_drops(struct exam *exam)
{
	examine_sources(exam);
	examine_rules(exam);
	if (is_dropping(exam, RINGLB_COUNT_DROP_IPSEC)) {
		found(&exam->findings, CAUSE_IPSEC_POLICY, NULL, NULL,
		      "IPsec policy forbids packets of a service (drop_ipsec); a VIP needs both an 'in' and a 'fwd' policy");
		mend(&exam->findings, "ip xfrm policy list");
	}
	if (is_dropping(exam, RINGLB_COUNT_DROP_NO_MEMORY)) {
		found(&exam->findings, CAUSE_NO_MEMORY, NULL, NULL,
		      "packets are dropped for lack of memory (drop_no_memory); raise vm.min_free_kbytes, or lower max-flows");
		mend(&exam->findings, "free -h; sysctl vm.min_free_kbytes");
	}
}
