/* SPDX-License-Identifier: GPL-2.0 */
/* The tcp check: the backend accepts a connection, and perhaps gives an answer. */
#ifndef RINGD_TCP_H
#define RINGD_TCP_H

#include "check/attempt.h"

void tcp_start(struct attempt *attempt);

#endif
