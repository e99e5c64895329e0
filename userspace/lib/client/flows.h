/* SPDX-License-Identifier: GPL-2.0 */
/* Listing, ending and counting the flows that a filter matches. The kernel applies it. */
#ifndef RINGLB_FLOWS_H
#define RINGLB_FLOWS_H

#include "client/client.h"
#include "model/filter.h"

struct tally {
	struct address client;
	u32 flows;
};

/* The clients with the most open flows, in order. */
struct ranking {
	struct tally list[RINGLB_MAX_CLIENTS];
	size_t count;
	bool at_least;		/* there were too many clients to count exactly */
};

typedef void flow_fn(const struct flow *flow, void *context);

int client_flows(struct client *client, const struct filter *filter, flow_fn *handle, void *context,
		 struct error *err);
/* The filter must name a service. @ended counts the flows that were open. */
int client_flush(struct client *client, const struct filter *filter, bool dry_run, u32 *ended,
		 struct error *err);
int client_ranking(struct client *client, const struct filter *filter, struct ranking *ranking,
		   struct error *err);

#endif
