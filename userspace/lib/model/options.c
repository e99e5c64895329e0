// SPDX-License-Identifier: GPL-2.0
#include "model/options.h"

#include <errno.h>
#include <sys/random.h>

#include "model/names.h"
#include "syntax/lines.h"
#include "syntax/value.h"

#define FIELD(name)	.offset = offsetof(struct options, name), \
			.size = sizeof(((struct options *)NULL)->name)
#define SHARED_OPTION(id, since, type, field, bits, least, most, otherwise, ...) \
	{ __VA_ARGS__, FIELD(field), .attribute = RINGLB_A_SERVICE_##id, .width = (bits) / 8, \
	  .revision = (since), .min = (least), .max = (most) },
#define CHECK_OPTION(field, fitting, since, ...) \
	{ __VA_ARGS__, FIELD(check.field), .kinds = (fitting), .revision = (since) },
#define DEFAULT(id, revision, type, field, bits, min, max, otherwise, ...) .field = (otherwise),

static int parse_group(struct words *words, void *group)
{
	memset(group, 0, RINGLB_NAME_SIZE);
	return words_accept(words, "none") ? 0 : parse_name(words, "a group's name", group);
}

static void group_write(FILE *out, const void *group)
{
	fputs(group, out);
}

static const struct value_form group_form = { parse_group, group_write };

static int parse_source_prefix(struct words *words, void *host_bits)
{
	const char *word = words_take(words, "a prefix length, such as 24 or 24,64"), *end;
	u64 ipv4, ipv6 = 128;

	if (!word)
		return -1;
	end = scan_digits(word, &ipv4);
	if (end && *end == ',')
		end = scan_digits(end + 1, &ipv6);
	if (!end || *end || ipv4 > 32 || ipv6 > 128)
		return mistake(words->err,
			       "source-prefix " WORD " is not a length for IPv4 (0 to 32) and then one for IPv6 (0 to 128); write one such as 24, or 32,64",
			       word);
	*(u16 *)host_bits = RINGLB_SOURCE_PREFIX(ipv4, ipv6);
	return 0;
}

static void source_prefix_write(FILE *out, const void *value)
{
	u16 host_bits = *(const u16 *)value;

	fprintf(out, "%u", 32 - ringlb_host_bits(host_bits, RINGLB_IPV4_WORDS));
	if (ringlb_host_bits(host_bits, RINGLB_IPV6_WORDS))
		fprintf(out, ",%u", 128 - ringlb_host_bits(host_bits, RINGLB_IPV6_WORDS));
}

static const struct value_form source_prefix_form = { parse_source_prefix, source_prefix_write };

const struct service_option service_options[] = {
	RINGLB_OPTIONS(SHARED_OPTION)
	{ "group", "NAME|none", "who owns the service; see 'apply' (none)",
	  FIELD(group), .type = OPTION_FORM, .form = &group_form, .zero = "none",
	  .attribute = RINGLB_A_SERVICE_GROUP, .revision = 3 },
	{ "check", CHECK_SYNTAX, "what ringd checks (none); TEXT may be hex:00ff",
	  FIELD(check.method), .type = OPTION_METHOD },
	CHECK_SETTINGS(CHECK_OPTION)
	{ "announce", "on|off", "ringd keeps a route to a usable VIP (off)",
	  FIELD(announce), .type = OPTION_SWITCH, .choices = switch_names },
	{}
};

_Static_assert(ARRAY_SIZE(service_options) - 1 <= 64, "each option has a bit in 'seen'");

void options_init(struct options *options, u8 protocol)
{
	*options = (struct options){ .check = CHECK_DEFAULTS, RINGLB_OPTIONS(DEFAULT) };
}

static const void *field(const struct service_option *option, const struct options *options)
{
	return (const char *)options + option->offset;
}

u32 option_get(const struct service_option *option, const struct options *options)
{
	const void *value = field(option, options);

	if (option->size == sizeof(u8))
		return *(const u8 *)value;
	return option->size == sizeof(u16) ? *(const u16 *)value : *(const u32 *)value;
}

void option_put(const struct service_option *option, struct options *options, u32 value)
{
	void *to = (char *)options + option->offset;

	if (option->size == sizeof(u8))
		*(u8 *)to = option->type == OPTION_SWITCH ? !!value : value;
	else if (option->size == sizeof(u16))
		*(u16 *)to = value;
	else
		*(u32 *)to = value;
}

bool option_equal(const struct service_option *option, const struct options *a,
		  const struct options *b)
{
	if (option->type == OPTION_SNAT && (address_compare(&a->snat_first, &b->snat_first) ||
					    address_compare(&a->snat_last, &b->snat_last)))
		return false;
	return !memcmp(field(option, a), field(option, b), option->size);
}

bool options_equal(const struct options *a, const struct options *b)
{
	for_each_option(option)
		if (!option_equal(option, a, b))
			return false;
	return true;
}

static int parse_choice(struct words *words, const struct service_option *option, u32 *value)
{
	int choice = words_choose(words, text_of("a value of '%s'", option->word).s,
				  option->choices);

	*value = (u32)choice;
	return choice < 0 ? -1 : 0;
}

static int parse_snat(struct words *words, const struct service_option *option,
		      struct options *options)
{
	const char *word = words_peek(words), *dash, *last;

	options->snat = RINGLB_SNAT_RANGE;
	options->snat_first = options->snat_last = (struct address){};
	if (!word || !strpbrk(word, ".:["))
		return parse_choice(words, option, &options->snat);

	words->next++;
	dash = strchrnul(word, '-');
	last = *dash ? dash + 1 : word;
	if (!address_scan(word, dash - word, &options->snat_first) ||
	    !address_scan(last, strlen(last), &options->snat_last))
		return mistake(words->err,
			       "snat " WORD " is not an address or a range; write one such as 10.0.0.8-10.0.0.15, with no port or brackets",
			       word);
	return 0;
}

static int random_seed(struct words *words, u32 *seed)
{
	if (words->from_file)
		return mistake(words->err, "seed 'random' would move every flow each time the file is applied; give a number");
	if (getrandom(seed, sizeof(*seed), 0) != sizeof(*seed))
		return failure(words->err, errno, "cannot pick a seed: %s", strerror(errno));
	return 0;
}

static int parse_scalar(struct words *words, const struct service_option *option, u32 *value)
{
	if (option->zero && words_accept(words, option->zero)) {
		*value = 0;
		return 0;
	}
	if (option->type == OPTION_SEED && words_accept(words, "random"))
		return random_seed(words, value);

	switch (option->type) {
	case OPTION_CHOICE:
	case OPTION_SWITCH:
		return parse_choice(words, option, value);
	case OPTION_DURATION:
		return parse_duration(words, option->min, value);
	case OPTION_BOUND:
		return parse_bound(words, value);
	default:
		return parse_number(words, option->zero_by_word ? 1 : option->min, option->max,
				    value);
	}
}

static int parse_value(struct words *words, const struct service_option *option,
		       struct options *options)
{
	u32 value = 0;

	if (option->type == OPTION_SNAT)
		return parse_snat(words, option, options);
	if (option->type == OPTION_METHOD)
		return parse_method(words, &options->check.method);
	if (option->type == OPTION_FORM)
		return option->form->parse(words, (char *)options + option->offset);
	if (parse_scalar(words, option, &value))
		return -1;
	option_put(option, options, value);
	return 0;
}

int parse_option(struct words *words, struct options *options, u64 *seen)
{
	const char *keywords[ARRAY_SIZE(service_options)];
	int choice;

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		keywords[i] = service_options[i].word;
	choice = words_choose_once(words, "a service option", keywords, seen);
	return choice < 0 ? -1 : parse_value(words, &service_options[choice], options);
}

bool option_fits(const struct service_option *option, const struct options *options)
{
	return !option->kinds || check_is(&options->check, option->kinds);
}

/* Settings that are left over from another kind of check go back to their defaults. */
int parse_options(struct words *words, struct options *options)
{
	static const struct options plain = { .check = CHECK_DEFAULTS };
	u64 seen = 0;

	while (words_peek(words))
		if (parse_option(words, options, &seen))
			return -1;
	for_each_option(option) {
		if (option_fits(option, options))
			continue;
		if (seen & 1ULL << (option - service_options))
			return check_misfit(&options->check, option->word, option->kinds, words->err);
		memcpy((char *)options + option->offset, field(option, &plain), option->size);
	}
	return 0;
}

static void snat_write(FILE *out, const struct options *options)
{
	if (options->snat != RINGLB_SNAT_RANGE) {
		fputs(name_of(snat_names, options->snat), out);
		return;
	}
	fputs(address_text(&options->snat_first).s, out);
	if (address_compare(&options->snat_first, &options->snat_last))
		fprintf(out, "-%s", address_text(&options->snat_last).s);
}

void option_write(FILE *out, const struct service_option *option, const struct options *options)
{
	u32 value = option_get(option, options);

	if (option->zero && !value)
		fputs(option->zero, out);
	else if (option->attribute == RINGLB_A_SERVICE_IDLE_TIMEOUT && !value)
		fputs("by protocol", out);
	else if (option->type == OPTION_SNAT)
		snat_write(out, options);
	else if (option->type == OPTION_METHOD)
		method_write(out, &options->check.method);
	else if (option->type == OPTION_FORM)
		option->form->write(out, field(option, options));
	else if (option->type == OPTION_DURATION)
		fputs(duration_text(value).s, out);
	else if (option->type == OPTION_BOUND)
		fputs(bound_text(value).s, out);
	else if (option->choices)
		fputs(name_of(option->choices, value), out);
	else
		fprintf(out, "%u", value);
}

u32 option_revision(const struct service_option *option, const struct options *options)
{
	if (option->former && option_get(option, options) <= option->former_max)
		return 1;
	if ((option->type == OPTION_METHOD || option->kinds) &&
	    !check_is(&options->check, KINDS_RELEASE_1))
		return 3;
	if (option->attribute == RINGLB_A_SERVICE_ALL_DOWN && options->all_down == RINGLB_ALL_DOWN_BACKUP)
		return 4;
	return option->revision ?: 1;
}

enum selection {
	ALL_OPTIONS,
	STORED_FORMER,
	STORED_NEWER,
};

static bool is_selected(const struct service_option *option, const struct options *options,
			enum selection selection)
{
	if (selection == ALL_OPTIONS)
		return true;
	return !option->attribute &&
	       (option_revision(option, options) > 1) == (selection == STORED_NEWER);
}

/* A check's timing is always spelled out, so that every reader agrees on it. */
static void write_some(FILE *out, const struct service *service, enum selection selection)
{
	const struct options *options = &service->options;
	struct options defaults;

	options_init(&defaults, ringlb_match_protocol(&service->match));
	for_each_option(option) {
		bool spelled = option->kinds == KINDS_RUN && option_fits(option, options);

		if (!is_selected(option, options, selection) ||
		    (!spelled && option_equal(option, options, &defaults)))
			continue;
		fprintf(out, " %s ", option->word);
		option_write(out, option, options);
	}
}

void options_write(FILE *out, const struct service *service)
{
	write_some(out, service, ALL_OPTIONS);
}

static size_t store(const struct service *service, bool newer_too, char words[RINGLB_MAX_CHECK + 1])
{
	char spaced[RINGLB_MAX_CHECK + 2] = "";
	FILE *out;

	if (options_need_ringd(&service->options)) {
		out = must(fmemopen(spaced, sizeof(spaced), "w"));
		write_some(out, service, STORED_FORMER);
		if (newer_too)
			write_some(out, service, STORED_NEWER);
		fclose(out);
	}
	memcpy(words, spaced + 1, RINGLB_MAX_CHECK + 1);
	return strlen(words);
}

size_t options_store(const struct service *service, char words[RINGLB_MAX_CHECK + 1])
{
	return store(service, true, words);
}

size_t options_store_former(const struct service *service)
{
	char words[RINGLB_MAX_CHECK + 1];

	return store(service, false, words);
}

static int load_line(struct words *words, unsigned int line, void *options)
{
	return parse_options(words, options);
}

bool options_load(struct options *options, const void *words, size_t length)
{
	FILE *in = must(fmemopen((void *)words, length, "r"));
	struct options loaded = *options;
	struct error err;
	bool readable = !lines_read(in, load_line, &loaded, &err);

	fclose(in);
	if (readable) {
		options->check = loaded.check;
		options->announce = loaded.announce;
	}
	return readable;
}
