// SPDX-License-Identifier: GPL-2.0
#include "check/tcp.h"

#include "check/exchange.h"

static bool judge(struct attempt *attempt, const struct payload *request)
{
	if (!answer_has(&attempt->answer, &attempt_check(attempt)->expect))
		return false;
	attempt_end(attempt, OUTCOME_PASSED, "answered");
	return true;
}

void tcp_start(struct attempt *attempt)
{
	const struct check *check = attempt_check(attempt);

	exchange_start(attempt, &check->send, check->expect.length ? judge : NULL);
}
