// SPDX-License-Identifier: GPL-2.0
#include "check/attempt.h"

#include <errno.h>
#include <unistd.h>

#include "check/http.h"
#include "check/path.h"
#include "check/tcp.h"
#include "check/udp.h"
#include "syntax/value.h"

#define STALL_MS	100

struct kind {
	u8 protocol;				/* of the socket that start() is given */
	void (*start)(struct attempt *attempt);
	void (*stop)(struct attempt *attempt);	/* frees attempt->state, if start() set it */
};

static const struct kind kinds[] = {
	[CHECK_TCP]	= { IPPROTO_TCP, tcp_start },
	[CHECK_HTTP]	= { IPPROTO_TCP, http_start, http_stop },
	[CHECK_HTTPS]	= { IPPROTO_TCP, http_start, http_stop },
	[CHECK_UDP]	= { IPPROTO_UDP, udp_start },
};

void attempt_cancel(struct attempt *attempt)
{
	if (!attempt_is_running(attempt))
		return;
	if (attempt->state)
		attempt->kind->stop(attempt);
	if (attempt->input)
		event_free(attempt->input);
	if (attempt->socket >= 0)
		close(attempt->socket);
	event_free(attempt->timer);
	attempt->state = NULL;
	attempt->input = NULL;
	attempt->timer = NULL;
}

void attempt_end(struct attempt *attempt, enum outcome outcome, const char *reason)
{
	attempt_cancel(attempt);
	attempt->done(attempt, outcome, reason);
}

void attempt_end_errno(struct attempt *attempt, int number)
{
	attempt_end(attempt, is_shortage(number) ? OUTCOME_UNKNOWN : OUTCOME_FAILED,
		    strerror(number));
}

static void on_deadline(int descriptor, short events, void *context)
{
	struct attempt *attempt = context;
	u32 timeout = attempt->service->options.check.timeout;

	/* If ringd itself was stalled, the backend gets that time again, once. */
	if (now() > attempt->deadline + STALL_MS && !attempt->extended) {
		u64 lost = now() - attempt->deadline;

		attempt->extended = true;
		timer_set(attempt->timer, now() + (lost < timeout ? lost : timeout));
		return;
	}
	attempt_end(attempt, OUTCOME_FAILED, text_of("no answer in %s", duration_text(timeout).s).s);
}

void attempt_await(struct attempt *attempt, short events, event_callback_fn handle)
{
	attempt->input = loop_event(attempt->socket, EV_PERSIST | events, PRIORITY_INPUT, handle,
				    attempt);
	if (event_add(attempt->input, NULL))
		attempt_end_errno(attempt, ENOMEM);
}

void attempt_start(struct attempt *attempt, struct client *client)
{
	const struct check *check = &attempt->service->options.check;
	struct error err;

	attempt->kind = &kinds[check->method.kind];
	attempt->socket = path_open(client, attempt->service, attempt->backend,
				    attempt->kind->protocol, &attempt->to, &err);
	if (attempt->socket < 0) {
		attempt->done(attempt, err.number == EHOSTUNREACH ? OUTCOME_FAILED : OUTCOME_UNKNOWN,
			      err.text);
		return;
	}

	attempt->extended = false;
	attempt->deadline = now() + check->timeout;
	attempt->timer = loop_event(-1, 0, PRIORITY_DEADLINE, on_deadline, attempt);
	timer_set(attempt->timer, attempt->deadline);
	attempt->kind->start(attempt);
}
