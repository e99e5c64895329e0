// SPDX-License-Identifier: GPL-2.0
#include "check/udp.h"

#include "check/exchange.h"

static bool judge(struct attempt *attempt, const struct payload *request)
{
	if (answer_has(&attempt->answer, &attempt_check(attempt)->method.expect))
		attempt_end(attempt, OUTCOME_PASSED, "answered");
	else
		attempt_end(attempt, OUTCOME_FAILED, ANSWER_LACKS);
	return true;
}

void udp_start(struct attempt *attempt)
{
	exchange_start(attempt, &attempt_check(attempt)->method.request, judge);
}
