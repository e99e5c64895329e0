/* SPDX-License-Identifier: GPL-2.0 */
/* The exec check: a program from the checks folder exits with status 0. */
#ifndef RINGD_EXEC_H
#define RINGD_EXEC_H

#include "check/attempt.h"

#define DEFAULT_CHECKS_FOLDER	"/etc/ringlb/checks"

/* Programs cannot read the file @secret, which may be NULL. */
void exec_init(const char *folder, const char *secret);
void exec_start(struct attempt *attempt);

#endif
