// SPDX-License-Identifier: GPL-2.0
#include "import/keepalived_tree.h"

#include <ctype.h>
#include <stdarg.h>
#include <strings.h>
#include <sys/param.h>

#include "syntax/value.h"

#define MAX_NESTING	32

struct builder {
	struct tree *tree;
	struct directive *block;	/* that is open */
	struct directive *head;		/* that a '{' would open */
	struct directive *current;	/* that takes more words */
	unsigned int depth;
	unsigned int place;
};

/* Reads what follows a backslash, as a shell would, and returns its length. */
static size_t unescape(const char *text, char *byte)
{
	static const char letters[] = "abEfnrtv", bytes[] = "\a\b\033\f\n\r\t\v";
	const char *letter = strchr(letters, *text);
	bool hex = *text == 'x' && isxdigit((u8)text[1]);
	char digits[4] = "", *end;

	if (!hex && (*text < '0' || *text > '7')) {
		*byte = *(letter ? &bytes[letter - letters] : text);
		return 1;
	}
	memcpy(digits, text + hex, strnlen(text + hex, 3 - hex));
	*byte = (char)strtoul(digits, &end, hex ? 16 : 8);
	return hex + end - digits;
}

static char *unquote(const char *text, size_t length)
{
	char *word = allocate(length + 1, 1), *out = word, quote = 0;

	for (const char *at = text; at < text + length; at++) {
		if (quote && *at == '\\' && at + 1 < text + length)
			at += unescape(at + 1, out++);
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
		else
			*out++ = *at;
	}
	return word;
}

static void add_word(struct builder *builder, const char *text, size_t length)
{
	struct directive *block = builder->block, *directive = builder->current;

	if (!directive) {
		directive = allocate(1, sizeof(*directive));
		directive->parent = block;
		directive->place = builder->place;
		*(block->last ? &block->last->next : &block->first) = directive;
		block->last = directive;
		builder->current = directive;
		builder->head = directive;
	}
	directive->word = grow(directive->word, directive->count, sizeof(char *));
	directive->word[directive->count++] = unquote(text, length);
}

static int open_block(struct builder *builder)
{
	if (!builder->head)
		return mistake(builder->tree->err, "this '{' follows no keyword; remove it, or put the keyword back");
	if (++builder->depth > MAX_NESTING)
		return mistake(builder->tree->err, "blocks nest deeper than the limit of %d; is a '}' missing?",
			       MAX_NESTING);
	builder->block = builder->head;
	builder->head = NULL;
	builder->current = NULL;
	return 0;
}

static void close_block(struct builder *builder)
{
	builder->head = NULL;
	builder->current = NULL;
	if (!builder->depth) {
		import_note(builder->tree->import, builder->place, LOSS_LEFT_OUT,
			    "'}' closes no block; see that none above it ends too soon");
		return;
	}
	builder->block = builder->block->parent;
	builder->depth--;
}

/* Braces count at the end of a word too, as in "80{", but not as in "a{2}". */
static size_t length_before_braces(const char *text, size_t length)
{
	size_t plain = length;

	while (plain && strchr("{}", text[plain - 1]))
		plain--;
	return memchr(text, '{', plain) ? length : plain;
}

static int add_line(const char *text, unsigned int place, void *context)
{
	struct builder *builder = context;
	struct directive *head = builder->head;

	builder->place = place;
	builder->current = NULL;
	if (*text == '@') {
		add_word(builder, text, keepalived_word_length(text));
		builder->head = head;
		return 0;
	}
	while (*text) {
		size_t length = keepalived_word_length(text);
		size_t plain = length_before_braces(text, length);

		if (plain)
			add_word(builder, text, plain);
		for (size_t i = plain; i < length; i++) {
			if (text[i] == '}')
				close_block(builder);
			else if (open_block(builder))
				return -1;
		}
		text = keepalived_skip_blanks(text + length);
	}
	return 0;
}

int tree_read(struct tree *tree, const struct keepalived_file *file)
{
	struct builder builder = { .tree = tree, .block = &tree->root };

	if (keepalived_read_lines(file, add_line, &builder, tree->import, tree->err))
		return -1;
	if (!builder.depth)
		return 0;
	error_set(tree->err, STATUS_MISTAKE, 0, "the block of " WORD " is never closed; add its '}'",
		  builder.block->word[0]);
	return import_blame(tree->import, builder.block->place, tree->err);
}

/* NOLINTNEXTLINE(misc-no-recursion): the nesting of blocks has a limit */
static void free_block(struct directive *block)
{
	for (struct directive *directive = block->first, *next; directive; directive = next) {
		next = directive->next;
		free_block(directive);
		for (size_t i = 0; i < directive->count; i++)
			free(directive->word[i]);
		free(directive->word);
		free(directive);
	}
}

void tree_free(struct tree *tree)
{
	free_block(&tree->root);
}

bool directive_is(const struct directive *directive, const char *keywords)
{
	for (size_t length; *keywords; keywords += length + !!keywords[length]) {
		length = strcspn(keywords, " ");
		if (!strncmp(directive->word[0], keywords, length) && !directive->word[0][length])
			return true;
	}
	return false;
}

struct directive *directive_find(struct directive *block, const char *keywords)
{
	struct directive *found = NULL;

	for_each_directive(directive, block) {
		if (!directive_is(directive, keywords))
			continue;
		if (found)
			found->use = DIRECTIVE_OVERRIDDEN;
		found = directive;
	}
	if (found && found->use == DIRECTIVE_UNUSED)
		found->use = DIRECTIVE_USED;
	return found;
}

const char *directive_value(const struct directive *directive)
{
	return directive->count > 1 ? directive->word[1] : "";
}

struct words directive_words(const struct directive *directive, struct error *err)
{
	return (struct words){
		.word = directive->word, .count = directive->count, .next = 1, .err = err
	};
}

void tree_check(struct tree *tree, const struct directive *directive, int result,
		const struct error *err)
{
	if (!result || tree->failed)
		return;
	tree->failed = true;
	*tree->err = *err;
	import_blame(tree->import, directive->place, tree->err);
}

u32 tree_number(struct tree *tree, const struct directive *directive, u32 max, u32 otherwise)
{
	struct words words;
	struct error err;

	if (directive) {
		words = directive_words(directive, &err);
		tree_check(tree, directive, parse_number(&words, 0, max, &otherwise), &err);
	}
	return otherwise;
}

u32 tree_timer(struct tree *tree, const struct directive *directive, u32 otherwise)
{
	const char *word = directive ? directive_value(directive) : NULL;
	struct error err;
	double seconds;
	char *end;

	if (!word)
		return otherwise;
	seconds = strtod(word, &end);
	if (end > word && !*end && !word[strspn(word, "0123456789.")])
		return (u32)MIN(seconds * 1000 + 0.5, RINGLB_MAX_DURATION);
	tree_check(tree, directive,
		   mistake(&err, "%s " WORD " is not a time; give seconds, such as 3 or 0.5",
			   directive->word[0], word), &err);
	return otherwise;
}

bool directive_is_on(const struct directive *directive)
{
	static const char *const off[] = { "off", "false", "no" };

	for (size_t i = 0; directive && i < ARRAY_SIZE(off); i++)
		if (!strcasecmp(directive_value(directive), off[i]))
			return false;
	return directive;
}

void tree_note(struct tree *tree, struct directive *directive, enum loss loss,
	       const char *format, ...)
{
	char text[sizeof(tree->err->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	import_note(tree->import, directive->place, loss, WORD " %s", directive->word[0], text);
	if (loss != LOSS_DIFFERS)
		directive->use = DIRECTIVE_NOTED;
}
