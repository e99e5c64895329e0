// SPDX-License-Identifier: GPL-2.0
#include "client/rates.h"

#include <math.h>
#include <sys/param.h>

#include "model/names.h"
#include "ring/mapping.h"

#define DROP_PREFIX	"drop_"

static u64 counter(const struct backend *backend, enum rate which)
{
	const struct backend_status *status = &backend->status;
	const struct evidence *evidence = &status->evidence;
	const u64 values[RATE_COUNT] = {
		[RATE_CONNECTIONS] = status->placed,
		[RATE_FAILURES] = evidence->refused + evidence->unanswered + evidence->unsent,
		[RATE_PACKETS] = status->packets,
		[RATE_REPLY_PACKETS] = status->reply_packets,
		[RATE_BYTES] = status->bytes,
		[RATE_REPLY_BYTES] = status->reply_bytes,
		[RATE_HANDSHAKES] = evidence_handshakes(evidence),
		[RATE_HANDSHAKE_TIME] = evidence->handshake_time,
	};

	return values[which];
}

/* A counter that has fallen was started again, with its backend or the module. */
static double increase(u64 before, u64 after)
{
	return (double)(after >= before ? after - before : after);
}

/* Returns how many flows it had in between. */
static double measure_backend(struct backend_rates *rates, const struct service *earlier,
			      double seconds)
{
	const struct backend *after = rates->backend;
	/* One that was not there has no rates yet: under a new name, it keeps its counters. */
	const struct backend *before = (earlier ? service_find(earlier, &after->at) : NULL) ?: after;

	for (enum rate i = 0; i < RATE_COUNT; i++)
		rates->rate[i] = increase(counter(before, i), counter(after, i)) / seconds;
	return MAX(before->status.flows + increase(before->status.placed, after->status.placed),
		   after->status.flows);
}

static void measure_service(struct service_rates *rates, const struct config *before, double seconds)
{
	const struct service *service = rates->service, *earlier = config_find(before, service->name);
	double *ideals = service_ideals(service), flows = 0;

	rates->backends = allocate(service->count, sizeof(*rates->backends));
	for (size_t i = 0; i < service->count; i++) {
		struct backend_rates *each = &rates->backends[i];

		each->backend = &service->backends[i];
		each->ideal = ideals[i];
		each->share = measure_backend(each, earlier, seconds);
		flows += each->share;
		for (enum rate which = 0; which < RATE_COUNT; which++)
			rates->rate[which] += each->rate[which];
	}
	for (size_t i = 0; i < service->count; i++)
		rates->backends[i].share = flows ? rates->backends[i].share / flows : NAN;
	free(ideals);
}

static void measure_drops(struct rates *rates, const struct info *before, double seconds)
{
	double most = 0;

	for (size_t i = 0; i < ARRAY_SIZE(counter_names); i++) {
		double rate = increase(before->counters[i], rates->snapshot->info.counters[i]) / seconds;

		if (strncmp(counter_names[i].name, DROP_PREFIX, strlen(DROP_PREFIX)) != 0)
			continue;
		rates->drops += rate;
		if (rate > most) {
			most = rate;
			rates->drop_cause = counter_names[i].name;
		}
	}
}

void rates_make(struct rates *rates, const struct snapshot *before, const struct snapshot *after,
		double seconds)
{
	*rates = (struct rates){ .snapshot = after, .count = after->config.count };
	rates->services = allocate(rates->count, sizeof(*rates->services));
	for (size_t i = 0; i < rates->count; i++) {
		rates->services[i].service = &after->config.services[i];
		measure_service(&rates->services[i], &before->config, seconds);
	}
	measure_drops(rates, &before->info, seconds);
}

static int by_name(const void *left, const void *right)
{
	const struct service_rates *a = left, *b = right;

	return strcmp(a->service->name, b->service->name);
}

static int by_business(const void *left, const void *right)
{
	const struct service_rates *a = left, *b = right;

	return COMPARE(b->rate[RATE_FAILURES], a->rate[RATE_FAILURES]) ?:
	       COMPARE(b->rate[RATE_PACKETS], a->rate[RATE_PACKETS]) ?:
	       COMPARE(b->service->status.flows, a->service->status.flows) ?: by_name(a, b);
}

void rates_sort(struct rates *rates, enum rates_order order)
{
	sort(rates->services, rates->count, sizeof(*rates->services),
	     order == ORDER_NAME ? by_name : by_business);
}

void rates_free(struct rates *rates)
{
	for (size_t i = 0; i < rates->count; i++)
		free(rates->services[i].backends);
	free(rates->services);
	*rates = (struct rates){};
}

double rates_handshake(const double rate[RATE_COUNT])
{
	return rate[RATE_HANDSHAKES] ? rate[RATE_HANDSHAKE_TIME] / rate[RATE_HANDSHAKES] / 1e6 : NAN;
}
