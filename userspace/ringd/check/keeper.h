/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that stands between ringd and a check's program. It does all that
 * can block, and leaves none of the program's processes behind.
 */
#ifndef RINGD_KEEPER_H
#define RINGD_KEEPER_H

#include "check/attempt.h"

struct program {
	const char *folder;
	const char *secret;	/* a file that it must not read, or NULL */
	char *const *arguments;	/* the first is its path from @folder */
	char *const *environment;
};

struct verdict {
	enum outcome outcome;
	struct text reason;
};

/*
 * For a child of ringd to call. It sends one verdict on @link, or kills the
 * program as soon as the other end is closed, which includes ringd's death.
 */
__attribute__((noreturn)) void keeper_run(const struct program *program, int link);

#endif
