/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A keepalived.conf as a tree of directives. Finding a directive marks it as used,
 * so that whatever nobody asked for can be named at the end.
 */
#ifndef RINGLB_KEEPALIVED_TREE_H
#define RINGLB_KEEPALIVED_TREE_H

#include "import/keepalived_text.h"

#define for_each_directive(item, block) \
	for (struct directive *(item) = (block)->first; (item); (item) = (item)->next)

enum directive_use {
	DIRECTIVE_UNUSED,
	DIRECTIVE_USED,
	DIRECTIVE_OVERRIDDEN,	/* by a later one of its block */
	DIRECTIVE_NOTED,	/* and so is all of its block */
};

struct directive {
	char **word;		/* without quotes; the first is the keyword */
	size_t count;
	unsigned int place;
	enum directive_use use;
	struct directive *parent, *first, *last, *next;
};

/* Only the first mistake is kept. A value that is missing or bad reads as its default. */
struct tree {
	struct directive root;
	struct import *import;
	struct error *err;
	bool failed;
};

int tree_read(struct tree *tree, const struct keepalived_file *file);
void tree_free(struct tree *tree);

/* @keywords is one or more, with a blank between each. */
bool directive_is(const struct directive *directive, const char *keywords);
/* The last such directive of @block, or NULL. */
struct directive *directive_find(struct directive *block, const char *keywords);
/* The word after the keyword, or "". */
const char *directive_value(const struct directive *directive);
/* A cursor over the words after the keyword. Give what its parser returns to tree_check(). */
struct words directive_words(const struct directive *directive, struct error *err);
void tree_check(struct tree *tree, const struct directive *directive, int result,
		const struct error *err);

/* In these, @directive may be NULL. */
u32 tree_number(struct tree *tree, const struct directive *directive, u32 max, u32 otherwise);
/* Seconds, with or without a fraction, as ms. */
u32 tree_timer(struct tree *tree, const struct directive *directive, u32 otherwise);
/* On, unless it is missing or followed by 'off', 'false' or 'no'. */
bool directive_is_on(const struct directive *directive);

/* The note starts with the keyword. */
PRINTF(4) void tree_note(struct tree *tree, struct directive *directive, enum loss loss,
			 const char *format, ...);

#endif
