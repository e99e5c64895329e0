// SPDX-License-Identifier: GPL-2.0
#include "model/leaving.h"

#include "shared/succession.h"

#include "model/plan.h"
#include "model/validate.h"

/* A deadline is only ever brought forward, so applying a file again changes nothing. */
static void start_leaving(struct backend *backend, u32 ms)
{
	backend->leaving = true;
	backend->state = RINGLB_STATE_DRAINING;
	backend->sets_state = true;
	if (!backend->has_deadline || backend->deadline > ms) {
		backend->sets_deadline = true;
		backend->deadline = ms;
	}
}

static int find_identity(const void *identity, const void *backend)
{
	return strcmp(identity, backend_identity(*(const struct backend *const *)backend).s);
}

/* A backend that hands its place on the ring to a new address needs another identity. */
static void yield_identity(struct backend *backend, const struct backend **staying, size_t count)
{
	if (search(backend_identity(backend).s, staying, count, sizeof(struct backend *),
		   find_identity))
		snprintf(backend->id, sizeof(backend->id), "leaving:%.54s",
			 endpoint_text(&backend->at).s);
}

static void keep_backends(struct service *service, const struct change *change, u32 ms)
{
	const struct backend **staying = service_by_identity(change->after);
	struct error unfit;

	for_each_pair(pair, change) {
		struct backend *backend;

		if (pair.after || service_has_room(service, &unfit) ||
		    backend_validate(service, pair.before, &unfit))
			continue;
		backend = service_add(service, pair.before);
		start_leaving(backend, ms);
		yield_identity(backend, staying, change->after->count);
	}
	free(staying);
}

static void keep_service(struct config *wanted, const struct service *running, u32 ms)
{
	struct service *service = config_add_copy(wanted, running);

	service->leaving = true;
	for_each_backend(backend, service)
		start_leaving(backend, ms);
}

/* Marks a leaving service whose ports the file gives to another. */
static int give_way(const struct conflict *conflict, void *found)
{
	(conflict->service->leaving ? conflict->service : conflict->other)->count = 0;
	*(bool *)found = true;
	return 0;
}

/* A sweep may name only one of a service's rivals, so it is repeated. */
static void drop_displaced(struct config *wanted)
{
	for (bool found = true; found;) {
		found = false;
		config_find_shadows(wanted, give_way, &found);
		config_find_overlaps(wanted, give_way, &found);
		for (size_t i = wanted->count; i--;)
			if (wanted->services[i].leaving && !wanted->services[i].count)
				config_remove(wanted, &wanted->services[i]);
	}
}

void config_keep_leaving(struct config *wanted, const struct config *running, u32 ms)
{
	struct config trial;
	struct plan plan;

	config_copy(&trial, wanted);
	plan_make(&plan, running, &trial);
	for_each_of(const struct change, change, plan.changes, plan.count) {
		if (!change->after && change->frees_name)
			keep_service(wanted, change->before, ms);
		else if (change->before && change->after &&
			 ringlb_keeps_vip(&change->before->match, &change->after->match))
			keep_backends(&wanted->services[change->after - trial.services], change, ms);
	}
	plan_free(&plan);
	config_free(&trial);
	drop_displaced(wanted);
}
