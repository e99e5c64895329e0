// SPDX-License-Identifier: GPL-2.0
#include "model/names.h"

#include "shared/protocol.h"

const char *const adopt_names[] = {
	[RINGLB_ADOPT_HASH] = "hash",
	[RINGLB_ADOPT_PROBE] = "probe",
	[RINGLB_ADOPT_OFF] = "off",
	[RINGLB_ADOPT_PASS] = "pass",
	NULL
};

const char *const all_down_names[] = {
	[RINGLB_ALL_DOWN_IGNORE] = "ignore", [RINGLB_ALL_DOWN_REFUSE] = "refuse",
	[RINGLB_ALL_DOWN_BACKUP] = "backup", NULL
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

const char *const fastpath_names[] = {
	[RINGLB_FASTPATH_OFF] = "off", [RINGLB_FASTPATH_ON] = "on",
	[RINGLB_FASTPATH_AUTO] = "auto", NULL
};

const char *const failure_names[] = {
	[RINGLB_FAILURE_NONE] = "none",
	[RINGLB_FAILURE_REFUSED] = "refused",
	[RINGLB_FAILURE_UNANSWERED] = "unanswered",
	[RINGLB_FAILURE_UNSENT] = "unsent",
	NULL
};

const char *const obstacle_names[] = {
	[RINGLB_OBSTACLE_NONE] = "none",
	[RINGLB_OBSTACLE_FIREWALL] = "firewall",
	[RINGLB_OBSTACLE_CONNTRACK] = "conntrack",
	[RINGLB_OBSTACLE_IPSEC] = "ipsec",
	[RINGLB_OBSTACLE_RULE] = "rule",
	NULL
};

const char *const flow_state_names[] = {
	[RINGLB_FLOW_UNANSWERED] = "unanswered",
	[RINGLB_FLOW_ANSWERED] = "answered",
	[RINGLB_FLOW_ESTABLISHED] = "established",
	[RINGLB_FLOW_CLOSING] = "closing",
	[RINGLB_FLOW_CLOSED] = "closed",
	[RINGLB_FLOW_TIE] = "persist",
	NULL
};

const char *const hash_names[] = {
	[RINGLB_HASH_FLOW] = "flow", [RINGLB_HASH_SOURCE] = "source", NULL
};

const char *const health_names[] = {
	[RINGLB_HEALTH_UP] = "up", [RINGLB_HEALTH_DOWN] = "down",
	[RINGLB_HEALTH_CHECKING] = "checking", NULL
};

const char *const mode_names[] = {
	[RINGLB_MODE_NAT] = "nat", [RINGLB_MODE_DR] = "dr",
	[RINGLB_MODE_IPIP] = "ipip", [RINGLB_MODE_GUE] = "gue", NULL
};

const char *const on_down_names[] = {
	[RINGLB_ON_DOWN_KEEP] = "keep", [RINGLB_ON_DOWN_RESET] = "reset", NULL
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
	[RINGLB_VERDICT_CHECKING] = "checking",
	[RINGLB_VERDICT_STANDBY] = "standby",
	NULL
};

#define COUNTER_NAME(id, name, meaning)	{ #name, meaning },

const struct counter_name counter_names[__RINGLB_COUNT_MAX] = { RINGLB_COUNTERS(COUNTER_NAME) };

const char *name_of(const char *const *names, unsigned int value)
{
	for (; *names; names++)
		if (!value--)
			return *names;
	return "unknown";
}

const char *protocol_name(u8 protocol)
{
	const struct ringlb_protocol *known = ringlb_protocol_find(protocol);

	return known ? known->name : "unknown";
}
