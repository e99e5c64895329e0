/* SPDX-License-Identifier: GPL-2.0 */
/* The udp check: the backend answers a datagram. */
#ifndef RINGD_UDP_H
#define RINGD_UDP_H

#include "check/attempt.h"

void udp_start(struct attempt *attempt);

#endif
