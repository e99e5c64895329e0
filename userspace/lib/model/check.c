// SPDX-License-Identifier: GPL-2.0
#include "model/check.h"

#include <arpa/inet.h>
#include <strings.h>

#include "syntax/value.h"
#include "util/unicode.h"

#define HEX_PREFIX	"hex:"
#define MAX_LABEL	63
#define MIN_STATUS	200	/* a lower one is never the final answer */
#define MAX_STATUS	599
#define LABEL_BYTES	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

const char *const check_kind_names[] = {
	[CHECK_NONE] = "none", [CHECK_TCP] = "tcp", [CHECK_HTTP] = "http",
	[CHECK_HTTPS] = "https", [CHECK_UDP] = "udp", [CHECK_DNS] = "dns", [CHECK_PING] = "ping",
	[CHECK_EXEC] = "exec", [CHECK_EXTERNAL] = "external", [CHECK_SCTP] = "sctp", NULL
};

const char *const check_close_names[] = {
	[CHECK_CLOSE_RESET] = "reset", [CHECK_CLOSE_CLEAN] = "clean", NULL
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

/* Nothing that passes can end a header, or need escaping. */
static bool is_domain(const char *name)
{
	if (strlen(name) > CHECK_MAX_NAME)
		return false;
	do {
		size_t length = strspn(name, LABEL_BYTES);

		if (!length || length > MAX_LABEL || (name[length] && name[length] != '.'))
			return false;
		name += length + !!name[length];
	} while (*name);
	return true;
}

static int not_a_domain(const char *word, struct error *err)
{
	return mistake(err,
		       WORD " is not a host name; give one such as app.example.com, in ASCII, with at most %d bytes between dots and %d in all",
		       word, MAX_LABEL, CHECK_MAX_NAME);
}

static int parse_question(struct words *words, struct payload *name)
{
	const char *word = words_take_text(words, "a name to look up");

	if (!word)
		return -1;
	if (strcmp(word, ".") != 0 && !is_domain(word))
		return not_a_domain(word, words->err);
	return set_text(name, word, words->err);
}

static int parse_program(struct words *words, struct payload *program)
{
	char name[RINGLB_NAME_SIZE];
	const char *word = words_peek(words);

	if (word && (*word == '.' || strchr(word, '/')))
		return mistake(words->err,
			       WORD " is not a program's name; put the program in ringd's checks folder (/etc/ringlb/checks), and give its name there, with no '/' and no leading '.'",
			       word);
	return parse_name(words, "a program's name", name) ?: set_text(program, name, words->err);
}

int parse_method(struct words *words, struct method *method)
{
	int kind = words_choose(words, "a kind of check", check_kind_names);

	if (kind < 0)
		return -1;
	*method = (struct method){ .kind = kind };
	switch (kind) {
	case CHECK_HTTP:
	case CHECK_HTTPS:
		return parse_path(words, &method->request);
	case CHECK_UDP:
		return parse_exchange(words, method);
	case CHECK_DNS:
		return parse_question(words, &method->request);
	case CHECK_EXEC:
		return parse_program(words, &method->request);
	default:
		return 0;
	}
}

static void hex_write(FILE *out, const struct payload *payload)
{
	fputs(HEX_PREFIX, out);
	for (size_t i = 0; i < payload->length; i++)
		fprintf(out, "%02x", (u8)payload->data[i]);
}

static void payload_write(FILE *out, const struct payload *payload)
{
	const char *text = payload->data;

	if (strlen(text) == payload->length && is_one_word(text) && !is_hex(text) &&
	    !is_quoted(text))
		fputs(text, out);
	else
		hex_write(out, payload);
}

void method_write(FILE *out, const struct method *method)
{
	fputs(check_kind_names[method->kind], out);
	if (method->kind == CHECK_UDP) {
		fputs(" send ", out);
		payload_write(out, &method->request);
	} else if (method->request.length) {
		fprintf(out, " %s", method->request.data);
	}
	if (method->expect.length) {
		fputs(" expect ", out);
		payload_write(out, &method->expect);
	}
}

static int parse_text(struct words *words, void *text)
{
	memset(text, 0, sizeof(struct payload));
	return words_accept(words, "none") ? 0 : parse_payload(words, text);
}

static void text_write(FILE *out, const void *value)
{
	const struct payload *text = value;

	if (!text->length)
		fputs("none", out);
	else if (!strcasecmp(text->data, "none"))
		hex_write(out, text);
	else
		payload_write(out, text);
}

const struct value_form check_text_form = { parse_text, text_write };

/* NAME or [ADDRESS], and then perhaps :PORT. */
static bool scan_host(const char *word, struct check_host *host)
{
	bool bracketed = *word == '[';
	size_t length = strcspn(word + bracketed, bracketed ? "]" : ":");
	const char *rest = word + bracketed + length;
	struct in6_addr address;
	u64 port;

	if (length > CHECK_MAX_NAME)
		return false;
	memcpy(host->name, word + bracketed, length);
	if (bracketed ? *rest++ != ']' || inet_pton(AF_INET6, host->name, &address) != 1 :
			!is_domain(host->name))
		return false;
	if (*rest != ':')
		return !*rest;
	rest = scan_digits(rest + 1, &port);
	if (!rest || *rest || !port || port > UINT16_MAX)
		return false;
	host->port = (u16)port;
	return true;
}

static int parse_host(struct words *words, void *host)
{
	const char *word;

	memset(host, 0, sizeof(struct check_host));
	if (words_accept(words, "none"))
		return 0;
	word = words_take_text(words, "a host name");
	if (!word)
		return -1;
	return scan_host(word, host) ? 0 : not_a_domain(word, words->err);
}

static void host_write(FILE *out, const void *value)
{
	const struct check_host *host = value;

	if (strchr(host->name, ':'))
		fprintf(out, "[%s]", host->name);
	else
		fputs(*host->name ? host->name : "none", out);
	if (host->port)
		fprintf(out, ":%u", host->port);
}

const struct value_form check_host_form = { parse_host, host_write };

/* Adds N or N-N, and returns what follows it, or NULL. */
static const char *scan_range(const char *at, struct statuses *statuses)
{
	u64 first = 0, last;

	at = scan_digits(at, &first);
	last = first;
	if (at && *at == '-')
		at = scan_digits(at + 1, &last);
	if (!at || first < MIN_STATUS || first > last || last > MAX_STATUS)
		return NULL;
	statuses->range[statuses->count].first = (u16)first;
	statuses->range[statuses->count++].last = (u16)last;
	return at;
}

static int parse_statuses(struct words *words, void *value)
{
	const char *word = words_take(words, "statuses, such as 200-299,401"), *at;
	struct statuses *statuses = value;

	if (!word)
		return -1;
	*statuses = (struct statuses){};
	for (at = scan_range(word, statuses); at && *at == ','; at = scan_range(at + 1, statuses))
		if (statuses->count == CHECK_MAX_RANGES)
			return mistake(words->err,
				       "check-status " WORD " has more than %d parts; join some into ranges, such as 200-299",
				       word, CHECK_MAX_RANGES);
	if (!at || *at)
		return mistake(words->err,
			       "check-status " WORD " is not a list of statuses; give numbers or rising ranges from %d to %d, with commas and no blanks, as in 200-299,401",
			       word, MIN_STATUS, MAX_STATUS);
	return 0;
}

static void statuses_write(FILE *out, const void *value)
{
	const struct statuses *statuses = value;

	for (size_t i = 0; i < statuses->count; i++) {
		fprintf(out, "%s%u", i ? "," : "", statuses->range[i].first);
		if (statuses->range[i].last != statuses->range[i].first)
			fprintf(out, "-%u", statuses->range[i].last);
	}
}

const struct value_form check_statuses_form = { parse_statuses, statuses_write };

bool statuses_have(const struct statuses *statuses, unsigned int status)
{
	for (size_t i = 0; i < statuses->count; i++)
		if (status >= statuses->range[i].first && status <= statuses->range[i].last)
			return true;
	return false;
}

int check_misfit(const struct check *check, const char *word, u32 kinds, struct error *err)
{
	const char *fitting = check_kind_names[__builtin_ctz(kinds)];

	if (check->method.kind == CHECK_NONE)
		return mistake(err,
			       "'%s' is a setting of a check, and there is none; add one, such as 'check %s%s'",
			       word, fitting, kinds & KIND(TCP) ? "" : " /healthz");
	if (check->method.kind == CHECK_UDP && !(kinds & ~KINDS_STREAM) && kinds & KIND(TCP))
		return mistake(err,
			       "'%s' does not fit 'check udp'; write 'check udp send TEXT expect TEXT'",
			       word);
	return mistake(err, "'%s' does not fit 'check %s'; remove it, or use a check such as '%s'",
		       word, check_kind_names[check->method.kind], fitting);
}
