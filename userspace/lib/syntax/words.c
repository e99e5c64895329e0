// SPDX-License-Identifier: GPL-2.0
#include "syntax/words.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>

#define LONGEST_KEYWORD	24

const char *words_peek(const struct words *words)
{
	return words->next < words->count ? words->word[words->next] : NULL;
}

const char *words_keyword(const struct words *words)
{
	return words->next > 1 ? words->word[words->next - 2] : "the value";
}

bool words_accept(struct words *words, const char *keyword)
{
	const char *word = words_peek(words);

	if (!word || strcasecmp(word, keyword) != 0)
		return false;
	words->next++;
	return true;
}

const char *words_take(struct words *words, const char *wanted)
{
	if (words_peek(words))
		return words->word[words->next++];
	error_set(words->err, STATUS_MISTAKE, 0, WORD " must be followed by %s",
		  words->next ? words->word[words->next - 1] : "", wanted);
	return NULL;
}

const char *words_take_text(struct words *words, const char *wanted)
{
	const char *word = words_take(words, wanted);

	if (!word || word != words->cut)
		return word;
	error_set(words->err, STATUS_MISTAKE, 0,
		  WORD " runs into a '#', which %s cannot hold; put a blank before a comment",
		  word, wanted);
	return NULL;
}

static size_t edit_distance(const char *typed, const char *keyword)
{
	size_t row[LONGEST_KEYWORD + 1], length = strnlen(keyword, LONGEST_KEYWORD);

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t replace = diagonal + (tolower((u8)*typed) != keyword[i - 1]);

			diagonal = row[i];
			row[i] = MIN(replace, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

/* The choice that @typed abbreviates, lengthens or misspells. */
static const char *nearest(const char *typed, const char *const *choices)
{
	size_t length = strlen(typed), best = length > 4 ? 3 : 2;
	const char *found = NULL;

	for (; *choices; choices++) {
		size_t common = MIN(length, strlen(*choices));
		size_t distance = edit_distance(typed, *choices);

		if (common > 2 && distance > 1 && !strncasecmp(typed, *choices, common))
			distance = 1;
		if (distance < best) {
			best = distance;
			found = *choices;
		}
	}
	return found;
}

static void list_choices(char *list, size_t size, const char *const *choices)
{
	size_t used = 0;

	list[0] = '\0';
	for (size_t i = 0; choices[i] && used < size; i++)
		used += snprintf(list + used, size - used, "%s%s",
				 !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
}

int words_choose(struct words *words, const char *wanted, const char *const *choices)
{
	const char *word, *guess;
	char list[320];

	for (int i = 0; choices[i]; i++)
		if (words_accept(words, choices[i]))
			return i;

	list_choices(list, sizeof(list), choices);
	word = words_take(words, list);
	if (!word)
		return -1;
	guess = nearest(word, choices);
	if (guess)
		return mistake(words->err, WORD " is not %s; did you mean '%s'?", word, wanted,
			       guess);
	return mistake(words->err, WORD " is not %s; use %s", word, wanted, list);
}

int words_choose_once(struct words *words, const char *wanted, const char *const *choices,
		      u64 *seen)
{
	int choice = words_choose(words, wanted, choices);

	if (choice < 0)
		return -1;
	if (*seen & 1ULL << choice)
		return mistake(words->err, "'%s' is given twice; keep one", choices[choice]);
	*seen |= 1ULL << choice;
	return choice;
}

static bool is_among(const char *word, const char *const *choices)
{
	while (*choices && strcasecmp(word, *choices) != 0)
		choices++;
	return *choices;
}

/* A keyword that no value follows is a name. */
bool words_lead_with_name(const struct words *words, const char *const *keywords)
{
	size_t left = words->count - words->next;

	return left && (left == 1 || !is_among(words->word[words->next], keywords) ||
			is_among(words->word[words->next + 1], keywords));
}

int words_end(struct words *words)
{
	const char *word = words_peek(words);

	return word ? mistake(words->err, WORD " is one word too many; remove it", word) : 0;
}
