// SPDX-License-Identifier: GPL-2.0
#include "util/unicode.h"

#include "util/base.h"

#define ESCAPE_SIZE	sizeof("\\xff")

void unicode_escape(char *out, size_t size, const char *text)
{
	size_t used = 0, length;

	for (; *text && used + ESCAPE_SIZE <= size; text += length) {
		if (unicode_next(text, &length) == GLYPH_VISIBLE || *text == ' ') {
			memcpy(out + used, text, length);
			used += length;
		} else {
			used += snprintf(out + used, ESCAPE_SIZE, "\\x%02x", (u8)*text);
			length = 1;
		}
	}
	out[used] = '\0';
}

size_t unicode_count(const char *text)
{
	size_t count = 0;

	for (size_t length; *text; text += length, count++)
		unicode_next(text, &length);
	return count;
}

size_t unicode_prefix(const char *text, size_t count)
{
	size_t used = 0;

	for (size_t length; text[used] && count; used += length, count--)
		unicode_next(text + used, &length);
	return used;
}
