// SPDX-License-Identifier: GPL-2.0
#include "syntax/value.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "shared/text.h"

struct unit {
	const char *suffix;
	u64 size;
};

/* The first unit that divides a value is the one that writes it. */
static const struct unit time_units[] = {
	{ "d", 86400000 }, { "h", 3600000 }, { "m", 60000 }, { "s", 1000 }, { "ms", 1 }, {}
};

static const struct unit size_units[] = {
	{ "T", 1ULL << 40 }, { "G", 1 << 30 }, { "M", 1 << 20 }, { "K", 1 << 10 }, { "", 1 },
	{ "TiB", 1ULL << 40 }, { "GiB", 1 << 30 }, { "MiB", 1 << 20 }, { "KiB", 1 << 10 }, {}
};

const char *scan_digits(const char *text, u64 *value)
{
	char *end;

	if (!isdigit((u8)*text))
		return NULL;
	*value = strtoull(text, &end, 10);
	return end;
}

static const char *scan_number(const char *text, u64 *value)
{
	char *end;

	if (strncasecmp(text, "0x", 2) != 0)
		return scan_digits(text, value);
	*value = strtoull(text, &end, 16);
	return end;
}

static const char *number_fault(const char *word, u64 *value)
{
	const char *end = scan_number(word, value);

	if (end && *end == ',')
		return "has a comma";
	if (!end || *end)
		return *word == '-' ? "is negative" : "is not a whole number";
	/* Other tools would read it as octal. */
	if (word[0] == '0' && isdigit((u8)word[1]))
		return "has a leading zero";
	return NULL;
}

int parse_number(struct words *words, u32 min, u32 max, u32 *value)
{
	const char *word = words_take(words, "a number"), *fault;
	u64 number = 0;

	if (!word)
		return -1;
	fault = number_fault(word, &number);
	if (!fault && (number < min || number > max))
		fault = "is out of range";
	if (fault)
		return mistake(words->err, "%s " WORD " %s; give a number from %u to %u",
			       words_keyword(words), word, fault, min, max);
	*value = (u32)number;
	return 0;
}

static bool scan_quantity(const char *word, const struct unit *unit, u64 *value)
{
	const char *suffix = scan_digits(word, value);

	for (; suffix && unit->suffix; unit++) {
		if (strcasecmp(suffix, unit->suffix) != 0)
			continue;
		if (__builtin_mul_overflow(*value, unit->size, value))
			*value = UINT64_MAX;
		return true;
	}
	return suffix && !*suffix && !*value;
}

static struct text quantity_text(u64 value, const struct unit *unit)
{
	while (value % unit->size)
		unit++;
	return text_of("%" PRIu64 "%s", value / unit->size, unit->suffix);
}

struct text duration_text(u64 ms)
{
	return ms ? quantity_text(ms, time_units) : text_of("0s");
}

int parse_duration(struct words *words, u32 min, u32 *ms)
{
	const char *word = words_take(words, "a duration, such as 30s");
	u64 value;

	if (!word)
		return -1;
	if (!scan_quantity(word, time_units, &value))
		return mistake(words->err,
			       "%s " WORD " is not a duration; give a whole number and its unit, such as 500ms, 30s, 5m or 3h",
			       words_keyword(words), word);
	if (value < min || value > RINGLB_MAX_DURATION)
		return mistake(words->err, "%s " WORD " is out of range; give from %s to %s",
			       words_keyword(words), word, duration_text(min).s,
			       duration_text(RINGLB_MAX_DURATION).s);
	*ms = (u32)value;
	return 0;
}

struct text size_text(u64 bytes)
{
	return quantity_text(bytes, size_units);
}

int parse_size(struct words *words, u64 *bytes)
{
	const char *word = words_take(words, "a size, such as 512M");

	if (!word)
		return -1;
	if (!scan_quantity(word, size_units, bytes) || !*bytes || *bytes > INT64_MAX)
		return mistake(words->err,
			       "%s " WORD " is not a size; give a whole number of bytes above 0, or one such as 64K, 512M or 2G",
			       words_keyword(words), word);
	return 0;
}

struct text bound_text(u32 thousandths)
{
	return text_of("%g", (double)thousandths / RINGLB_BOUND_UNIT);
}

/* Not strtod(), which rounds, and reads "nan" and "1e1". */
static bool scan_thousandths(const char *word, u64 *value)
{
	const char *at = scan_digits(word, value);

	if (!at || *value > UINT32_MAX)
		return false;
	*value *= RINGLB_BOUND_UNIT;
	if (*at != '.')
		return !*at;
	at++;
	for (u64 place = RINGLB_BOUND_UNIT / 10; place && isdigit((u8)*at); place /= 10)
		*value += place * (u64)(*at++ - '0');
	return !at[strspn(at, "0")];
}

int parse_bound(struct words *words, u32 *thousandths)
{
	const char *word = words_take(words, "a factor, such as 1.25, or off");
	u64 value;

	if (!word)
		return -1;
	if (strchr(word, ','))
		return mistake(words->err,
			       "bound " WORD " has a comma; write a decimal point, as in 1.25", word);
	if (!scan_thousandths(word, &value) || value < RINGLB_BOUND_UNIT ||
	    value > RINGLB_MAX_BOUND)
		return mistake(words->err,
			       "bound " WORD " is not a factor from 1 to %s with at most three decimals; give one such as 1.25, or off",
			       word, bound_text(RINGLB_MAX_BOUND).s);
	*thousandths = (u32)value;
	return 0;
}

int parse_percent(struct words *words, double *percent)
{
	const char *word = words_take(words, "a percentage, such as 25%");
	char *end;

	if (!word)
		return -1;
	*percent = strtod(word, &end);
	/* strtod() also reads signs, exponents, hex and "nan". */
	if (end == word || end != word + strspn(word, "0123456789.") ||
	    (*end && strcmp(end, "%") != 0) || *percent > 100)
		return mistake(words->err,
			       "%s " WORD " is not a percentage from 0 to 100; give one such as 25, 25%% or 0.5%%",
			       words_keyword(words), word);
	return 0;
}

static const char *name_fault(const char *word)
{
	switch (ringlb_name_fault(word)) {
	case RINGLB_NAME_VALID:
		break;
	case RINGLB_NAME_EMPTY:
		return "is empty; give it at least one character";
	case RINGLB_NAME_TOO_LONG:
		return "is longer than the limit of 63 bytes; shorten it";
	case RINGLB_NAME_HAS_HASH:
		return "has a '#', which starts a comment in a file; remove it";
	case RINGLB_NAME_HAS_BLANK:
		return "has a blank; use '-' or '_' instead";
	case RINGLB_NAME_HAS_CONTROL:
		return "has a control character; remove it";
	case RINGLB_NAME_NOT_UTF8:
		return "is not valid UTF-8; write it in UTF-8";
	}
	return NULL;
}

int parse_name(struct words *words, const char *wanted, char name[RINGLB_NAME_SIZE])
{
	const char *word = words_take_text(words, wanted), *fault;

	if (!word)
		return -1;
	fault = name_fault(word);
	if (fault)
		return mistake(words->err, WORD " cannot be %s: it %s", word, wanted, fault);
	snprintf(name, RINGLB_NAME_SIZE, "%s", word);
	return 0;
}
