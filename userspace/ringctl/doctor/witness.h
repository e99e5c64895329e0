/* SPDX-License-Identifier: GPL-2.0 */
/* For each NAT backend whose flows go unanswered, the client that tried last. */
#ifndef RINGCTL_WITNESS_H
#define RINGCTL_WITNESS_H

#include "client/client.h"

struct witness {
	const struct backend *backend;
	struct address client;
	u32 idle;
};

struct witnesses {
	const struct config *config;
	struct witness *list;
	size_t count;
};

/* Reads the flow table once, if any backend needs it. Without privilege it finds nobody. */
void witnesses_find(struct witnesses *witnesses, struct client *client, const struct config *config);
void witnesses_free(struct witnesses *witnesses);
/* NULL if there is none. */
const struct address *witness_of(const struct witnesses *witnesses, const struct backend *backend);

#endif
