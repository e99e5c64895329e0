/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a file into lines of words. */
#ifndef RINGLB_LINES_H
#define RINGLB_LINES_H

#include "syntax/words.h"

#define MAX_FILE_SIZE	(64 << 20)
#define MAX_LINE_SIZE	4096

typedef int line_fn(struct words *words, unsigned int line, void *context);
typedef int text_fn(char *text, unsigned int line, void *context);

/* Calls @handle for each line that has words, and sets the line of an error. */
int lines_read(FILE *file, line_fn *handle, void *context, struct error *err);
/* Likewise, with another limit than MAX_FILE_SIZE. */
int lines_read_within(FILE *file, u32 mib, line_fn *handle, void *context, struct error *err);
/* For another program's syntax: every line as it stands. An error that has a line keeps it. */
int lines_read_text(FILE *file, text_fn *handle, void *context, struct error *err);

#endif
