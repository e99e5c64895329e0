// SPDX-License-Identifier: GPL-2.0
#include "util/base.h"

#include <err.h>
#include <stdarg.h>

#include "util/unicode.h"

void error_set(struct error *err, enum status status, int number, const char *format, ...)
{
	char raw[sizeof(err->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);

	*err = (struct error){ .status = status, .number = number };
	unicode_escape(err->text, sizeof(err->text), raw);
}

void error_locate(struct error *err, const char *file)
{
	if (err->line)
		error_set(err, err->status, err->number, "%s:%u: %s", file, err->line, err->text);
	else
		error_set(err, err->status, err->number, "%s: %s", file, err->text);
}

struct text text_of(const char *format, ...)
{
	struct text text;
	va_list args;

	va_start(args, format);
	vsnprintf(text.s, sizeof(text.s), format, args);
	va_end(args);
	return text;
}

void *must(void *allocated)
{
	if (!allocated)
		errx(STATUS_FAILED, "out of memory");
	return allocated;
}

void *allocate(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

/* The capacity is the next power of two, so it need not be stored. */
void *grow(void *array, size_t count, size_t size)
{
	if (array && count & (count - 1))
		return array;
	return must(reallocarray(array, count ? 2 * count : 1, size));
}

void sort(void *array, size_t count, size_t size, compare_fn *compare)
{
	if (count)
		qsort(array, count, size, compare);
}

void *search(const void *key, const void *array, size_t count, size_t size, compare_fn *compare)
{
	return count ? bsearch(key, array, count, size, compare) : NULL;
}
