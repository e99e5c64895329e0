// SPDX-License-Identifier: GPL-2.0
#include "ring/movement.h"

#include <sys/param.h>

#include "ring/nearby.h"

/* Past this many pairs of backends, the transfers are not told apart. */
#define MAX_PAIRS	(1 << 22)

struct survey {
	struct movement *movement;
	const struct change *change;
	struct mapping before;
	struct mapping after;
	bool *unchanged_before;
	bool *unchanged_after;
	double *pairs;		/* a row for each backend before; may be NULL */
};

bool overlap_next(const struct mapping *before, const struct mapping *after,
		  struct overlap *overlap)
{
	overlap->start = overlap->end;
	if (overlap->before.end == overlap->start && !mapping_next_arc(before, &overlap->before))
		return false;
	if (overlap->after.end == overlap->start)
		mapping_next_arc(after, &overlap->after);
	overlap->end = MIN(overlap->before.end, overlap->after.end);
	return true;
}

static const char *rehash_cause(const struct service *a, const struct service *b)
{
	if (a->options.seed != b->options.seed)
		return "seed";
	if (ringlb_hashes_source(&a->options) != ringlb_hashes_source(&b->options))
		return a->options.hash != b->options.hash ? "hash" : "persist";
	if (service_host_bits(a) != service_host_bits(b))
		return "source-prefix";
	if (!ringlb_hashes_source(&a->options) &&
	    (!ringlb_ports_meet(&a->match, &b->match) ||
	     !(ringlb_site_covers(&a->match, &b->match) || ringlb_site_covers(&b->match, &a->match))))
		return "address";
	return NULL;
}

static u64 claimed(const struct service *service, const struct backend *backend)
{
	return backend && service_takes(service, backend) ? backend->weight : 0;
}

static bool keeps_claim(const struct pairing *pair)
{
	const struct backend *a = pair->before, *b = pair->after;
	u64 weight = claimed(pair->change->before, a);

	if (weight != claimed(pair->change->after, b))
		return false;
	return !a || !b || !weight || (!b->respelled && !strcmp(a->id, b->id)) ||
	       !strcmp(backend_identity(a).s, backend_identity(b).s);
}

/* Returns whether any backend's claim changes. */
static bool mark_unchanged(struct survey *survey)
{
	bool any = false;

	for_each_pair(pair, survey->change) {
		if (!keeps_claim(&pair)) {
			any = true;
		} else if (pair.before && pair.after) {
			survey->unchanged_before[pair.from] = true;
			survey->unchanged_after[pair.to] = true;
		}
	}
	return any;
}

static void survey_arc(const struct backend *old_owner, const struct backend *new_owner,
		       u64 points, void *context)
{
	struct survey *survey = context;
	const struct service *before = survey->change->before, *after = survey->change->after;
	size_t from = old_owner - before->backends, to = new_owner - after->backends;
	double share = (double)points / HASH_SPACE;

	if (same_backend(old_owner, new_owner))
		return;
	survey->movement->moved += share;
	if (survey->unchanged_before[from] && survey->unchanged_after[to])
		survey->movement->between_unchanged += share;
	if (survey->pairs)
		survey->pairs[from * after->count + to] += share;
}

/* A flow's new point is independent of its old one, so the shares multiply. */
static void survey_rehash(struct survey *survey)
{
	size_t rows = survey->change->before->count, columns = survey->change->after->count;
	double *before = mapping_shares(&survey->before), *after = mapping_shares(&survey->after);
	double stays = 0, calm_before = 0, calm_after = 0, calm_stays = 0;

	for (size_t i = 0; survey->pairs && i < rows * columns; i++)
		survey->pairs[i] = before[i / columns] * after[i % columns];
	for_each_pair(pair, survey->change) {
		size_t from = pair.from, to = pair.to;

		if (!pair.before || !pair.after)
			continue;
		stays += before[from] * after[to];
		if (survey->pairs)
			survey->pairs[from * columns + to] = 0;
		if (!survey->unchanged_before[from])
			continue;
		calm_before += before[from];
		calm_after += after[to];
		calm_stays += before[from] * after[to];
	}
	survey->movement->moved = 1 - stays;
	survey->movement->between_unchanged = MAX(0, calm_before * calm_after - calm_stays);
	free(before);
	free(after);
}

static int compare_transfers(const void *left, const void *right)
{
	const struct transfer *a = left, *b = right;

	return COMPARE(b->share, a->share) ?: COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

static void list_transfers(const struct survey *survey, size_t most)
{
	const struct service *before = survey->change->before, *after = survey->change->after;
	struct movement *movement = survey->movement;

	for (size_t i = 0; i < before->count * after->count; i++) {
		if (!survey->pairs[i])
			continue;
		movement->transfers = grow(movement->transfers, movement->count,
					   sizeof(struct transfer));
		movement->transfers[movement->count++] = (struct transfer){
			.from = &before->backends[i / after->count],
			.to = &after->backends[i % after->count],
			.share = survey->pairs[i],
		};
	}
	sort(movement->transfers, movement->count, sizeof(struct transfer), compare_transfers);
	movement->count = MIN(movement->count, most);
}

static void survey_rings(struct survey *survey)
{
	mapping_build(&survey->before, survey->change->before);
	mapping_build(&survey->after, survey->change->after);
	if (survey->movement->rehashed)
		survey_rehash(survey);
	else
		for_each_overlap(overlap, &survey->before, &survey->after)
			survey_arc(overlap.before.owner, overlap.after.owner,
				   overlap.end - overlap.start, survey);
	mapping_free(&survey->before);
	mapping_free(&survey->after);
}

static void survey_change(struct survey *survey, size_t most)
{
	size_t pairs = survey->change->before->count * survey->change->after->count;

	if (most && pairs <= MAX_PAIRS)
		survey->pairs = allocate(pairs, sizeof(double));
	if (survey->movement->cause ||
	    !nearby_arcs(survey->change, survey->unchanged_before, survey_arc, survey))
		survey_rings(survey);
	if (survey->pairs)
		list_transfers(survey, most);
	free(survey->pairs);
}

bool movement_is_of_one(const struct change *change, struct backend *before, struct backend *after)
{
	size_t count = 0;

	if (!change->before || !change->after || rehash_cause(change->before, change->after) ||
	    change->before->options.vnodes != change->after->options.vnodes)
		return false;
	for_each_pair(pair, change) {
		if (keeps_claim(&pair))
			continue;
		if (count++)
			return false;
		*before = *(pair.before ?: pair.after);
		*after = *(pair.after ?: pair.before);
		before->weight = claimed(change->before, pair.before);
		after->weight = claimed(change->after, pair.after);
	}
	return count && !endpoint_compare(&before->at, &after->at) && !strcmp(before->id, after->id);
}

void movement_measure(struct movement *movement, const struct change *change, size_t most)
{
	const struct service *before = change->before, *after = change->after;
	bool served = before && service_taking_weight(before);
	bool serves = after && service_taking_weight(after);
	struct survey survey = { .movement = movement, .change = change };

	*movement = (struct movement){ .moved = served != serves };
	if (!served || !serves || change->kind == CHANGE_NONE)
		return;

	if (change->measured && !most) {
		movement->moved = (double)change->moved_points / HASH_SPACE;
		return;
	}
	movement->cause = rehash_cause(before, after);
	movement->rehashed = movement->cause;
	if (!movement->cause && before->options.vnodes != after->options.vnodes)
		movement->cause = "vnodes";

	survey.unchanged_before = allocate(before->count, sizeof(bool));
	survey.unchanged_after = allocate(after->count, sizeof(bool));
	if (mark_unchanged(&survey) || movement->cause)
		survey_change(&survey, most);
	free(survey.unchanged_before);
	free(survey.unchanged_after);
}

void movement_free(struct movement *movement)
{
	free(movement->transfers);
}
