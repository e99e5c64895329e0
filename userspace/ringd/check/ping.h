/* SPDX-License-Identifier: GPL-2.0 */
/* The ping check: the backend's own address answers an ICMP echo. */
#ifndef RINGD_PING_H
#define RINGD_PING_H

#include "check/attempt.h"

void ping_start(struct attempt *attempt);

#endif
