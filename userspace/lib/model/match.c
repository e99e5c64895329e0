// SPDX-License-Identifier: GPL-2.0
#include "model/match.h"

#include "model/names.h"
#include "syntax/value.h"

struct ringlb_match match_of(u8 protocol, const struct address *address, u16 first, u16 last)
{
	struct ringlb_match match = { .addr = address_shared(address) };

	ringlb_match_add_protocol(&match, protocol);
	ringlb_match_add_ports(&match, first, last);
	return match;
}

struct ringlb_match match_of_mark(u32 fwmark, unsigned int words)
{
	struct ringlb_match match;

	ringlb_match_set_mark(&match, fwmark, words);
	return match;
}

struct address match_address(const struct ringlb_match *match)
{
	struct address address = { .words = match->addr.words };

	memcpy(address.word, match->addr.word, sizeof(address.word));
	return address;
}

unsigned int match_prefix_length(const struct ringlb_match *match)
{
	return 32 * match->addr.words - match->host_bits;
}

/* A row of ringlb_protocols, or -1. @other is a word that may stand there too, or NULL. */
static int choose_protocol(struct words *words, const char *other)
{
	const char *names[ARRAY_SIZE(ringlb_protocols) + 2] = {};

	for (size_t i = 0; i < ARRAY_SIZE(ringlb_protocols); i++)
		names[i] = ringlb_protocols[i].name;
	names[ARRAY_SIZE(ringlb_protocols)] = other;
	return words_choose(words, "a protocol", names);
}

int parse_protocol(struct words *words, u8 *protocol)
{
	int row = choose_protocol(words, NULL);

	if (row < 0)
		return -1;
	*protocol = ringlb_protocols[row].number;
	return 0;
}

static int parse_protocols(struct words *words, struct ringlb_match *match)
{
	const char *word = words_peek(words);
	struct text list = text_of("%s", word ?: "");
	char *rest = list.s, *name;
	int row;

	if (!word || !strchr(word, ',')) {
		row = choose_protocol(words, "fwmark");
		return row < 0 || !ringlb_match_add_protocol(match, ringlb_protocols[row].number) ? -1 : 0;
	}
	words->next++;
	while ((name = strsep(&rest, ","))) {
		if (!*name)
			return mistake(words->err, WORD " lacks a protocol beside a comma; write a list with no spaces, as in tcp,udp",
				       word);
		row = choose_protocol(&(struct words){ &name, 1, .err = words->err }, NULL);
		if (row < 0)
			return -1;
		ringlb_match_add_protocol(match, ringlb_protocols[row].number);
	}
	return 0;
}

static int parse_ports(const char *word, const char *rest, struct ringlb_match *match,
		       struct error *err)
{
	char separator = ':';

	for (u16 first, last; *rest; separator = ',') {
		rest = *rest == separator ? scan_port(rest + 1, 1, &first) : NULL;
		if (rest)
			rest = *rest == '-' ? scan_port(rest + 1, 1, &last) : (last = first, rest);
		if (!rest)
			return mistake(err, WORD " has a bad port; give a number from 1 to 65535 after the colon, or a list as in 80,443,8000-8100",
				       word);
		if (last < first)
			return mistake(err, WORD " has its ports backwards; write %u-%u", word, last, first);
		if (!ringlb_match_add_ports(match, first, last))
			return mistake(err, WORD " has more than %d ports and ranges; join some, or write a second service",
				       word, RINGLB_MAX_PORT_RANGES);
	}
	return 0;
}

/* Returns what follows the "/LENGTH" that @rest may start with, or NULL. */
static const char *scan_length(const char *rest, struct ringlb_match *match)
{
	u64 length, bits = 32ULL * match->addr.words;

	if (*rest != '/')
		return rest;
	rest = scan_digits(rest + 1, &length);
	if (!rest || length > bits)
		return NULL;
	match->host_bits = (u8)(bits - length);
	return rest;
}

static int parse_target(struct words *words, struct ringlb_match *match)
{
	const char *word = words_take(words, "an address, such as 192.0.2.1:80"), *rest;
	struct address address;
	struct text outside;

	if (!word)
		return -1;
	/* People put the length of an IPv6 prefix on either side of the bracket. */
	rest = *word == '[' ? strchr(word, '/') : NULL;
	if (rest && strchr(rest, ']')) {
		const char *end = strchr(rest, ']');

		outside = text_of("%.*s]%.*s%s", (int)(rest - word), word, (int)(end - rest), rest, end + 1);
		rest = parse_host(outside.s, &address, words->err);
	} else {
		rest = parse_host(word, &address, words->err);
	}
	if (!rest)
		return -1;

	match->addr = address_shared(&address);
	rest = scan_length(rest, match);
	if (!rest)
		return mistake(words->err, WORD " has a bad prefix length; give a number from 0 to %u after the slash",
			       word, 32 * address.words);
	if (!*rest || (*word != '[' && address.words == RINGLB_IPV6_WORDS))
		return mistake(words->err, WORD " has no port; write it as %s%s:PORT", word,
			       address.words == RINGLB_IPV4_WORDS ? "ADDRESS" : "[ADDRESS]",
			       match->host_bits ? "/LENGTH" : "");
	return parse_ports(word, rest, match, words->err);
}

int parse_match(struct words *words, struct ringlb_match *match)
{
	u32 fwmark;

	*match = (struct ringlb_match){};
	if (!words_accept(words, "fwmark"))
		return parse_protocols(words, match) ?: parse_target(words, match);
	if (parse_number(words, 1, U32_MAX, &fwmark))
		return -1;
	ringlb_match_set_mark(match, fwmark, RINGLB_IPV4_WORDS);
	return 0;
}

#define append(text, ...) \
	snprintf(strchr((text).s, '\0'), sizeof((text).s) - strlen((text).s), __VA_ARGS__)

struct text match_kind_text(const struct ringlb_match *match)
{
	struct text text = text_of("%s", match->fwmark ? "fwmark" : "");

	for (unsigned int n = 0; !match->fwmark && ringlb_match_nth_protocol(match, n); n++)
		append(text, "%s%s", n ? "," : "", protocol_name(ringlb_match_nth_protocol(match, n)));
	return text;
}

static struct text prefix_text(const struct ringlb_match *match, bool brackets)
{
	struct address address = match_address(match);
	struct text text = text_of(brackets ? "[%s]" : "%s", address_text(&address).s);

	if (match->host_bits)
		append(text, "/%u", match_prefix_length(match));
	return text;
}

struct text match_prefix_text(const struct ringlb_match *match)
{
	return prefix_text(match, false);
}

_Static_assert(sizeof(struct text) > sizeof("tcp,udp,sctp []/128") + INET6_ADDRSTRLEN +
	       RINGLB_MAX_PORT_RANGES * (sizeof(",65534-65535") - 1), "the longest match fits");

struct text match_target_text(const struct ringlb_match *match)
{
	struct text text;

	if (match->fwmark)
		return text_of("%u", match->fwmark);
	text = prefix_text(match, !ringlb_is_ipv4(match->addr.words));
	for (unsigned int i = 0; i < match->range_count; i++) {
		append(text, "%c%u", i ? ',' : ':', match->range[i].first);
		if (match->range[i].last != match->range[i].first)
			append(text, "-%u", match->range[i].last);
	}
	return text;
}

struct text match_text(const struct ringlb_match *match)
{
	return text_of("%s %s", match_kind_text(match).s, match_target_text(match).s);
}
