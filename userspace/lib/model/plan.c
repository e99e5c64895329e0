// SPDX-License-Identifier: GPL-2.0
#include "model/plan.h"

#include "model/options.h"
#include "shared/succession.h"

const struct service *change_service(const struct change *change)
{
	return change->after ?: change->before;
}

bool change_alters_service(const struct change *change)
{
	const struct service *a = change->before, *b = change->after;

	return !a || !b || strcmp(a->name, b->name) != 0 ||
	       !ringlb_match_equal(&a->match, &b->match) || !options_equal(&a->options, &b->options) ||
	       a->leaving != b->leaving ||
	       a->status.unreadable_check != b->status.unreadable_check;
}

static const struct backend *backend_at(const struct service *service, size_t index)
{
	return service && index < service->count ? &service->backends[index] : NULL;
}

static struct endpoint former_endpoint(const struct backend *after)
{
	return (struct endpoint){
		after->at.address, after->respelled ? after->former_port : after->at.port
	};
}

bool same_backend(const struct backend *before, const struct backend *after)
{
	if (!before || !after)
		return before == after;
	return before->at.port == former_endpoint(after).port &&
	       !address_compare(&before->at.address, &after->at.address);
}

/* The backend of @side that is the other spelling of @at, if any. */
static const struct backend *other_spelling(const struct change *change,
					    const struct service *side, struct endpoint at)
{
	if (!ringlb_other_spelling(&change->before->match, &change->after->match, at.port, &at.port))
		return NULL;
	return service_find(side, &at);
}

static bool is_respelled(const struct change *change, const struct backend *before)
{
	const struct backend *after;

	after = change->after ? other_spelling(change, change->after, before->at) : NULL;
	return after && after->respelled;
}

static bool step(struct pairing *pair)
{
	const struct backend *a = backend_at(pair->change->before, pair->next_before);
	const struct backend *b = backend_at(pair->change->after, pair->next_after);
	int order = a && b ? endpoint_compare(&a->at, &b->at) : 0;

	pair->before = order <= 0 ? a : NULL;
	pair->after = order >= 0 ? b : NULL;
	pair->from = pair->next_before;
	pair->to = pair->next_after;
	pair->next_before += pair->before != NULL;
	pair->next_after += pair->after != NULL;
	return a || b;
}

/* A backend that is respelled comes up once, in the order of its new spelling. */
bool pairing_next(struct pairing *pair)
{
	const struct change *change = pair->change;

	do {
		if (!step(pair))
			return false;
	} while (!pair->after && is_respelled(change, pair->before));

	if (pair->after && pair->after->respelled) {
		pair->before = other_spelling(change, change->before, pair->after->at);
		pair->from = pair->before - change->before->backends;
	}
	return true;
}

bool pairing_differs(const struct pairing *pair)
{
	const struct backend *a = pair->before, *b = pair->after;

	return !a || !b || a->weight != b->weight || strcmp(a->id, b->id) != 0 ||
	       a->state != b->state || b->sets_deadline || b->respelled ||
	       a->backup != b->backup || a->leaving != b->leaving || a->max_flows != b->max_flows ||
	       (b->sets_health && a->status.health != b->status.health);
}

/* The backend of @before that @backend, of @after, continues. @before may be NULL. */
static const struct backend *continued(const struct service *before, const struct service *after,
				       const struct backend *backend)
{
	const struct backend *running = before ? service_find(before, &backend->at) : NULL;

	if (running || !before)
		return running;
	running = other_spelling(&(struct change){ .before = before, .after = after }, before,
				 backend->at);
	return running && !service_find(after, &running->at) ? running : NULL;
}

u64 change_flows_ended(const struct change *change)
{
	u64 ended = 0;

	if (!change->before)
		return 0;
	for_each_backend(backend, change->before)
		ended += backend->status.flows;
	if (!change->heir)
		return ended;
	for_each_backend(backend, change->heir) {
		const struct backend *running = continued(change->before, change->heir, backend);

		if (running && !service_resets(change->heir, backend) &&
		    !(backend->sets_deadline && !backend->deadline))
			ended -= running->status.flows;
	}
	return ended;
}

/* The time left is counted from 1, since 0 is a deadline that has come. */
static struct ringlb_drain drain_of(const struct backend *backend)
{
	return (struct ringlb_drain){
		.draining = backend->state == RINGLB_STATE_DRAINING,
		.leaving = backend->leaving,
		.state_given = backend->sets_state,
		.deadline_given = backend->sets_deadline,
		.deadline = backend->has_deadline || backend->sets_deadline ?
			    backend->deadline + 1ULL : 0,
	};
}

static void inherit_settings(struct backend *backend, const struct backend *running)
{
	struct ringlb_drain drain = ringlb_inherit_drain(drain_of(backend), drain_of(running));

	backend->state = drain.draining ? RINGLB_STATE_DRAINING : RINGLB_STATE_ACTIVE;
	backend->has_deadline = drain.deadline;
	backend->deadline = drain.deadline ? drain.deadline - 1 : 0;
	backend->respelled = running->at.port != backend->at.port;
	backend->former_port = running->at.port;
}

static void inherit_status(struct backend *backend, const struct backend *running,
			   enum ringlb_checker checker)
{
	enum ringlb_health given = backend->status.health;

	if (running)
		backend->status = running->status;
	if (backend->sets_health)
		backend->status.health = given;
	backend->status.health = ringlb_inherit_health(checker, backend->status.health);
}

static void inherit(struct service *after, const struct service *predecessor,
		    const struct service *donor)
{
	for_each_backend(backend, after) {
		const struct backend *running = continued(predecessor, after, backend);

		backend->respelled = false;
		backend->has_deadline = backend->sets_deadline;
		if (backend->leaving && !backend->sets_state)
			backend->state = RINGLB_STATE_DRAINING;
		backend->leaving &= backend->state == RINGLB_STATE_DRAINING;
		after->leaving &= backend->leaving;
		if (running)
			inherit_settings(backend, running);
		if (donor != predecessor) {
			running = continued(donor, after, backend);
			backend->restates = true;
		}
		inherit_status(backend, running, options_checker(&after->options));
	}
	after->status.on_backups = donor && donor->status.on_backups;
	after->status.on_checking = donor && donor->status.on_checking;
	after->status.health_ignored = donor && donor->status.health_ignored;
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

static void add_change(struct plan *plan, const struct service *before,
		       const struct service *after)
{
	struct change *change = &plan->changes[plan->count++];

	*change = (struct change){ .before = before, .after = after };
	change->kind = classify(change);
	if (before && (change->kind == CHANGE_RENAMED || change->kind == CHANGE_DELETED))
		change->frees_name = !config_find(plan->after, before->name);
	plan->differs |= change->kind != CHANGE_NONE;
}

/* A seat for each service, in the same order. */
struct side {
	const struct config *config;
	struct ringlb_seat *seats;
	struct ringlb_seats list;
};

static struct side side_make(const struct config *config)
{
	struct side side = {
		.config = config,
		.seats = allocate(config->count, sizeof(struct ringlb_seat)),
		.list = { allocate(config->count, sizeof(struct ringlb_seat *)), config->count },
	};

	for (size_t i = 0; i < config->count; i++) {
		side.seats[i].match = &config->services[i].match;
		side.list.seat[i] = &side.seats[i];
	}
	return side;
}

static void side_free(struct side *side)
{
	free(side->seats);
	free(side->list.seat);
}

static const struct service *service_at(const struct side *side, const struct ringlb_seat *seat)
{
	return seat ? &side->config->services[seat - side->seats] : NULL;
}

static void link_namesakes(struct side *running, struct side *staged)
{
	for (size_t i = 0; i < staged->config->count; i++) {
		const struct service *namesake = config_find(running->config,
							     staged->config->services[i].name);

		if (!namesake)
			continue;
		staged->seats[i].namesake = &running->seats[namesake - running->config->services];
		staged->seats[i].namesake->namesake = &staged->seats[i];
	}
}

static void find_heirs(struct plan *plan, const struct side *running, const struct side *staged)
{
	const struct service **heirs = allocate(plan->before->count, sizeof(struct service *));

	for (size_t i = 0; i < plan->after->count; i++)
		if (staged->seats[i].donor)
			heirs[staged->seats[i].donor - running->seats] = &plan->after->services[i];
	for_each_of(struct change, change, plan->changes, plan->count)
		if (change->before)
			change->heir = heirs[change->before - plan->before->services];
	free(heirs);
}

void plan_make(struct plan *plan, const struct config *before, struct config *after)
{
	struct side running = side_make(before), staged = side_make(after);

	*plan = (struct plan){
		.before = before,
		.after = after,
		.changes = allocate(before->count + after->count, sizeof(struct change)),
		.differs = !limits_equal(&before->limits, &after->limits),
	};
	link_namesakes(&running, &staged);
	ringlb_succeed(running.list, staged.list);

	for (size_t i = 0; i < after->count; i++) {
		const struct service *predecessor = service_at(&running, staged.seats[i].predecessor);

		inherit(&after->services[i], predecessor, service_at(&running, staged.seats[i].donor));
		add_change(plan, predecessor, &after->services[i]);
	}
	for (size_t i = 0; i < before->count; i++)
		if (!running.seats[i].is_predecessor)
			add_change(plan, &before->services[i], NULL);
	find_heirs(plan, &running, &staged);
	side_free(&running);
	side_free(&staged);
}

void plan_free(struct plan *plan)
{
	free(plan->changes);
	*plan = (struct plan){};
}
