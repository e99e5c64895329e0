/* SPDX-License-Identifier: GPL-2.0 */
/* A backend under check: when its next check is due, and what its last ones add up to. */
#ifndef RINGD_TARGET_H
#define RINGD_TARGET_H

#include <sys/queue.h>

#include "check/attempt.h"

TAILQ_HEAD(queue, target);

struct target {
	struct attempt attempt;	/* first, so that its callbacks find the target */
	struct event *timer;
	u64 due;
	u32 streak;		/* how many checks in a row have ended as the last did */
	bool failing;		/* the last check failed */
	bool early;		/* its next check comes before its turn */
	bool proven;		/* it has passed a check */
	bool unreported;	/* the kernel has another health or reason for it */
	struct queue *queue;	/* if it waits for a descriptor */

	TAILQ_ENTRY(target) link;
};

/* No more than @descriptors checks run at once. */
void targets_init(size_t descriptors);

/* The target keeps the health and the reason in backend->status, starting from what is there. */
struct target *target_new(const struct service *service, struct backend *backend);
/* Goes on with a new reading of the same backend. The old one must still be valid. */
void target_move(struct target *target, const struct service *service, struct backend *backend);
void target_free(struct target *target);

#endif
