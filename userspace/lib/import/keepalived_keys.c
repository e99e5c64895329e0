// SPDX-License-Identifier: GPL-2.0
#include "import/keepalived_keys.h"

#include <ctype.h>

#include "syntax/value.h"

static int not_an_address(struct words *words, const char *word)
{
	return mistake(words->err, WORD " is not an address; give one such as 192.0.2.1 or 2001:db8::1, with any port after a blank",
		       word);
}

static int parse_last_port(struct words *words, struct endpoint *at)
{
	const char *word = words_peek(words) ?: "0";
	u64 port;
	const char *end = scan_digits(word, &port);

	if (!end || *end || port > UINT16_MAX)
		return mistake(words->err, WORD " is not a port; give a number up to 65535", word);
	at->port = (u16)port;
	words->next += !!words_peek(words);
	return words_end(words);
}

int parse_keepalived_endpoint(struct words *words, struct endpoint *at)
{
	const char *word = words_take(words, "an address");

	if (!word)
		return -1;
	if (!address_scan(word, strlen(word), &at->address))
		return not_an_address(words, word);
	return parse_last_port(words, at);
}

int parse_keepalived_family(struct words *words, struct address *address)
{
	static const char *const families[] = { "inet", "inet6", NULL };
	int family = words_choose(words, "a family", families);

	*address = (struct address){ family > 0 ? RINGLB_IPV6_WORDS : RINGLB_IPV4_WORDS };
	return family < 0 ? -1 : 0;
}

static int add_entry(struct ipvs_table *table, const struct ipvs_entry *entry, struct error *err)
{
	if (table->count == RINGLB_MAX_SERVICES)
		return mistake(err, "there are more services than the limit of %d", RINGLB_MAX_SERVICES);
	ipvs_table_add(table, entry);
	return 0;
}

static __be32 *low_word(struct address *address)
{
	return &address->word[address->words - 1];
}

/* What follows the '-' of a range: an address, or only its last number. */
static bool scan_range_end(const char *text, struct address first, u32 *last)
{
	bool ipv4 = first.words == RINGLB_IPV4_WORDS;
	u32 start = ntohl(*low_word(&first)), most = ipv4 ? UINT8_MAX : UINT16_MAX;
	struct address end;
	char *rest;
	u64 number;

	if (address_scan(text, strlen(text), &end)) {
		*last = ntohl(*low_word(&end));
		*low_word(&end) = htonl(start);
		return !address_compare(&first, &end) && *last >= start;
	}
	number = strtoull(text, &rest, ipv4 ? 10 : 16);
	*last = (start & ~most) | (u32)number;
	return isxdigit((u8)*text) && !*rest && number <= most && *last >= start;
}

/* The fewest prefixes that cover the range. */
static int add_range(struct words *words, const char *end, struct ipvs_entry *entry,
		     struct ipvs_table *table)
{
	struct ipvs_key *key = &entry->key;
	u32 last;

	if (!scan_range_end(end, key->at.address, &last))
		return mistake(words->err, WORD " does not end a range from '%s'; write one such as 192.0.2.1-10",
			       end, address_text(&key->at.address).s);
	for (u64 next = ntohl(*low_word(&key->at.address)); next <= last; next += 1ULL << key->host_bits) {
		key->host_bits = __builtin_ctzll(next | 1U << 31);
		while (next + (1ULL << key->host_bits) - 1 > last)
			key->host_bits--;
		*low_word(&key->at.address) = htonl((u32)next);
		if (add_entry(table, entry, words->err))
			return -1;
	}
	return 0;
}

static int add_subnet(struct words *words, const char *text, struct ipvs_entry *entry,
		      struct ipvs_table *table)
{
	struct address *address = &entry->key.at.address;
	u32 bits = address->words * 32;
	u64 length;
	const char *end = scan_digits(text, &length);

	if (!end || *end || !length || length > bits)
		return mistake(words->err, WORD " is not the length of a prefix; give 1 to %u", text, bits);
	entry->key.host_bits = bits - length;
	for (u32 bit = length; bit < bits; bit++)
		address->word[bit / 32] &= ~htonl(1U << (31 - bit % 32));
	return add_entry(table, entry, words->err);
}

int parse_keepalived_keys(struct words *words, struct ipvs_entry like, struct ipvs_table *table)
{
	const char *word;
	size_t length;

	if (words_accept(words, "fwmark")) {
		like.key.protocol = 0;
		if (parse_number(words, 1, UINT32_MAX, &like.key.mark) ||
		    (words_peek(words) && parse_keepalived_family(words, &like.key.at.address)))
			return -1;
		return words_end(words) ?: add_entry(table, &like, words->err);
	}
	word = words_take(words, "an address, 'fwmark' or 'group'");
	if (!word)
		return -1;
	length = strcspn(word, "-/");
	if (!address_scan(word, length, &like.key.at.address))
		return not_an_address(words, word);
	if (parse_last_port(words, &like.key.at))
		return -1;
	if (!word[length])
		return add_entry(table, &like, words->err);
	return (word[length] == '-' ? add_range : add_subnet)(words, word + length + 1, &like, table);
}
