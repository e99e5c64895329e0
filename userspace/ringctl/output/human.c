// SPDX-License-Identifier: GPL-2.0
#include "output/human.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/param.h>
#include <time.h>

#include "model/names.h"
#include "util/unicode.h"

#define GUTTER	2

struct text percent_text(double share)
{
	double percent = 100 * share;

	if (share == 0 || share == 1)
		return text_of("%.0f%%", percent);
	/* What moves must never be rounded to nothing. */
	if (percent < 0.0001)
		return text_of("<0.0001%%");
	return text_of("%.*f%%", percent < 0.1 ? 4 : percent < 1 ? 3 : 2, percent);
}

struct text grouped_text(u64 count)
{
	struct text tail = {};

	for (; count >= 1000; count /= 1000)
		tail = text_of(",%03" PRIu64 "%s", count % 1000, tail.s);
	return text_of("%" PRIu64 "%s", count, tail.s);
}

struct text bytes_text(u64 bytes)
{
	const char *prefix = "KMGTPE";
	double scaled = (double)bytes / 1024;

	if (bytes < 1024)
		return text_of("%" PRIu64 " B", bytes);
	for (; scaled >= 1024; prefix++)
		scaled /= 1024;
	return text_of("%.1f %ciB", scaled, *prefix);
}

struct text time_text(u64 ms)
{
	u64 seconds = ms / 1000;

	if (!seconds)
		return text_of("%" PRIu64 "ms", ms);
	if (seconds < 60)
		return text_of("%" PRIu64 "s", seconds);
	if (seconds < 3600)
		return text_of("%" PRIu64 "m%02" PRIu64 "s", seconds / 60, seconds % 60);
	return text_of("%" PRIu64 "h%02" PRIu64 "m", seconds / 3600, seconds / 60 % 60);
}

struct text timestamp(void)
{
	struct timespec now;
	struct text date;
	struct tm parts;

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(date.s, sizeof(date.s), "%FT%T", gmtime_r(&now.tv_sec, &parts));
	return text_of("%s.%03ldZ", date.s, now.tv_nsec / 1000000);
}

struct text count_of(u64 count, const char *noun)
{
	return text_of("%s %s%s", grouped_text(count).s, noun, count == 1 ? "" : "s");
}

const char *health_word(const struct backend *backend)
{
	if (backend->status.health == RINGLB_HEALTH_UP && check_cannot_run(backend->status.reason))
		return "unchecked";
	return name_of(health_names, backend->status.health);
}

struct text health_text(const struct backend *backend)
{
	const char *reason = backend->status.reason;
	struct text safe;

	if (check_cannot_run(reason))
		unicode_escape(safe.s, sizeof(safe.s), reason);
	else
		unicode_escape(safe.s, sizeof(safe.s),
			       text_of("%s%s%s", health_word(backend), *reason ? ": " : "", reason).s);
	return safe;
}

void table_add(struct table *table, const char *format, ...)
{
	char *row, *cell;
	va_list args;

	va_start(args, format);
	if (vasprintf(&row, format, args) < 0)
		must(NULL);
	va_end(args);

	for (char *rest = row; (cell = strsep(&rest, "\t"));) {
		table->cells = grow(table->cells, table->count, sizeof(cell));
		table->cells[table->count++] = must(strdup(cell));
	}
	free(row);
}

static size_t column_width(const struct table *table, size_t column, size_t columns)
{
	size_t width = 0;

	for (size_t i = column + columns; i < table->count; i += columns)
		width = MAX(width, unicode_count(table->cells[i]));
	return width ? MAX(width, unicode_count(table->cells[column])) : 0;
}

/* Blanks are owed until there is text after them, so that no line ends in one. */
static void print_row(const struct table *table, char *const *cells, const size_t *widths)
{
	size_t owed = 0;

	fputs(table->indent ?: "", stdout);
	for (size_t i = 0; table->align[i]; i++) {
		size_t spare = widths[i] - unicode_count(cells[i]);
		size_t before = table->align[i] == 'r' ? spare : 0;

		if (!widths[i])
			continue;
		owed += before;
		if (*cells[i]) {
			printf("%*s%s", (int)owed, "", cells[i]);
			owed = 0;
		}
		owed += spare - before + GUTTER;
	}
	putchar('\n');
}

void table_print(struct table *table)
{
	size_t columns = strlen(table->align);
	size_t *widths = allocate(columns, sizeof(*widths));

	for (size_t i = 0; i < columns; i++)
		widths[i] = column_width(table, i, columns);
	for (size_t i = 0; i + columns <= table->count; i += columns)
		print_row(table, &table->cells[i], widths);
	free(widths);
	table_free(table);
}

void table_free(struct table *table)
{
	while (table->count)
		free(table->cells[--table->count]);
	free(table->cells);
	table->cells = NULL;
}
