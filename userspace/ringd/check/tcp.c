// SPDX-License-Identifier: GPL-2.0
#include "check/tcp.h"

#include <errno.h>

#include "check/path.h"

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

void tcp_start(struct attempt *attempt)
{
	if (socket_connect(attempt->socket, &attempt->to) && errno != EINPROGRESS)
		attempt_end_errno(attempt, errno);
	else
		attempt_await(attempt, EV_WRITE, on_connected);
}
