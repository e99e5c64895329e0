/* SPDX-License-Identifier: GPL-2.0 */
/* Service options in commands, files and JSON: those of shared/options.h, then ringd's. */
#ifndef RINGLB_OPTIONS_H
#define RINGLB_OPTIONS_H

#include "model/config.h"

#define for_each_option(item) \
	for (const struct service_option *(item) = service_options; (item)->word; (item)++)

enum option_type {
	OPTION_NUMBER,
	OPTION_SEED,
	OPTION_CHOICE,
	OPTION_SWITCH,
	OPTION_DURATION,
	OPTION_BOUND,
	OPTION_SNAT,
	OPTION_METHOD,
	OPTION_FORM,
};

struct service_option {
	const char *word;
	const char *syntax;
	const char *help;
	size_t offset;			/* in struct options */
	size_t size;
	const char *const *choices;
	const char *zero;		/* the word for 0, if that means "none" */
	const struct value_form *form;	/* of OPTION_FORM */
	enum option_type type;
	u32 kinds;			/* of check that it is a setting of; else 0 */
	u32 min;
	u32 max;
	u16 attribute;			/* RINGLB_A_SERVICE_* */
	u16 former;			/* the one that an older module has in its place, or 0 */
	u8 former_max;			/* the highest value that fits in that */
	u8 width;			/* of the attribute, if it is a number */
	u8 revision;			/* of the protocol, that introduced it */
	bool zero_by_word;		/* the digit 0 is refused, as too easy to misread */
};

extern const struct service_option service_options[];

void options_init(struct options *options, u8 protocol);
/* Takes one OPTION VALUE. @seen starts at 0 for each command or line. */
int parse_option(struct words *words, struct options *options, u64 *seen);
/* Takes every word that is left. */
int parse_options(struct words *words, struct options *options);
bool options_equal(const struct options *a, const struct options *b);
/* Writes " OPTION VALUE" for each that is not at its default. */
void options_write(FILE *out, const struct service *service);

/* The revision of the protocol that this option needs, at the value that it has. */
u32 option_revision(const struct service_option *option, const struct options *options);

/* The words that the kernel stores for ringd. Returns their length. */
size_t options_store(const struct service *service, char words[RINGLB_MAX_CHECK + 1]);
/* The length of the start of those words that every release can read. */
size_t options_store_former(const struct service *service);
bool options_load(struct options *options, const void *words, size_t length);

/* Of an option that is a single number, or the kind of one that is more. */
u32 option_get(const struct service_option *option, const struct options *options);
void option_put(const struct service_option *option, struct options *options, u32 value);
/* False for a setting of a check that the service does not have. */
bool option_fits(const struct service_option *option, const struct options *options);
bool option_equal(const struct service_option *option, const struct options *a,
		  const struct options *b);
void option_write(FILE *out, const struct service_option *option, const struct options *options);

#endif
