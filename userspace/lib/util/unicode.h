/* SPDX-License-Identifier: GPL-2.0 */
/* Text is UTF-8 whatever the locale, so that a file means the same on every host. */
#ifndef RINGLB_UNICODE_H
#define RINGLB_UNICODE_H

#include <stdbool.h>
#include <stddef.h>

enum glyph {
	GLYPH_VISIBLE,
	GLYPH_BLANK,		/* no-break spaces and the byte-order mark too */
	GLYPH_CONTROL,
	GLYPH_INVALID,
};

/* Classifies the character at @text, and gives its length in bytes. */
enum glyph unicode_next(const char *text, size_t *length);
/* The first kind of character in @text that is not visible, if there is one. */
enum glyph unicode_worst(const char *text);
/* Copies @text, writing what a terminal would hide or obey as \xNN. */
void unicode_escape(char *out, size_t size, const char *text);
size_t unicode_count(const char *text);

#endif
