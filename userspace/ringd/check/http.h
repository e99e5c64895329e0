/* SPDX-License-Identifier: GPL-2.0 */
/* The http and https checks. */
#ifndef RINGD_HTTP_H
#define RINGD_HTTP_H

#include "check/attempt.h"

int http_init(struct error *err);
void http_start(struct attempt *attempt);
void http_stop(struct attempt *attempt);

#endif
