/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a keepalived.conf, after comments, includes, conditions, parameters and loops. */
#ifndef RINGLB_KEEPALIVED_TEXT_H
#define RINGLB_KEEPALIVED_TEXT_H

#include "import/import.h"

struct keepalived_file {
	FILE *in;
	const char *path;	/* includes are found beside it; if NULL, they are left out */
	const char *id;		/* what '@ID' lines are compared with */
};

/* A line that is for another host comes whole, with its '@'. */
typedef int keepalived_line_fn(const char *text, unsigned int place, void *context);

int keepalived_read_lines(const struct keepalived_file *file, keepalived_line_fn *handle,
			  void *context, struct import *import, struct error *err);
/* Passes over blanks of any kind, a byte order mark among them. */
const char *keepalived_skip_blanks(const char *text);
/* The length of the word at @text, in which a quoted part may have blanks. */
size_t keepalived_word_length(const char *text);

#endif
