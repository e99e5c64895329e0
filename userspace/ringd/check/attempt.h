/* SPDX-License-Identifier: GPL-2.0 */
/* One run of one check. */
#ifndef RINGD_ATTEMPT_H
#define RINGD_ATTEMPT_H

#include "check/answer.h"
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
	outcome_fn *judged;
	void (*done)(struct attempt *attempt);	/* it holds no descriptor any more */

	const struct kind *kind;
	struct endpoint to;
	u8 protocol;
	int socket;		/* -1 if the kind has taken it over */
	struct event *input;
	void *state;		/* the kind's own */
	struct answer answer;
	struct event *timer;	/* NULL unless it is running */
	u64 deadline;
	bool extended;
	bool closing;		/* it is judged, and waits for the backend to close */
	size_t discarded;	/* bytes that came meanwhile */
};

/* Calls judged() and then done(), perhaps before it returns, unless the attempt is cancelled. */
void attempt_start(struct attempt *attempt, struct client *client);
void attempt_cancel(struct attempt *attempt);

static inline bool attempt_is_running(const struct attempt *attempt)
{
	return attempt->timer;
}

static inline const struct check *attempt_check(const struct attempt *attempt)
{
	return &attempt->service->options.check;
}

/* For the kinds of check. @handle gets the attempt, each time that its socket is ready. */
void attempt_await(struct attempt *attempt, short events, event_callback_fn handle);
/* These end the attempt. */
void attempt_end(struct attempt *attempt, enum outcome outcome, const char *reason);
void attempt_end_errno(struct attempt *attempt, int number);

#endif
