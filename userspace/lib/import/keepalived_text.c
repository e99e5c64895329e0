// SPDX-License-Identifier: GPL-2.0
#include "import/keepalived_text.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <search.h>
#include <sys/stat.h>

#include "syntax/lines.h"
#include "util/unicode.h"

#define MAX_LINES	1000000
#define MAX_DEPTH	64
#define MAX_LOOP_WORDS	256
#define MAX_CHOICES	12	/* commas in an include; glob() tries every combination */
#define NAME_BYTES	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct parameter {
	const char *value;
	char name[];		/* and then the value */
};

/* What all the files share. */
struct reading {
	const struct keepalived_file *top;
	keepalived_line_fn *handle;
	void *context;
	struct import *import;
	struct error *err;
	void *parameters;	/* a tree of tsearch() */
	size_t lines;		/* these two count each step of an expansion too */
	size_t bytes;
	unsigned int depth;
};

struct source {
	struct reading *reading;
	const char *file;	/* as in struct origin */
	const char *folder;
	unsigned int place;
	FILE *joining;		/* collects a definition of several lines in @joined */
	char *joined;
	size_t size;
};

static int expand(struct source *source, const char *text);
static int read_source(struct reading *reading, FILE *in, const char *path, bool included);

const char *keepalived_skip_blanks(const char *text)
{
	size_t length;

	while (*text && unicode_next(text, &length) == GLYPH_BLANK)
		text += length;
	return text;
}

size_t keepalived_word_length(const char *text)
{
	const char *at = text;
	char quote = 0;

	for (; *at && (quote || keepalived_skip_blanks(at) == at); at++) {
		if (quote && *at == '\\' && at[1])
			at++;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
	}
	return at - text;
}

/* Removes a comment, and the blanks before it. A quoted '#' or '!' starts none. */
static void cut_comment(char *text)
{
	for (;;) {
		char *word = (char *)keepalived_skip_blanks(text);
		size_t length = keepalived_word_length(word), plain = strcspn(word, "#!\"'");

		if (plain < length && strchr("#!", word[plain])) {
			*(plain ? word + plain : text) = '\0';
			return;
		}
		if (!length) {
			*text = '\0';
			return;
		}
		text = word + length;
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* The tree holds the names, so that a plain string can be looked up. */
static struct parameter *parameter_of(const void *name)
{
	return (struct parameter *)((char *)name - offsetof(struct parameter, name));
}

static void free_parameter(void *name)
{
	free(parameter_of(name));
}

static void define(struct reading *reading, const char *name, size_t length, const char *value)
{
	struct parameter *added = allocate(1, sizeof(*added) + length + strlen(value) + 2);
	char **slot;

	memcpy(added->name, name, length);
	added->value = memcpy(added->name + length + 1, value, strlen(value) + 1);
	slot = must(tsearch(added->name, &reading->parameters, compare_names));
	if (*slot != added->name)
		free_parameter(*slot);
	*slot = added->name;
}

static const char *value_of(const struct source *source, const char *start, size_t length)
{
	char *name = must(strndup(start, length));
	char **slot = tfind(name, &source->reading->parameters, compare_names);
	const char *value = slot ? parameter_of(*slot)->value : NULL;

	if (!strcmp(name, "_PWD"))
		value = source->folder;
	free(name);
	return value;
}

/* @text with its first "$NAME " or "${NAME}" replaced, or NULL if none is defined. */
static char *substitute(const struct source *source, const char *text)
{
	for (const char *at = strchr(text, '$'); at; at = strchr(at + 1, '$')) {
		bool braced = at[1] == '{';
		const char *name = at + 1 + braced, *end = name + strspn(name, NAME_BYTES), *value;
		char *result;

		if (braced ? *end != '}' : *end && !isspace((u8)*end))
			continue;
		value = value_of(source, name, end - name);
		if (!value)
			continue;
		if (asprintf(&result, "%.*s%s%s", (int)(at - text), text, value, end + braced) < 0)
			must(NULL);
		return result;
	}
	return NULL;
}

static int bad_loop(const struct source *source, const char *text)
{
	return mistake(source->reading->err,
		       WORD " is not a loop; write one such as ~SEQ(N, 1, 4) or ~LST(N, 80, 443)", text);
}

/* NOLINTBEGIN(misc-no-recursion): expand() limits the depth */

/* ~SEQ(NAME, [START, [STEP,]] END) */
static int repeat_sequence(struct source *source, char **word, size_t count, const char *text)
{
	const char *body = strchr(text, ')') + 1;
	long long number[3], start, step, end;
	bool hex = text[strlen("~SEQ")] == 'x';

	if (count < 2 || count > 4)
		return bad_loop(source, text);
	for (size_t i = 1; i < count; i++) {
		char *rest;

		number[i - 1] = strtoll(word[i], &rest, 0);
		if (*rest || number[i - 1] < INT32_MIN || number[i - 1] > INT32_MAX)
			return bad_loop(source, text);
	}
	end = number[count - 2];
	start = count > 2 ? number[0] : end < 0 ? -1 : 1;
	step = count > 3 ? number[1] : end < start ? -1 : 1;
	if (!step)
		return bad_loop(source, text);
	for (long long i = start; step > 0 ? i <= end : i >= end; i += step) {
		define(source->reading, word[0], strlen(word[0]),
		       hex ? text_of("%llx", (unsigned long long)i).s : text_of("%lld", i).s);
		if (expand(source, body))
			return -1;
	}
	return 0;
}

/* ~LST(NAME, VALUE...), or ~LST({NAME, NAME}, {VALUE, VALUE}...) */
static int repeat_list(struct source *source, char **word, size_t count, const char *text)
{
	const char *list = keepalived_skip_blanks(strchr(text, '(') + 1);
	size_t names = 1;

	for (const char *at = list; *list == '{' && !strchr("})", *at); at++)
		names += *at == ',';
	if (count <= names || count % names)
		return bad_loop(source, text);
	for (size_t row = names; row < count; row += names) {
		for (size_t i = 0; i < names; i++)
			define(source->reading, word[i], strlen(word[i]), word[row + i]);
		if (expand(source, strchr(text, ')') + 1))
			return -1;
	}
	return 0;
}

static int repeat(struct source *source, const char *text)
{
	const char *open = strchr(text, '('), *close = strchr(text, ')');
	char *word[MAX_LOOP_WORDS], *head, *rest, *replaced;
	size_t count = 0;
	int result;

	if (!open || !close || close < open)
		return bad_loop(source, text);
	/* Only the head is expanded now, since the body needs each round's values. */
	head = must(strndup(open + 1, close - open - 1));
	for (int i = 0; i < MAX_DEPTH && strlen(head) < MAX_LINE_SIZE; i++) {
		replaced = substitute(source, head);
		if (!replaced)
			break;
		free(head);
		head = replaced;
	}
	for (char *at = strtok_r(head, ",{} \t", &rest); at && count < MAX_LOOP_WORDS;
	     at = strtok_r(NULL, ",{} \t", &rest))
		word[count++] = at;
	if (count == MAX_LOOP_WORDS)
		result = mistake(source->reading->err, "a loop has more than the limit of %d words; split it",
				 MAX_LOOP_WORDS - 1);
	else
		result = (text[1] == 'S' ? repeat_sequence : repeat_list)(source, word, count, text);
	free(head);
	return result;
}

static int include_file(struct reading *reading, const char *path)
{
	struct stat status;
	int result;
	FILE *in;

	if (stat(path, &status))
		return mistake(reading->err, "cannot read '%s': %s", path, strerror(errno));
	if (S_ISDIR(status.st_mode))
		return 0;
	if (!S_ISREG(status.st_mode))
		return mistake(reading->err, "cannot include '%s': it is not a regular file", path);
	in = fopen(path, "re");
	if (!in)
		return mistake(reading->err, "cannot read '%s': %s", path, strerror(errno));
	result = read_source(reading, in, path, true);
	fclose(in);
	return result;
}

/* The name after 'include', without quotes, and beside the file that has the line. */
static char *include_pattern(const struct source *source, const char *name)
{
	size_t quoted = *name == '"' || *name == '\'', size;
	char *pattern;
	FILE *out = must(open_memstream(&pattern, &size));

	if (name[quoted] != '/') {
		for (const char *at = source->folder; *at; at++)
			fprintf(out, "%s%c", strchr("*?[]{}\\", *at) ? "\\" : "", *at);
		fputc('/', out);
	}
	fwrite(name + quoted, 1, strchrnul(name + quoted, quoted ? *name : '\0') - name - quoted, out);
	fclose(out);
	return must(pattern);
}

/* @variant is the letter after 'include'. With some, keepalived too needs a file to match. */
static int include(struct source *source, char variant, const char *name)
{
	struct reading *reading = source->reading;
	int result = 0, commas = 0;
	glob_t found = {};
	char *pattern;

	for (const char *at = name; *at; at++)
		commas += *at == ',';
	if (commas > MAX_CHOICES)
		return mistake(reading->err, "the include has more commas than the limit of %d; split it",
			       MAX_CHOICES);
	pattern = include_pattern(source, name);
	if (reading->top->path && *name)
		glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !result; i++)
		result = include_file(reading, found.gl_pathv[i]);
	if (!found.gl_pathc && strchr("amw", variant))
		result = mistake(reading->err, "no file matches '%s'", pattern);
	else if (!found.gl_pathc)
		import_note(reading->import, source->place, LOSS_LEFT_OUT,
			    "'include': no file matches '%s'", pattern);
	globfree(&found);
	free(pattern);
	return result;
}

static bool is_include(const char *text, size_t length)
{
	size_t plain = strlen("include");

	return !strncmp(text, "include", plain) &&
	       (length == plain || (length == plain + 1 && strchr("rmwba", text[plain])));
}

/* "@ID" is for that host alone, and "@^ID" for all the others. */
static bool is_for_us(const char *condition, size_t length, const char *id)
{
	bool negated = condition[1] == '^';

	length -= 1 + negated;
	return negated != (strlen(id) == length && !strncmp(condition + 1 + negated, id, length));
}

static int expand_lines(struct source *source, char *lines)
{
	int result = 0;

	for (char *rest = lines; rest && !result;)
		result = expand(source, strsep(&rest, "\n"));
	free(lines);
	return result;
}

static int expand_once(struct source *source, const char *text)
{
	size_t length = keepalived_word_length(text), name = *text ? strspn(text + 1, NAME_BYTES) : 0;
	const char *rest = keepalived_skip_blanks(text + length);
	struct reading *reading = source->reading;
	char *replaced;

	if (*text == '@' && !memchr(text, '$', length))
		return is_for_us(text, length, reading->top->id) ? expand(source, rest) :
		       reading->handle(text, source->place, reading->context);
	if (*text == '$' && name && text[name + 1] == '=') {
		define(reading, text + 1, name, keepalived_skip_blanks(text + name + 2));
		return 0;
	}
	if (!strncmp(text, "~SEQ", strlen("~SEQ")) || !strncmp(text, "~LST", strlen("~LST")))
		return repeat(source, text);
	replaced = substitute(source, text);
	if (replaced)
		return expand_lines(source, replaced);
	if (is_include(text, length))
		return include(source, text[strlen("include")] ?: ' ', rest);
	return *text ? reading->handle(text, source->place, reading->context) : 0;
}

/* A few lines can ask for endless work, so every step is counted. */
static int count_step(struct reading *reading, const char *text)
{
	reading->bytes += strlen(text);
	if (++reading->lines > MAX_LINES || reading->bytes > MAX_FILE_SIZE)
		return mistake(reading->err,
			       "with its includes, parameters and loops, the file is past the limit of %d lines or %d MiB",
			       MAX_LINES, MAX_FILE_SIZE >> 20);
	return 0;
}

static int expand(struct source *source, const char *text)
{
	struct reading *reading = source->reading;
	int result;

	if (count_step(reading, text))
		return -1;
	if (reading->depth == MAX_DEPTH)
		return mistake(reading->err,
			       "includes and parameters nest deeper than the limit of %d; does one refer to itself?",
			       MAX_DEPTH);
	reading->depth++;
	result = expand_once(source, keepalived_skip_blanks(text));
	reading->depth--;
	return result;
}

/* NOLINTEND(misc-no-recursion) */

static int end_definition(struct source *source)
{
	int result;

	fclose(source->joining);
	source->joining = NULL;
	result = expand(source, must(source->joined));
	free(source->joined);
	return result;
}

static int read_line(char *text, unsigned int line, void *context)
{
	struct source *source = context;
	size_t length;
	bool goes_on;

	cut_comment(text);
	length = strlen(text);
	goes_on = length && text[length - 1] == '\\';
	if (!source->joining) {
		if (!length)
			return count_step(source->reading, text);
		source->place = import_add_place(source->reading->import, source->file, line);
		if (!goes_on || !strchr(text, '='))
			return expand(source, text);
		source->joining = must(open_memstream(&source->joined, &source->size));
	}
	fprintf(source->joining, "%.*s%s", (int)(length - goes_on), text, goes_on ? "\n" : "");
	return goes_on ? count_step(source->reading, text) : end_definition(source);
}

static int read_source(struct reading *reading, FILE *in, const char *path, bool included)
{
	char *copy = must(strdup(path));
	struct source source = {
		.reading = reading,
		.file = included ? import_add_file(reading->import, path) : NULL,
		.folder = dirname(copy),
	};
	int result = lines_read_text(in, read_line, &source, reading->err);

	/* A definition that the file ends in has nothing after it to change. */
	if (source.joining) {
		fclose(source.joining);
		free(source.joined);
	}
	if (result && !reading->err->file)
		reading->err->file = source.file;
	free(copy);
	return result;
}

int keepalived_read_lines(const struct keepalived_file *file, keepalived_line_fn *handle,
			  void *context, struct import *import, struct error *err)
{
	struct reading reading = { file, handle, context, import, err };
	int result;

	define(&reading, "_INSTANCE", strlen("_INSTANCE"), file->id);
	define(&reading, "_HASH", strlen("_HASH"), "#");
	define(&reading, "_BANG", strlen("_BANG"), "!");
	result = read_source(&reading, file->in, file->path ?: ".", false);
	tdestroy(reading.parameters, free_parameter);
	return result;
}
