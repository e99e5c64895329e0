/* SPDX-License-Identifier: GPL-2.0 */
/* The dns check: the backend answers a query without an error, over the service's protocol. */
#ifndef RINGD_DNS_H
#define RINGD_DNS_H

#include "check/attempt.h"

void dns_start(struct attempt *attempt);

#endif
