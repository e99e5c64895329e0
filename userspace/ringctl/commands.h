/* SPDX-License-Identifier: GPL-2.0 */
/* The table of commands, and the help that is printed from it. */
#ifndef RINGCTL_COMMANDS_H
#define RINGCTL_COMMANDS_H

#include <stdbool.h>

struct cli;

struct command {
	const char *word;
	const char *verb;		/* the second word, if it has one */
	int (*run)(struct cli *cli);
	const char *syntax;
	const char *summary;
	const char *detail;
	bool takes_options;		/* of a service */
};

extern const struct command commands[];

/* Of the commands that start with @word and @verb; NULL matches any. */
void print_help(const char *word, const char *verb);

#endif
