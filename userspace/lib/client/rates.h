/* SPDX-License-Identifier: GPL-2.0 */
/* What happened between two readings of the counters. */
#ifndef RINGLB_RATES_H
#define RINGLB_RATES_H

#include "client/client.h"

/* Each is per second. */
enum rate {
	RATE_CONNECTIONS,
	RATE_FAILURES,
	RATE_PACKETS,
	RATE_REPLY_PACKETS,
	RATE_BYTES,
	RATE_REPLY_BYTES,
	RATE_HANDSHAKES,
	RATE_HANDSHAKE_TIME,	/* microseconds; see rates_handshake() */
	RATE_COUNT,
};

struct backend_rates {
	const struct backend *backend;
	double rate[RATE_COUNT];
	double share;		/* of the service's flows that were open at any time in between */
	double ideal;		/* the share that its weight asks for */
};

struct service_rates {
	const struct service *service;
	double rate[RATE_COUNT];
	struct backend_rates *backends;	/* in the service's order */
};

/* It points into the later reading. */
struct rates {
	const struct snapshot *snapshot;
	struct service_rates *services;
	size_t count;
	double drops;			/* packets per second, in the whole namespace */
	const char *drop_cause;		/* the counter with the most of them, or NULL */
};

enum rates_order {
	ORDER_BUSIEST,		/* those that fail come first */
	ORDER_NAME,
};

void rates_make(struct rates *rates, const struct snapshot *before, const struct snapshot *after,
		double seconds);
void rates_sort(struct rates *rates, enum rates_order order);
void rates_free(struct rates *rates);
/* The mean time from SYN to SYN-ACK in seconds, or NAN if there was no handshake. */
double rates_handshake(const double rate[RATE_COUNT]);

#endif
