// SPDX-License-Identifier: GPL-2.0
#include "model/names.h"

const char *const adopt_names[] = {
	[RINGLB_ADOPT_HASH] = "hash",
	[RINGLB_ADOPT_PROBE] = "probe",
	[RINGLB_ADOPT_OFF] = "off",
	NULL
};

const char *const event_names[] = {
	[RINGLB_EVENT_SERVICE_ADDED] = "service_added",
	[RINGLB_EVENT_SERVICE_CHANGED] = "service_changed",
	[RINGLB_EVENT_SERVICE_DELETED] = "service_deleted",
	[RINGLB_EVENT_BACKEND_ADDED] = "backend_added",
	[RINGLB_EVENT_BACKEND_CHANGED] = "backend_changed",
	[RINGLB_EVENT_BACKEND_DELETED] = "backend_deleted",
	[RINGLB_EVENT_BACKEND_HEALTH] = "backend_health",
	[RINGLB_EVENT_BACKEND_DRAINED] = "backend_drained",
	[RINGLB_EVENT_LIMITS] = "limits",
	NULL
};

const char *const flow_state_names[] = {
	[RINGLB_FLOW_UNANSWERED] = "unanswered",
	[RINGLB_FLOW_ANSWERED] = "answered",
	[RINGLB_FLOW_ESTABLISHED] = "established",
	[RINGLB_FLOW_CLOSING] = "closing",
	[RINGLB_FLOW_CLOSED] = "closed",
	NULL
};

const char *const hash_names[] = {
	[RINGLB_HASH_FLOW] = "flow", [RINGLB_HASH_SOURCE] = "source", NULL
};

const char *const health_names[] = {
	[RINGLB_HEALTH_UP] = "up", [RINGLB_HEALTH_DOWN] = "down", NULL
};

const char *const mode_names[] = {
	[RINGLB_MODE_NAT] = "nat", [RINGLB_MODE_DR] = "dr",
	[RINGLB_MODE_IPIP] = "ipip", [RINGLB_MODE_GUE] = "gue", NULL
};

const char *const snat_names[] = {
	[RINGLB_SNAT_OFF] = "off",
	[RINGLB_SNAT_HAIRPIN] = "hairpin",
	[RINGLB_SNAT_MASQUERADE] = "masquerade",
	[RINGLB_SNAT_RANGE] = "ADDR[-ADDR]",
	NULL
};

const char *const state_names[] = {
	[RINGLB_STATE_ACTIVE] = "active", [RINGLB_STATE_DRAINING] = "draining", NULL
};

const char *const switch_names[] = { "off", "on", NULL };

const char *const verdict_names[] = {
	[RINGLB_VERDICT_TAKES] = "takes",
	[RINGLB_VERDICT_DRAINING] = "draining",
	[RINGLB_VERDICT_DOWN] = "down",
	[RINGLB_VERDICT_WARMING] = "warming",
	[RINGLB_VERDICT_FULL] = "full",
	NULL
};

#define COUNTER(id, name, meaning)	[RINGLB_COUNT_##id] = { name, meaning }

const struct counter_name counter_names[__RINGLB_COUNT_MAX] = {
	COUNTER(PLACED, "placed", "new flows"),
	COUNTER(ADOPTED, "adopted", "flows picked up in mid-stream"),
	COUNTER(LEARNED, "learned", "flows made from a reply"),
	COUNTER(PROBED, "probed", "packets copied by 'adopt probe'"),
	COUNTER(EXPIRED, "expired", "flows that timed out"),
	COUNTER(REMAPPED, "remapped", "flows given another source port"),
	COUNTER(STATELESS, "stateless", "packets sent by hash alone"),
	COUNTER(FASTPATH, "fastpath", "packets on the fast path"),
	COUNTER(ICMP, "icmp", "ICMP errors passed on"),
	COUNTER(REFUSALS, "refusals", "resets and port-unreachables sent"),
	COUNTER(REFUSALS_LIMITED, "refusals_limited", "refusals held back by the rate limit"),
	COUNTER(EVICT_UNANSWERED, "evict_unanswered", "unanswered flows evicted from a full table"),
	COUNTER(EVICT_ANSWERED, "evict_answered", "answered or closed flows evicted"),
	COUNTER(EVICT_ACTIVE, "evict_active", "UDP exchanges and one-way TCP flows evicted"),
	COUNTER(DROP_NO_BACKEND, "drop_no_backend", "packets for a service with no backend to offer"),
	COUNTER(DROP_BACKEND_GONE, "drop_backend_gone",
		"packets for a backend that is deleted or past its deadline"),
	COUNTER(DROP_LATE_REPLY, "drop_late_reply", "replies from a backend that is gone"),
	COUNTER(DROP_TABLE_FULL, "drop_table_full", "new flows that found the table full"),
	COUNTER(DROP_NO_PORT, "drop_no_port", "new flows that found no free source port"),
	COUNTER(DROP_NO_MEMORY, "drop_no_memory", "packets dropped for lack of memory"),
	COUNTER(DROP_NO_ROUTE, "drop_no_route", "packets with no route to their backend"),
	COUNTER(DROP_NOT_ADOPTED, "drop_not_adopted", "mid-stream packets that were not adopted"),
	COUNTER(DROP_MALFORMED, "drop_malformed", "malformed packets"),
	COUNTER(DROP_TOO_BIG, "drop_too_big", "packets too big for the path to their backend"),
	COUNTER(DROP_TTL, "drop_ttl", "packets whose TTL ran out"),
	COUNTER(DROP_PROBE_LIMIT, "drop_probe_limit", "probes held back by the rate limit"),
	COUNTER(DROP_PROBE_ANSWER, "drop_probe_answer", "answers from a backend that lost a probe"),
	COUNTER(DROP_REDIRECT, "drop_redirect", "ICMP redirects that name a backend"),
};

const char *name_of(const char *const *names, unsigned int value)
{
	for (; *names; names++)
		if (!value--)
			return *names;
	return "unknown";
}

const char *protocol_name(u8 protocol)
{
	return protocol == IPPROTO_TCP ? "tcp" : "udp";
}
