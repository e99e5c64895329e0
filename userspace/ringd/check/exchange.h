/* SPDX-License-Identifier: GPL-2.0 */
/* Sends one request and reads the answer, for the kinds of check that need no more. */
#ifndef RINGD_EXCHANGE_H
#define RINGD_EXCHANGE_H

#include "check/attempt.h"

/*
 * Looks at attempt->answer: one datagram, or all of a stream so far. Returns
 * false to wait for more, or ends the attempt and returns true.
 */
typedef bool judge_fn(struct attempt *attempt, const struct payload *request);

/* With no @judge, it is enough that the connection opens. */
void exchange_start(struct attempt *attempt, const struct payload *request, judge_fn *judge);
void exchange_stop(struct attempt *attempt);

#endif
