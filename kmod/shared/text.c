// SPDX-License-Identifier: GPL-2.0
#include "shared/text.h"

static const struct {
	u32 first, last;
	enum glyph glyph;
} unseen[] = {
	{ 0x0000, 0x0008, GLYPH_CONTROL },
	{ 0x0009, 0x000d, GLYPH_BLANK },
	{ 0x000e, 0x001f, GLYPH_CONTROL },
	{ 0x0020, 0x0020, GLYPH_BLANK },
	{ 0x007f, 0x009f, GLYPH_CONTROL },
	{ 0x00a0, 0x00a0, GLYPH_BLANK },
	{ 0x1680, 0x1680, GLYPH_BLANK },
	{ 0x2000, 0x200b, GLYPH_BLANK },
	{ 0x2028, 0x2029, GLYPH_BLANK },
	{ 0x202a, 0x202e, GLYPH_CONTROL },	/* these reorder a line */
	{ 0x202f, 0x202f, GLYPH_BLANK },
	{ 0x205f, 0x205f, GLYPH_BLANK },
	{ 0x2066, 0x2069, GLYPH_CONTROL },	/* likewise */
	{ 0x3000, 0x3000, GLYPH_BLANK },
	{ 0xd800, 0xdfff, GLYPH_INVALID },
	{ 0xfeff, 0xfeff, GLYPH_BLANK },
	{ 0xfffe, 0xffff, GLYPH_INVALID },	/* XML forbids them */
	{ 0x110000, U32_MAX, GLYPH_INVALID },
};

static enum glyph classify(u32 code)
{
	if (code > ' ' && code <= '~')
		return GLYPH_VISIBLE;
	for (size_t i = 0; i < ARRAY_SIZE(unseen); i++)
		if (code >= unseen[i].first && code <= unseen[i].last)
			return unseen[i].glyph;
	return GLYPH_VISIBLE;
}

enum glyph unicode_next(const char *text, size_t *length)
{
	static const u32 least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	u32 code = (u8)text[0];
	size_t bytes = code >= 0xf0 ? 4 : code >= 0xe0 ? 3 : 2;

	*length = 1;
	if (code < 0x80)
		return classify(code);
	if (code < 0xc0 || code >= 0xf8)
		return GLYPH_INVALID;

	code &= 0x7fU >> bytes;
	for (size_t i = 1; i < bytes; i++) {
		if (((u8)text[i] & 0xc0) != 0x80)
			return GLYPH_INVALID;
		code = code << 6 | ((u8)text[i] & 0x3f);
	}
	*length = bytes;
	return code < least[bytes] ? GLYPH_INVALID : classify(code);
}

enum glyph unicode_worst(const char *text)
{
	enum glyph glyph = GLYPH_VISIBLE;

	for (size_t length; *text && glyph == GLYPH_VISIBLE; text += length)
		glyph = unicode_next(text, &length);
	return glyph;
}

size_t ringlb_printable_length(const char *text)
{
	size_t at = 0, length;

	while (unicode_next(text + at, &length) == GLYPH_VISIBLE || text[at] == ' ')
		at += length;
	return at;
}

enum ringlb_name_fault ringlb_name_fault(const char *name)
{
	static const enum ringlb_name_fault faults[] = {
		[GLYPH_VISIBLE] = RINGLB_NAME_VALID,
		[GLYPH_BLANK] = RINGLB_NAME_HAS_BLANK,
		[GLYPH_CONTROL] = RINGLB_NAME_HAS_CONTROL,
		[GLYPH_INVALID] = RINGLB_NAME_NOT_UTF8,
	};

	if (!*name)
		return RINGLB_NAME_EMPTY;
	if (strlen(name) >= RINGLB_NAME_SIZE)
		return RINGLB_NAME_TOO_LONG;
	if (strchr(name, '#'))
		return RINGLB_NAME_HAS_HASH;
	return faults[unicode_worst(name)];
}
