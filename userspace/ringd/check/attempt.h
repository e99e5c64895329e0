/* SPDX-License-Identifier: GPL-2.0 */
/* One run of one check. */
#ifndef RINGD_ATTEMPT_H
#define RINGD_ATTEMPT_H

#include "loop.h"
#include "model/config.h"

enum outcome {
	OUTCOME_PASSED,
	OUTCOME_FAILED,
	OUTCOME_UNKNOWN,	/* the fault is this host's, and says nothing of the backend */
};

struct attempt;
struct client;

typedef void outcome_fn(struct attempt *attempt, enum outcome outcome, const char *reason);

struct attempt {
	/* The owner sets these, and keeps them valid. */
	const struct service *service;
	struct backend *backend;
	outcome_fn *done;

	const struct kind *kind;
	struct endpoint to;
	int socket;		/* -1 if the kind has taken it over */
	struct event *input;
	void *state;		/* the kind's own */
	struct event *timer;	/* NULL unless it is running */
	u64 deadline;
	bool extended;
};

/* done() is called once, perhaps before this returns, unless the attempt is cancelled. */
void attempt_start(struct attempt *attempt, struct client *client);
void attempt_cancel(struct attempt *attempt);

static inline bool attempt_is_running(const struct attempt *attempt)
{
	return attempt->timer;
}

/* For the kinds of check. @handle gets the attempt, each time that its socket is ready. */
void attempt_await(struct attempt *attempt, short events, event_callback_fn handle);
/* These end the attempt. */
void attempt_end(struct attempt *attempt, enum outcome outcome, const char *reason);
void attempt_end_errno(struct attempt *attempt, int number);

#endif
