// SPDX-License-Identifier: GPL-2.0
/* What all checks share, and the two kinds that need no more than a socket. */
#include "check/attempt.h"

#include <errno.h>
#include <unistd.h>

#include "check/http.h"
#include "check/path.h"
#include "syntax/value.h"

#define STALL_MS	100

void attempt_cancel(struct attempt *attempt)
{
	if (!attempt_is_running(attempt))
		return;
	if (attempt->transfer)
		http_stop(attempt->transfer);
	if (attempt->input)
		event_free(attempt->input);
	if (attempt->socket >= 0)
		close(attempt->socket);
	event_free(attempt->timer);
	attempt->transfer = NULL;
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

	/* Time in which ringd could not act is not the backend's to answer for. */
	if (now() > attempt->deadline + STALL_MS && !attempt->extended) {
		u64 lost = now() - attempt->deadline;

		attempt->extended = true;
		timer_set(attempt->timer, now() + (lost < timeout ? lost : timeout));
		return;
	}
	attempt_end(attempt, OUTCOME_FAILED, text_of("no answer in %s", duration_text(timeout).s).s);
}

static void on_connected(int descriptor, short events, void *attempt)
{
	socklen_t size = sizeof(int);
	int number = 0;

	getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &number, &size);
	if (number)
		attempt_end_errno(attempt, number);
	else
		attempt_end(attempt, OUTCOME_PASSED, "connected");
}

static void on_datagram(int descriptor, short events, void *context)
{
	static char answer[UINT16_MAX];
	struct attempt *attempt = context;
	const struct payload *expect = &attempt->service->options.check.method.expect;
	ssize_t length = recv(descriptor, answer, sizeof(answer), 0);

	if (length < 0 && errno == EAGAIN)
		return;
	if (length < 0)
		attempt_end_errno(attempt, errno);
	else if (memmem(answer, length, expect->data, expect->length))
		attempt_end(attempt, OUTCOME_PASSED, "answered");
	else
		attempt_end(attempt, OUTCOME_FAILED, "the answer lacks the expected text");
}

static void start_plain(struct attempt *attempt, const struct method *method)
{
	bool udp = method->kind == CHECK_UDP;

	if ((socket_connect(attempt->socket, &attempt->to) && errno != EINPROGRESS) ||
	    (udp && send(attempt->socket, method->request.data, method->request.length, 0) < 0)) {
		attempt_end_errno(attempt, errno);
		return;
	}
	attempt->input = loop_event(attempt->socket, EV_PERSIST | (udp ? EV_READ : EV_WRITE),
				    PRIORITY_INPUT, udp ? on_datagram : on_connected, attempt);
	if (event_add(attempt->input, NULL))
		attempt_end_errno(attempt, ENOMEM);
}

void attempt_start(struct attempt *attempt, struct client *client)
{
	const struct check *check = &attempt->service->options.check;
	struct error err;

	attempt->socket = path_open(client, attempt->service, attempt->backend, &attempt->to, &err);
	if (attempt->socket < 0) {
		attempt->done(attempt, err.number == EHOSTUNREACH ? OUTCOME_FAILED : OUTCOME_UNKNOWN,
			      err.text);
		return;
	}

	attempt->extended = false;
	attempt->deadline = now() + check->timeout;
	attempt->timer = loop_event(-1, 0, PRIORITY_DEADLINE, on_deadline, attempt);
	timer_set(attempt->timer, attempt->deadline);
	if (check->method.kind == CHECK_HTTP || check->method.kind == CHECK_HTTPS)
		http_start(attempt);
	else
		start_plain(attempt, &check->method);
}
