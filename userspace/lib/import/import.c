// SPDX-License-Identifier: GPL-2.0
#include "import/import.h"

#include <stdarg.h>

#include "util/unicode.h"

#define NOTE_SIZE	768

const char *const loss_names[] = {
	[LOSS_DIFFERS] = "differs", [LOSS_LEFT_OUT] = "left out", [LOSS_KEEP] = "keep"
};

const char *import_add_file(struct import *import, const char *path)
{
	import->files = grow(import->files, import->file_count, sizeof(char *));
	import->files[import->file_count] = must(strdup(path));
	return import->files[import->file_count++];
}

unsigned int import_add_place(struct import *import, const char *file, unsigned int line)
{
	import->origins = grow(import->origins, import->places, sizeof(*import->origins));
	import->origins[import->places++] = (struct origin){ file, line };
	return import->places;
}

struct origin import_origin(const struct import *import, unsigned int place)
{
	return place ? import->origins[place - 1] : (struct origin){};
}

struct text import_place_text(const struct import *import, unsigned int place)
{
	struct origin origin = import_origin(import, place);
	struct text file;

	if (!origin.file)
		return text_of("line %u", origin.line);
	unicode_escape(file.s, sizeof(file.s) - sizeof("line 4294967295 of "), origin.file);
	return text_of("line %u of %s", origin.line, file.s);
}

int import_blame(const struct import *import, unsigned int place, struct error *err)
{
	struct origin origin = import_origin(import, place);

	err->file = origin.file;
	err->line = origin.line;
	return -1;
}

void import_note(struct import *import, unsigned int place, enum loss loss,
		 const char *format, ...)
{
	char raw[NOTE_SIZE], safe[NOTE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	/* A note becomes a comment, which no byte of the input may end. */
	unicode_escape(safe, sizeof(safe), raw);
	import->notes = grow(import->notes, import->count, sizeof(*import->notes));
	import->notes[import->count++] = (struct note){ place, loss, must(strdup(safe)) };
}

static int compare_notes(const void *left, const void *right)
{
	const struct note *a = left, *b = right;

	return COMPARE(a->place, b->place) ?: COMPARE(a->loss, b->loss) ?: strcmp(a->text, b->text);
}

void import_sort_notes(struct import *import)
{
	size_t kept = 0;

	sort(import->notes, import->count, sizeof(*import->notes), compare_notes);
	for_each_of(struct note, note, import->notes, import->count) {
		if (kept && !compare_notes(&import->notes[kept - 1], note))
			free(note->text);
		else
			import->notes[kept++] = *note;
	}
	import->count = kept;
}

void import_free(struct import *import)
{
	config_free(&import->config);
	for (size_t i = 0; i < import->count; i++)
		free(import->notes[i].text);
	for (size_t i = 0; i < import->file_count; i++)
		free(import->files[i]);
	free(import->notes);
	free(import->origins);
	free(import->files);
	*import = (struct import){};
}
