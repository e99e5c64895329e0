// SPDX-License-Identifier: GPL-2.0
#include "model/plan.h"

#include "model/options.h"

const struct service *change_service(const struct change *change)
{
	return change->after ?: change->before;
}

bool change_alters_service(const struct change *change)
{
	const struct service *a = change->before, *b = change->after;

	return !a || !b || strcmp(a->name, b->name) != 0 || service_compare_place(a, b) ||
	       a->port_end != b->port_end || !options_equal(&a->options, &b->options) ||
	       a->status.unreadable_check != b->status.unreadable_check;
}

static const struct backend *backend_at(const struct service *service, size_t index)
{
	return service && index < service->count ? &service->backends[index] : NULL;
}

bool pairing_next(struct pairing *pair)
{
	const struct backend *a = backend_at(pair->change->before, pair->next_before);
	const struct backend *b = backend_at(pair->change->after, pair->next_after);
	int order = a && b ? endpoint_compare(&a->at, &b->at) : 0;

	pair->before = order <= 0 ? a : NULL;
	pair->after = order >= 0 ? b : NULL;
	pair->next_before += pair->before != NULL;
	pair->next_after += pair->after != NULL;
	return a || b;
}

bool pairing_differs(const struct pairing *pair)
{
	const struct backend *a = pair->before, *b = pair->after;

	return !a || !b || a->weight != b->weight || strcmp(a->id, b->id) != 0 ||
	       a->state != b->state || b->sets_deadline;
}

static void inherit(struct service *after, const struct service *before)
{
	/* The kernel starts afresh with the backends of a service that moves. */
	bool stays = after->protocol == before->protocol &&
		     !address_compare(&after->at.address, &before->at.address);
	bool checked = after->options.check.method.kind != CHECK_NONE;

	for_each_backend(backend, after) {
		const struct backend *running = service_find(before, &backend->at);

		if (!running)
			continue;
		backend->status = running->status;
		if (!stays || !checked)
			backend->status.health = RINGLB_HEALTH_UP;
		if (!backend->sets_state)
			backend->state = running->state;
		backend->sets_state |= !stays;
	}
	service_judge_health(after);
}

static enum change_kind classify(const struct change *change)
{
	if (!change->before || !change->after)
		return change->after ? CHANGE_ADDED : CHANGE_DELETED;
	if (strcmp(change->before->name, change->after->name) != 0)
		return CHANGE_RENAMED;
	for_each_pair(pair, change)
		if (pairing_differs(&pair))
			return CHANGE_CHANGED;
	return change_alters_service(change) ? CHANGE_CHANGED : CHANGE_NONE;
}

static void add_change(struct plan *plan, const struct service *before, struct service *after)
{
	struct change *change = &plan->changes[plan->count++];

	if (before && after)
		inherit(after, before);
	*change = (struct change){ .before = before, .after = after };
	change->kind = classify(change);
	change->frees_name = change->kind >= CHANGE_RENAMED && !config_find(plan->after, before->name);
	plan->differs |= change->kind != CHANGE_NONE;
}

static int find_place(const void *service, const void *candidate)
{
	return service_compare_place(service, *(const struct service *const *)candidate);
}

/* A new name in the place of a name that goes is that service, renamed. */
static const struct service *predecessor(const struct plan *plan, struct service **by_place,
					 const struct service *service)
{
	const struct service *namesake = config_find(plan->before, service->name);
	struct service **holder;

	if (namesake)
		return namesake;
	holder = search(service, by_place, plan->before->count, sizeof(struct service *),
			find_place);
	return holder && !config_find(plan->after, (*holder)->name) ? *holder : NULL;
}

void plan_make(struct plan *plan, const struct config *before, struct config *after)
{
	struct service **by_place = config_by_place(before);
	bool *lives_on = allocate(before->count, sizeof(*lives_on));

	*plan = (struct plan){
		.before = before,
		.after = after,
		.changes = allocate(before->count + after->count, sizeof(struct change)),
		.differs = !limits_equal(&before->limits, &after->limits),
	};
	for_each_service(service, after) {
		const struct service *earlier = predecessor(plan, by_place, service);

		if (earlier)
			lives_on[earlier - before->services] = true;
		add_change(plan, earlier, service);
	}
	for (size_t i = 0; i < before->count; i++)
		if (!lives_on[i])
			add_change(plan, &before->services[i], NULL);
	free(lives_on);
	free(by_place);
}

void plan_free(struct plan *plan)
{
	free(plan->changes);
	*plan = (struct plan){};
}
