/* SPDX-License-Identifier: GPL-2.0 */
/* What the rules in this folder find. */
#ifndef RINGCTL_FINDING_H
#define RINGCTL_FINDING_H

#include "model/config.h"

/*
 * The likeliest first: what is certain to stop traffic, what traffic has shown, and
 * what only puts it at risk. Notes, which are no faults, come last.
 */
#define CAUSES(X)				\
	X(NO_BACKEND, no_backend)		\
	X(FORWARDING_OFF, forwarding_off)	\
	X(ROUTING_RULE, routing_rule)		\
	X(NO_ROUTE, no_route)			\
	X(LINK_DOWN, link_down)			\
	X(NOT_ON_LINK, not_on_link)		\
	X(RP_FILTER, rp_filter)			\
	X(IPSEC_POLICY, ipsec_policy)		\
	X(CONNTRACK_FULL, conntrack_full)	\
	X(FIREWALL_DROP, firewall_drop)		\
	X(NO_ROUTE_BACK, no_route_back)		\
	X(NO_NEIGHBOUR, no_neighbour)		\
	X(REFUSED, refused)			\
	X(NO_REPLIES, no_replies)		\
	X(TABLE_FULL, table_full)		\
	X(SERVICE_FULL, service_full)		\
	X(PORTS_EXHAUSTED, ports_exhausted)	\
	X(NO_MEMORY, no_memory)			\
	X(IPVS_CONFLICT, ipvs_conflict)		\
	X(HEALTH_STALE, health_stale)		\
	X(BACKEND_DOWN, backend_down)		\
	X(PEER_DISAGREES, peer_disagrees)	\
	X(LRO_ON, lro_on)			\
	X(FEW_PORTS, few_ports)			\
	X(UNSENT, unsent)			\
	X(ONE_WAY, one_way)			\
	X(TABLE_PRESSURE, table_pressure)	\
	X(MTU, mtu)				\
	X(FLOWTABLE, flowtable)			\
	X(FASTPATH_OFF, fastpath_off)

#define CAUSE_ID(id, name)	CAUSE_##id,

enum cause {
	CAUSES(CAUSE_ID)
	FIRST_NOTE = CAUSE_UNSENT,
};

struct finding {
	enum cause cause;
	const struct service *service;	/* NULL for the whole host */
	const struct backend *backend;	/* NULL for the whole service */
	char *text;			/* safe to print */
	char *mend;			/* a command for the shell; may be NULL */
	size_t order;
};

/* All zero is an empty list. */
struct findings {
	struct finding *list;
	size_t count;
};

const char *cause_name(enum cause cause);

PRINTF(5) void found(struct findings *findings, enum cause cause, const struct service *service,
		     const struct backend *backend, const char *format, ...);
/* Gives the last finding its mend. Whatever users have named must go through quoted(). */
PRINTF(2) void mend(struct findings *findings, const char *format, ...);
/* For a cause that is told once for all of a service's backends, which are examined in a row. */
bool has_found(const struct findings *findings, enum cause cause, const struct service *service);

struct shell_word {
	char s[1024];
};

struct shell_word quoted(const char *text);

/* By cause, and within one as they were found. */
void findings_sort(struct findings *findings);
/* Of sorted findings: how many have the cause of @first, from it on. */
size_t findings_alike(const struct findings *findings, const struct finding *first);
void findings_free(struct findings *findings);

#endif
