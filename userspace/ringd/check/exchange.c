// SPDX-License-Identifier: GPL-2.0
#include "check/exchange.h"

#include <errno.h>

#include "check/path.h"

struct exchange {
	struct payload request;
	judge_fn *judge;
};

static void on_answer(int descriptor, short events, void *context)
{
	static u8 buffer[ANSWER_MAX];
	struct attempt *attempt = context;
	const struct exchange *exchange = attempt->state;
	struct answer *answer = &attempt->answer;
	ssize_t length = recv(descriptor, buffer, sizeof(buffer), 0);

	if (length < 0) {
		if (errno != EAGAIN)
			attempt_end_errno(attempt, errno);
		return;
	}
	answer_add(answer, buffer, length);
	if (exchange->judge(attempt, &exchange->request))
		return;
	if (attempt->protocol != IPPROTO_TCP)
		answer_clear(answer);
	else if (!length || answer->length == ANSWER_MAX)
		attempt_end(attempt, OUTCOME_FAILED,
			    answer->length ? ANSWER_LACKS : "closed with no answer");
}

/* A request is far smaller than an empty socket's buffer, so it goes whole. */
static void ask(struct attempt *attempt)
{
	const struct exchange *exchange = attempt->state;
	const struct payload *request = &exchange->request;

	if (request->length && send(attempt->socket, request->data, request->length, 0) < 0)
		attempt_end_errno(attempt, errno);
	else if (exchange->judge)
		attempt_await(attempt, EV_READ, on_answer);
	else
		attempt_end(attempt, OUTCOME_PASSED, "connected");
}

static void on_connected(int descriptor, short events, void *attempt)
{
	socklen_t size = sizeof(int);
	int number = 0;

	getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &number, &size);
	if (number)
		attempt_end_errno(attempt, number);
	else
		ask(attempt);
}

void exchange_start(struct attempt *attempt, const struct payload *request, judge_fn *judge)
{
	struct exchange *exchange = allocate(1, sizeof(*exchange));

	*exchange = (struct exchange){ *request, judge };
	attempt->state = exchange;
	if (!socket_connect(attempt->socket, &attempt->to))
		ask(attempt);
	else if (errno == EINPROGRESS)
		attempt_await(attempt, EV_WRITE, on_connected);
	else
		attempt_end_errno(attempt, errno);
}

void exchange_stop(struct attempt *attempt)
{
	free(attempt->state);
}
