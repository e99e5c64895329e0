/* SPDX-License-Identifier: GPL-2.0 */
/* The difference between two configurations, service by service. */
#ifndef RINGLB_PLAN_H
#define RINGLB_PLAN_H

#include "model/config.h"

enum change_kind {
	CHANGE_NONE,
	CHANGE_ADDED,
	CHANGE_CHANGED,
	CHANGE_RENAMED,		/* and perhaps changed */
	CHANGE_DELETED,
};

struct change {
	enum change_kind kind;
	const struct service *before;	/* NULL if it is added */
	const struct service *after;	/* NULL if it is deleted */
	const struct service *heir;	/* takes over the flows of @before; may be NULL */
	bool measured;			/* the module has told what moves: */
	u64 moved_points;
	bool frees_name;		/* no service will have the name of @before */
};

struct plan {
	const struct config *before;
	const struct config *after;
	struct change *changes;		/* one for every service */
	size_t count;
	bool differs;
};

/* Walks two versions of a service, either of which may be NULL, in step. */
struct pairing {
	const struct change *change;
	const struct backend *before;	/* NULL if it is added */
	const struct backend *after;	/* NULL if it is deleted */
	size_t from;			/* the index of @before, if there is one */
	size_t to;			/* likewise of @after */
	size_t next_before;
	size_t next_after;
};

#define for_each_pair(pair, of) \
	for (struct pairing pair = { .change = (of) }; pairing_next(&(pair));)

/*
 * Both must be sorted, and outlive the plan. @after inherits what
 * shared/succession.h says: drains, health and counters.
 */
void plan_make(struct plan *plan, const struct config *before, struct config *after);
void plan_free(struct plan *plan);

/* The service as it will be, or as it was if it is deleted. */
const struct service *change_service(const struct change *change);
/* Whether the 'service' line differs, backends aside. */
bool change_alters_service(const struct change *change);
/* How many of the flows that @before had open when it was read, the change would end. */
u64 change_flows_ended(const struct change *change);
/* One from before a change and one from after it. Either may be NULL, for nobody. */
bool same_backend(const struct backend *before, const struct backend *after);
bool pairing_next(struct pairing *pair);
bool pairing_differs(const struct pairing *pair);

#endif
