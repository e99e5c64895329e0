/* SPDX-License-Identifier: GPL-2.0 */
/* The event loop that runs the checks, its clock, and the log. */
#ifndef RINGD_LOOP_H
#define RINGD_LOOP_H

#include <event2/event.h>

#include "util/base.h"

/*
 * An answer that has come is read before any check is timed out, and a busy
 * ringd starts checks late rather than failing those that it has started.
 */
enum priority {
	PRIORITY_INPUT,
	PRIORITY_DEADLINE,
	PRIORITY_START,
	PRIORITY_COUNT,
};

struct event_base *loop_init(void);
/* For event_free(). A timer has no @descriptor (-1) and no @events. */
struct event *loop_event(int descriptor, int events, enum priority priority,
			 event_callback_fn handle, void *context);

/* Times are in ms, on a clock that never steps. */
u64 now(void);
void timer_set(struct event *timer, u64 when);

/* One line on standard error. Any thread may call it, and it never waits. */
PRINTF(1) void log_line(const char *format, ...);
/* The same, for trouble that may recur thousands of times a second. */
PRINTF(2) void log_seldom(u64 *quiet_until, const char *format, ...);

#endif
