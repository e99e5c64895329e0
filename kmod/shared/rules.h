/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What makes a configuration valid, beyond the ranges in the table of options.
 * The kernel and the tools each put a fault in their own words: the tools can
 * name the line and the mend.
 */
#ifndef _RINGLB_SHARED_RULES_H
#define _RINGLB_SHARED_RULES_H

#include "shared/options.h"

enum ringlb_addr_fault {
	RINGLB_ADDR_VALID,
	RINGLB_ADDR_UNSPECIFIED,
	RINGLB_ADDR_MULTICAST,
	RINGLB_ADDR_BROADCAST,
	RINGLB_ADDR_LINK_LOCAL,
	RINGLB_ADDR_MAPPED,
};

enum ringlb_service_fault {
	RINGLB_SERVICE_VALID,
	RINGLB_SERVICE_BOUND_BELOW_ONE,
	RINGLB_SERVICE_BAD_VIP,
	RINGLB_SERVICE_PREFIX_START,
	RINGLB_SERVICE_EXCLUSIVE_NEEDS_ONE_VIP,
	RINGLB_SERVICE_SNAT_NEEDS_NAT,
	RINGLB_SERVICE_EXCLUSIVE_NEEDS_NAT,
	RINGLB_SERVICE_PROBE_NEEDS_NAT,
	RINGLB_SERVICE_PROBE_NEEDS_CONNECTIONS,
	RINGLB_SERVICE_PROBE_WITH_SNAT,
	RINGLB_SERVICE_EXCLUSIVE_WITH_SNAT,
	RINGLB_SERVICE_RETRY_NEEDS_NAT,
	RINGLB_SERVICE_RETRY_NEEDS_CONNECTIONS,
	RINGLB_SERVICE_ONE_PACKET_NEEDS_UDP,
	RINGLB_SERVICE_HOST_BITS,
	RINGLB_SERVICE_SNAT_STRAY_ADDR,
	RINGLB_SERVICE_SNAT_BAD_ADDR,
	RINGLB_SERVICE_SNAT_FAMILY,
	RINGLB_SERVICE_SNAT_RANGE,
};

enum ringlb_backend_fault {
	RINGLB_BACKEND_VALID,
	RINGLB_BACKEND_BAD_ADDR,
	RINGLB_BACKEND_FAMILY,
	RINGLB_BACKEND_PORT_NEEDS_NAT,
	RINGLB_BACKEND_PORT_AMBIGUOUS,
	RINGLB_BACKEND_LOOPBACK,
};

bool ringlb_addr_is_loopback(const struct ringlb_addr *addr);
enum ringlb_addr_fault ringlb_addr_fault(const struct ringlb_addr *addr);
enum ringlb_service_fault ringlb_service_fault(const struct ringlb_options *opts);
enum ringlb_backend_fault ringlb_backend_fault(const struct ringlb_options *opts,
					       const struct ringlb_addr *addr, u16 port);
bool ringlb_reply_span(const struct ringlb_options *opts, u16 port, unsigned int n,
		       struct ringlb_span *span);
bool ringlb_loop_span(const struct ringlb_options *opts, u16 port, unsigned int n,
		      struct ringlb_span *span);

/* Some ports of one address, used by a backend. */
struct ringlb_use {
	struct ringlb_span span;
	bool exclusive;		/* no other use may share a port with it */
	const void *user;
};

/* Of the uses so far, those that reach the highest port. It starts as all zero. */
struct ringlb_sweep {
	struct ringlb_use any;
	struct ringlb_use exclusive;
};

const void *ringlb_sweep_next(struct ringlb_sweep *sweep, const struct ringlb_use *use);

#endif /* _RINGLB_SHARED_RULES_H */
