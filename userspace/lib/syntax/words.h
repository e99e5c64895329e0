/* SPDX-License-Identifier: GPL-2.0 */
/* A cursor over the words of a command, or of one line of a file. */
#ifndef RINGLB_WORDS_H
#define RINGLB_WORDS_H

#include "util/base.h"

/* How a sentence quotes a word, which may be far longer than a sentence. */
#define WORD	"'%.80s'"

struct words {
	char **word;
	size_t count;
	size_t next;
	bool from_file;
	const char *cut;	/* the word that a '#' cut short, if any */
	struct error *err;
};

const char *words_peek(const struct words *words);
/* The word before the one just taken: the keyword of a value. */
const char *words_keyword(const struct words *words);
bool words_accept(struct words *words, const char *keyword);
/* NULL, with an error saying that @wanted is missing, when none is left. */
const char *words_take(struct words *words, const char *wanted);
/* Likewise, for text of the user's own that must survive in a file. */
const char *words_take_text(struct words *words, const char *wanted);
/* Takes one of @choices, which end with NULL, and returns its index or -1. */
int words_choose(struct words *words, const char *wanted, const char *const *choices);
/* Likewise, but refuses one whose bit is set in @seen, and sets it. */
int words_choose_once(struct words *words, const char *wanted, const char *const *choices,
		      u64 *seen);
/* Of "[NAME] [KEYWORD VALUE]...". A name may be spelled like one of the @keywords. */
bool words_lead_with_name(const struct words *words, const char *const *keywords);
int words_end(struct words *words);

#endif
