/* SPDX-License-Identifier: GPL-2.0 */
/* What every rule is given. Rules only read the host, and add findings. */
#ifndef RINGCTL_EXAM_H
#define RINGCTL_EXAM_H

#include "client/client.h"
#include "doctor/finding.h"
#include "doctor/host.h"

/* How long a drop counts as happening now, in ms. A client's retries are within it. */
#define RECENT_DROP	10000

/* What a mend gives a service that needs a mark, and has none. */
#define SOME_MARK	0x10

struct exam {
	const struct config *config;
	const struct info *info;	/* NULL for the advice on a change */
	struct host host;
	struct findings findings;
};

/* The mark that a service's requests are routed by. */
static inline u32 request_mark(const struct service *service)
{
	return service->options.mark ?: service->match.fwmark;
}

static inline bool is_dropping(const struct exam *exam, enum ringlb_counter counter)
{
	return exam->info && exam->info->drop_ages[counter] < RECENT_DROP;
}

#endif
