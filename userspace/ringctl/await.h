/* SPDX-License-Identifier: GPL-2.0 */
/* Waits for backends to drain, or to take flows. */
#ifndef RINGCTL_AWAIT_H
#define RINGCTL_AWAIT_H

#include "cli.h"

enum goal {
	GOAL_DRAINED,
	GOAL_READY,
};

struct awaited {
	char service[RINGLB_NAME_SIZE];
	struct endpoint at;
};

struct await {
	enum goal goal;
	u32 timeout;		/* ms, for all of them together; 0 for none */
	bool names_services;	/* in what it prints */
	struct awaited *backends;
	size_t count;
};

void await_add(struct await *await, const struct service *service, const struct backend *backend);
int await_run(struct cli *cli, const struct await *await);

#endif
