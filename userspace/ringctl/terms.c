// SPDX-License-Identifier: GPL-2.0
#include "terms.h"

#include "model/leaving.h"
#include "output/human.h"
#include "ring/movement.h"
#include "syntax/value.h"

int parse_term(struct words *words, enum term term, struct terms *terms)
{
	if (term == TERM_DRAIN_REMOVED) {
		terms->drains = true;
		return parse_duration(words, 0, &terms->drain_ms);
	}
	if (term == TERM_MAX_MOVED) {
		terms->limits_moves = true;
		return parse_percent(words, &terms->max_percent);
	}
	if (words_accept(words, "none"))
		return mistake(words->err, "'none' is not a group; name one, or leave 'group' out to replace every service");
	return parse_name(words, "a group's name", terms->group);
}

bool terms_given(const struct terms *terms)
{
	return *terms->group || terms->drains || terms->limits_moves;
}

static bool is_foreign(const struct service *service, const char *group)
{
	return *service->options.group && strcmp(service->options.group, group) != 0;
}

int terms_prepare(const struct terms *terms, struct source *source, struct error *err)
{
	if (!*terms->group)
		return 0;
	for_each_service(service, &source->config) {
		if (is_foreign(service, terms->group)) {
			error_set(err, STATUS_MISTAKE, 0,
				  "service '%s' has 'group %s', but the command has 'group %s'; make them agree, or take it off the line",
				  service->name, service->options.group, terms->group);
			return source_blame(source, service, err);
		}
		memcpy(service->options.group, terms->group, sizeof(terms->group));
	}
	if (!limits_equal(&source->config.limits, &(struct limits){}))
		warning("the caps in %s are ignored, since no group owns them; change them with 'ringctl set'",
			file_name(source->path));
	return 0;
}

/* A service of no group is taken over by a file that names it; one of another group never is. */
static int keep_others(const char *group, const struct source *source,
		       const struct config *running, struct config *wanted, struct error *err)
{
	wanted->limits = running->limits;
	for_each_service(service, running) {
		const struct service *namesake = config_find(&source->config, service->name);

		if (namesake && is_foreign(service, group)) {
			error_set(err, STATUS_MISTAKE, 0,
				  "service '%s' belongs to group '%s'; choose another name, or hand it over with 'ringctl service set %s group %s'",
				  service->name, service->options.group, service->name, group);
			return source_blame(source, namesake, err);
		}
		if (!namesake && strcmp(service->options.group, group) != 0)
			config_add_copy(wanted, service);
	}
	return source_validate(source, wanted, err);
}

int terms_apply(const struct terms *terms, const struct source *source, struct config *config,
		struct error *err)
{
	struct config running = *config;
	int result = 0;

	config_copy(config, &source->config);
	if (*terms->group)
		result = keep_others(terms->group, source, &running, config, err);
	if (!result && terms->drains) {
		config_keep_leaving(config, &running, terms->drain_ms);
		result = source_validate(source, config, err);
	}
	config_free(&running);
	return result;
}

/* A service that refuses every flow has no traffic to lose, and must be free to recover. */
static double share_moved(const struct change *change)
{
	struct movement movement;

	if (!change->before || !service_taking_weight(change->before))
		return 0;
	movement_measure(&movement, change, 0);
	movement_free(&movement);
	return movement.moved;
}

int terms_allow(const struct terms *terms, const struct plan *plan, struct error *err)
{
	if (!terms->limits_moves)
		return 0;
	for_each_of(const struct change, change, plan->changes, plan->count) {
		double moved = share_moved(change);

		if (100 * moved > terms->max_percent)
			return failure(err, 0, "%s of service '%s' would move, past 'max-moved %g%%', so nothing is applied; check the file, change it in smaller steps, or raise the limit",
				       percent_text(moved).s, change->before->name,
				       terms->max_percent);
	}
	return 0;
}
