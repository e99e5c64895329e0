/* SPDX-License-Identifier: GPL-2.0 */
/* Text is UTF-8 whatever the locale, so that a file means the same on every host. */
#ifndef _RINGLB_TEXT_H
#define _RINGLB_TEXT_H

#include "shared/ring.h"

enum glyph {
	GLYPH_VISIBLE,
	GLYPH_BLANK,		/* no-break spaces and the byte-order mark too */
	GLYPH_CONTROL,
	GLYPH_INVALID,
};

enum ringlb_name_fault {
	RINGLB_NAME_VALID,
	RINGLB_NAME_EMPTY,
	RINGLB_NAME_TOO_LONG,
	RINGLB_NAME_HAS_HASH,
	RINGLB_NAME_HAS_BLANK,
	RINGLB_NAME_HAS_CONTROL,
	RINGLB_NAME_NOT_UTF8,
};

/* Classifies the character at @text, and gives its length in bytes. */
enum glyph unicode_next(const char *text, size_t *length);
/* The first kind of character in @text that is not visible, if there is one. */
enum glyph unicode_worst(const char *text);
/* How many bytes at the start of @text are safe to print within a line. */
size_t ringlb_printable_length(const char *text);
/* A name or an id must stand as one word in a file, and be safe to print. */
enum ringlb_name_fault ringlb_name_fault(const char *name);

#endif /* _RINGLB_TEXT_H */
