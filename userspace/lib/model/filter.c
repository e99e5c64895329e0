// SPDX-License-Identifier: GPL-2.0
#include "model/filter.h"

#include "model/grammar.h"
#include "model/names.h"
#include "shared/rules.h"
#include "syntax/value.h"

enum keyword {
	KEYWORD_CLIENT,
	KEYWORD_BACKEND,
	KEYWORD_STATE,
};

static const char *const keywords[] = { "client", "backend", "state", NULL };

static int parse_prefix(struct words *words, struct filter *filter)
{
	const char *word = words_take(words, "a prefix"), *slash = strchr(word, '/'), *end;
	struct address *address = &filter->client.address;
	u64 bits;

	if (!address_scan(word, slash - word, address))
		return mistake(words->err, WORD " is not a prefix; write it as 198.51.100.0/24 or 2001:db8::/32",
			       word);
	end = scan_digits(slash + 1, &bits);
	if (!end || *end || bits > 32ULL * address->words)
		return mistake(words->err, WORD " has a bad length; give a number from 0 to %u after the slash",
			       word, 32 * address->words);
	filter->client_bits = bits;
	return 0;
}

static int parse_client(struct words *words, struct filter *filter)
{
	if (strchr(words_peek(words) ?: "", '/'))
		return parse_prefix(words, filter);
	if (parse_endpoint(words, PORT_OPTIONAL, &filter->client))
		return -1;
	filter->client_bits = 32 * filter->client.address.words;
	return 0;
}

/* Servers log their IPv4 clients so, and such an address would quietly match nothing. */
static int refuse_mapped(const struct address *address, struct error *err)
{
	struct ringlb_addr shared = address_shared(address);

	if (!address->words || ringlb_addr_fault(&shared) != RINGLB_ADDR_MAPPED)
		return 0;
	return mistake(err, "'%s' %s", address_text(address).s, address_fault(address));
}

static int parse_value(struct words *words, int keyword, struct filter *filter)
{
	int state;

	switch (keyword) {
	case KEYWORD_CLIENT:
		return parse_client(words, filter) ?: refuse_mapped(&filter->client.address, words->err);
	case KEYWORD_BACKEND:
		return parse_endpoint(words, PORT_OPTIONAL, &filter->backend) ?:
		       refuse_mapped(&filter->backend.address, words->err);
	case KEYWORD_STATE:
		state = words_choose(words, "a flow's state", flow_state_names);
		filter->has_state = true;
		filter->state = state;
		return state < 0 ? -1 : 0;
	default:
		return -1;
	}
}

int parse_filter(struct words *words, struct filter *filter)
{
	u64 seen = 0;

	*filter = (struct filter){};
	if (words_lead_with_name(words, keywords) && parse_service_name(words, filter->service))
		return -1;
	while (words_peek(words))
		if (parse_value(words, words_choose_once(words, "a filter", keywords, &seen), filter))
			return -1;
	return 0;
}

bool filter_narrows(const struct filter *filter)
{
	return filter->client.address.words || filter->backend.address.words || filter->has_state;
}
