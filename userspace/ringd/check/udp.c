// SPDX-License-Identifier: GPL-2.0
#include "check/udp.h"

#include <errno.h>

#include "check/path.h"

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

void udp_start(struct attempt *attempt)
{
	const struct payload *request = &attempt->service->options.check.method.request;

	if (socket_connect(attempt->socket, &attempt->to) ||
	    send(attempt->socket, request->data, request->length, 0) < 0)
		attempt_end_errno(attempt, errno);
	else
		attempt_await(attempt, EV_READ, on_datagram);
}
