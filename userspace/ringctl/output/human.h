/* SPDX-License-Identifier: GPL-2.0 */
/* Figures and tables, rounded and aligned for people. */
#ifndef RINGCTL_HUMAN_H
#define RINGCTL_HUMAN_H

#include "model/config.h"

struct text percent_text(double share);
struct text grouped_text(u64 count);
struct text bytes_text(u64 bytes);
struct text time_text(u64 ms);
/* Now, in UTC. */
struct text timestamp(void);
/* "1 flow", "2,000 flows" */
struct text count_of(u64 count, const char *noun);
/* Its health in a word, which is not "up" for one whose check cannot run. */
const char *health_word(const struct backend *backend);
/* That word and its reason, safe to print. */
struct text health_text(const struct backend *backend);

struct table {
	const char *indent;
	const char *align;	/* 'l' or 'r' for each column */
	char **cells;
	size_t count;
};

/* Cells fill the table row by row. A tab starts the next cell. */
PRINTF(2) void table_add(struct table *table, const char *format, ...);
/* Leaves out the columns that have only a heading, and empties the table. */
void table_print(struct table *table);
void table_free(struct table *table);

#endif
