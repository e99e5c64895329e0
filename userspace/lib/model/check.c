// SPDX-License-Identifier: GPL-2.0
#include "model/check.h"

#include <strings.h>

#include "util/unicode.h"

#define HEX_PREFIX	"hex:"

const char *const check_kind_names[] = {
	[CHECK_NONE] = "none", [CHECK_TCP] = "tcp", [CHECK_HTTP] = "http",
	[CHECK_HTTPS] = "https", [CHECK_UDP] = "udp", NULL
};

static bool is_hex(const char *word)
{
	return !strncasecmp(word, HEX_PREFIX, strlen(HEX_PREFIX));
}

static bool is_quoted(const char *word)
{
	return *word == '"' || *word == '\'';
}

static bool is_one_word(const char *text)
{
	return unicode_worst(text) == GLYPH_VISIBLE && !strchr(text, '#');
}

static int set_length(struct payload *payload, size_t length, const char *word,
		      struct error *err)
{
	if (!length || length > CHECK_MAX_PAYLOAD)
		return mistake(err, WORD " has %zu bytes; give a check from 1 to %d", word, length,
			       CHECK_MAX_PAYLOAD);
	payload->length = (u16)length;
	return 0;
}

static int set_text(struct payload *payload, const char *word, struct error *err)
{
	if (set_length(payload, strlen(word), word, err))
		return -1;
	memcpy(payload->data, word, payload->length);
	return 0;
}

static int set_hex(struct payload *payload, const char *word, struct error *err)
{
	const char *digits = word + strlen(HEX_PREFIX);
	size_t count = strspn(digits, "0123456789abcdefABCDEF");

	if (digits[count] || count % 2)
		return mistake(err, WORD " is not hex; give two digits for each byte, as in hex:00ff",
			       word);
	if (set_length(payload, count / 2, word, err))
		return -1;
	for (size_t i = 0; i < payload->length; i++) {
		char pair[] = { digits[2 * i], digits[2 * i + 1], '\0' };

		payload->data[i] = (char)strtoul(pair, NULL, 16);
	}
	return 0;
}

static int parse_payload(struct words *words, struct payload *payload)
{
	const char *word = words_take_text(words, "a payload");

	if (!word)
		return -1;
	if (words->from_file && is_quoted(word))
		return mistake(words->err,
			       WORD " starts with a quote, but files have no quoting; give one bare word, or the bytes as in hex:6f6b",
			       word);
	return (is_hex(word) ? set_hex : set_text)(payload, word, words->err);
}

static int parse_path(struct words *words, struct payload *path)
{
	const char *word = words_take_text(words, "a path");

	if (!word)
		return -1;
	if (*word != '/' || !is_one_word(word))
		return mistake(words->err,
			       WORD " is not a path; give one such as /healthz, with a blank as %%20",
			       word);
	return set_text(path, word, words->err);
}

static int parse_exchange(struct words *words, struct method *method)
{
	if (!words_accept(words, "send"))
		return mistake(words->err, "'check udp' must be followed by 'send TEXT', and may then have 'expect TEXT'");
	if (parse_payload(words, &method->request))
		return -1;
	return words_accept(words, "expect") ? parse_payload(words, &method->expect) : 0;
}

int parse_method(struct words *words, struct method *method)
{
	int kind = words_choose(words, "a kind of check", check_kind_names);

	if (kind < 0)
		return -1;
	*method = (struct method){ .kind = kind };
	if (kind == CHECK_HTTP || kind == CHECK_HTTPS)
		return parse_path(words, &method->request);
	return kind == CHECK_UDP ? parse_exchange(words, method) : 0;
}

static void payload_write(FILE *out, const char *keyword, const struct payload *payload)
{
	const char *text = payload->data;

	if (!payload->length)
		return;
	fprintf(out, " %s ", keyword);
	if (strlen(text) == payload->length && is_one_word(text) && !is_hex(text) &&
	    !is_quoted(text)) {
		fputs(text, out);
		return;
	}
	fputs(HEX_PREFIX, out);
	for (size_t i = 0; i < payload->length; i++)
		fprintf(out, "%02x", (u8)text[i]);
}

void method_write(FILE *out, const struct method *method)
{
	fputs(check_kind_names[method->kind], out);
	if (method->kind == CHECK_UDP) {
		payload_write(out, "send", &method->request);
		payload_write(out, "expect", &method->expect);
	} else if (method->request.length) {
		fprintf(out, " %s", method->request.data);
	}
}
