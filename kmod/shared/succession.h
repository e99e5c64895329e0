/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the services of a change inherit from the running ones.
 *
 * A service's place is its site, protocols and first port. Its predecessor is
 * the running service that it replaces:
 *
 *  1. the one in its place; of several, one with the very same ports. If the
 *     names differ, this is a rename. It does not count if that service's name
 *     moves to a place that no service had: that service is then moving, and a
 *     new one takes the place that it leaves;
 *  2. or else the one with its name, unless rule 1 gave that to another.
 *
 * Drains and their deadlines come from the predecessor. Flows, counters and
 * health are tied to the virtual address, and come from the donor:
 *
 *  1. the predecessor, if it keeps a protocol and all the addresses;
 *  2. or else the first running service of its site that shares a port with it,
 *     and whose flows would otherwise end.
 *
 * In either, a backend inherits from the one with its address and port, or else
 * from one that goes away and was another spelling of the same endpoint.
 */
#ifndef _RINGLB_SUCCESSION_H
#define _RINGLB_SUCCESSION_H

#include "shared/options.h"

/* A service, either as it runs or as it is staged. It starts as all zero. */
struct ringlb_seat {
	/* Set by the caller. */
	const struct ringlb_match *match;
	struct ringlb_seat *namesake;		/* on the other side; may be NULL */

	/* Results, of a staged service. Each may be NULL. */
	struct ringlb_seat *holder;		/* runs in its place */
	struct ringlb_seat *predecessor;
	struct ringlb_seat *donor;

	/* Results, of a running one. */
	bool is_predecessor;
	bool is_donor;
};

/* Pointers to the seats of one side. */
struct ringlb_seats {
	struct ringlb_seat **seat;
	size_t count;
};

struct ringlb_drain {
	bool draining;
	bool leaving;		/* to be deleted once it has drained */
	bool state_given;	/* by the change, which then overrides what runs */
	bool deadline_given;
	u64 deadline;		/* in the caller's own unit; 0 for none */
};

void ringlb_succeed(struct ringlb_seats running, struct ringlb_seats staged);
bool ringlb_other_spelling(const struct ringlb_match *before, const struct ringlb_match *after,
			   u16 port, u16 *other);

static inline bool ringlb_keeps_vip(const struct ringlb_match *before,
				    const struct ringlb_match *after)
{
	return before->protocols & after->protocols && ringlb_site_covers(after, before);
}

static inline struct ringlb_drain ringlb_inherit_drain(struct ringlb_drain staged,
						       struct ringlb_drain running)
{
	if (!staged.state_given)
		staged.draining = staged.leaving || (running.draining && !running.leaving);
	if (!staged.deadline_given)
		staged.deadline = staged.draining ? running.deadline : 0;
	return staged;
}

/* A backend keeps a health only if someone could still change it. */
static inline enum ringlb_health ringlb_inherit_health(enum ringlb_checker checker,
						       enum ringlb_health was)
{
	if (checker == RINGLB_CHECKER_NONE ||
	    (checker != RINGLB_CHECKER_DAEMON && was == RINGLB_HEALTH_CHECKING))
		return RINGLB_HEALTH_UP;
	return was;
}

#endif /* _RINGLB_SUCCESSION_H */
