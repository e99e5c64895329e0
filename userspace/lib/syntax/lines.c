// SPDX-License-Identifier: GPL-2.0
#include "syntax/lines.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/unicode.h"

struct reader {
	FILE *file;
	u64 size;
	u32 limit;	/* MiB */
	bool after_return;
	char text[MAX_LINE_SIZE + 1];
};

struct splitter {
	line_fn *handle;
	void *context;
	struct error *err;
	char *word[MAX_LINE_SIZE / 2 + 1];
};

static int too_large(const struct reader *reader, struct error *err)
{
	return mistake(err, "the file is larger than the limit of %u MiB", reader->limit);
}

/* A line ends with LF, CRLF or CR. Returns 1 for a line and 0 at the end. */
static int read_line(struct reader *reader, struct error *err)
{
	size_t length = 0;
	int c;

	while ((c = getc_unlocked(reader->file)) != EOF) {
		bool ends_crlf = c == '\n' && reader->after_return;

		reader->after_return = c == '\r';
		if (++reader->size > (u64)reader->limit << 20)
			return too_large(reader, err);
		if (ends_crlf)
			continue;
		if (c == '\n' || c == '\r')
			break;
		if (!c)
			return mistake(err, "the line has a NUL byte, as UTF-16 and binary files do; save the file as UTF-8");
		if (length == MAX_LINE_SIZE)
			return mistake(err, "the line is longer than the limit of %d bytes",
				       MAX_LINE_SIZE);
		reader->text[length++] = (char)c;
	}
	if (ferror(reader->file))
		return mistake(err, "cannot read: %s", strerror(errno));
	reader->text[length] = '\0';
	return c != EOF || length;
}

static void split(char *text, struct words *words)
{
	bool in_word = false;

	for (size_t length; *text && *text != '#'; text += length) {
		bool blank = unicode_next(text, &length) == GLYPH_BLANK;

		if (blank)
			*text = '\0';
		else if (!in_word)
			words->word[words->count++] = text;
		in_word = !blank;
	}
	if (*text && in_word)
		words->cut = words->word[words->count - 1];
	*text = '\0';
}

static int read_all(FILE *file, u32 mib, text_fn *handle, void *context, struct error *err)
{
	struct reader reader = { .file = file, .limit = mib };
	struct stat status;

	if (!fstat(fileno(file), &status) && (u64)status.st_size > (u64)mib << 20)
		return too_large(&reader, err);

	for (unsigned int line = 1;; line++) {
		int result = read_line(&reader, err);

		if (!result)
			return 0;
		if (result < 0 || handle(reader.text, line, context)) {
			err->line = err->line ?: line;
			return -1;
		}
	}
}

int lines_read_text(FILE *file, text_fn *handle, void *context, struct error *err)
{
	return read_all(file, MAX_FILE_SIZE >> 20, handle, context, err);
}

static int handle_words(char *text, unsigned int line, void *context)
{
	struct splitter *splitter = context;
	struct words words = { .word = splitter->word, .from_file = true, .err = splitter->err };

	split(text, &words);
	if (!words.count || !splitter->handle(&words, line, splitter->context))
		return 0;
	splitter->err->line = line;
	return -1;
}

int lines_read_within(FILE *file, u32 mib, line_fn *handle, void *context, struct error *err)
{
	struct splitter splitter = { handle, context, err };

	return read_all(file, mib, handle_words, &splitter, err);
}

int lines_read(FILE *file, line_fn *handle, void *context, struct error *err)
{
	return lines_read_within(file, MAX_FILE_SIZE >> 20, handle, context, err);
}
