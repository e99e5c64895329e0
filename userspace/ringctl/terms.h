/* SPDX-License-Identifier: GPL-2.0 */
/* The terms on which 'apply' puts a file in the place of what runs. 'plan' shares them. */
#ifndef RINGCTL_TERMS_H
#define RINGCTL_TERMS_H

#include "model/plan.h"
#include "source.h"

/* A command's list of keywords starts with these. */
#define TERMS_KEYWORDS	"group", "drain-removed", "max-moved"

enum term {
	TERM_GROUP,
	TERM_DRAIN_REMOVED,
	TERM_MAX_MOVED,
	TERM_COUNT,
};

/* All zero is a plain 'apply'. */
struct terms {
	char group[RINGLB_NAME_SIZE];	/* empty for every service, and the caps */
	bool drains;
	bool limits_moves;
	u32 drain_ms;
	double max_percent;
};

/* Takes the value that follows the keyword of @term. */
int parse_term(struct words *words, enum term term, struct terms *terms);
/* Whether the outcome depends on what runs. */
bool terms_given(const struct terms *terms);
/* Gives the services of @source their group. */
int terms_prepare(const struct terms *terms, struct source *source, struct error *err);
/* Turns @config from what runs into what shall. */
int terms_apply(const struct terms *terms, const struct source *source, struct config *config,
		struct error *err);
/* Fails if @plan moves more than they allow. */
int terms_allow(const struct terms *terms, const struct plan *plan, struct error *err);

#endif
