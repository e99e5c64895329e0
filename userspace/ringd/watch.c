// SPDX-License-Identifier: GPL-2.0
#include "watch.h"

#include <search.h>

#include "routes.h"
#include "target.h"

/* What becomes of new flows, for the log. */
enum plight {
	PLIGHT_NONE,
	PLIGHT_IGNORING,
	PLIGHT_REFUSING,
};

struct watch {
	struct service service;
	struct target **targets;	/* one for each backend; NULL with no check */
	enum wish wish;			/* for a route to its VIP */
	enum plight plight;
	bool touched;
	bool doubted;			/* the kernel may have another health than this copy */

	LIST_ENTRY(watch) in_all;
	LIST_ENTRY(watch) in_touched;
	LIST_ENTRY(watch) in_doubted;
	LIST_ENTRY(watch) in_wishing;	/* unless its wish is WISH_NONE */
};

static void *by_name;			/* a tree of tsearch() */
static LIST_HEAD(, watch) all, touched, doubted, wishing;
static bool routes_stale;

/* A watch starts with its service's name, so a bare name can be the key. */
_Static_assert(offsetof(struct watch, service.name) == 0, "a watch must start with its name");

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static struct watch *find(const char *name)
{
	struct watch **node = tfind(name, &by_name, compare_names);

	return node ? *node : NULL;
}

static struct target **target_slot(const struct watch *watch, const struct backend *backend)
{
	return watch->targets ? &watch->targets[backend - watch->service.backends] : NULL;
}

static struct target *take_target(struct watch *watch, const struct endpoint *at)
{
	const struct backend *backend = watch ? service_find(&watch->service, at) : NULL;
	struct target **slot = backend ? target_slot(watch, backend) : NULL;
	struct target *target = slot ? *slot : NULL;

	if (slot)
		*slot = NULL;
	return target;
}

static void touch(struct watch *watch)
{
	if (!watch->touched)
		LIST_INSERT_HEAD(&touched, watch, in_touched);
	watch->touched = true;
}

static void untouch(struct watch *watch)
{
	if (watch->touched)
		LIST_REMOVE(watch, in_touched);
	watch->touched = false;
}

static void undoubt(struct watch *watch)
{
	if (watch->doubted)
		LIST_REMOVE(watch, in_doubted);
	watch->doubted = false;
}

/*
 * A backend may take flows before its first check. That keeps a route, so that
 * restarting ringd withdraws nothing, but it is no reason to draw traffic here.
 */
static enum wish wish_of(const struct watch *watch)
{
	const struct service *service = &watch->service;
	enum wish wish = WISH_NONE;

	if (!service->options.announce)
		return WISH_NONE;
	for_each_backend(backend, service) {
		struct target **slot = target_slot(watch, backend);

		if (!service_takes(service, backend) || backend->status.health == RINGLB_HEALTH_DOWN)
			continue;
		if (!slot || (*slot)->proven)
			return WISH_ADD;
		wish = WISH_KEEP;
	}
	return wish;
}

static void set_wish(struct watch *watch, enum wish wish)
{
	if (watch->wish != WISH_NONE)
		LIST_REMOVE(watch, in_wishing);
	if (wish != WISH_NONE)
		LIST_INSERT_HEAD(&wishing, watch, in_wishing);
	watch->wish = wish;
}

static void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	tdelete(watch, &by_name, compare_names);
	LIST_REMOVE(watch, in_all);
	untouch(watch);
	undoubt(watch);
	set_wish(watch, WISH_NONE);
	for (size_t i = 0; watch->targets && i < watch->service.count; i++)
		target_free(watch->targets[i]);
	free(watch->targets);
	free(watch->service.backends);
	free(watch);
}

static void add_targets(struct watch *watch, struct watch *old)
{
	struct service *service = &watch->service;

	watch->targets = allocate(service->count, sizeof(struct target *));
	for_each_backend(backend, service) {
		struct target *target = take_target(old, &backend->at);

		if (target)
			target_move(target, service, backend);
		*target_slot(watch, backend) = target ?: target_new(service, backend);
	}
}

static bool wish_alike(const struct watch *a, const struct watch *b)
{
	if (!a || !b)
		return (a ?: b)->wish == WISH_NONE;
	return a->wish == b->wish && (a->wish == WISH_NONE ||
				      !ringlb_site_cmp(&a->service.match, &b->service.match));
}

/* Takes over the backends of @service. */
static void replace(const struct service *service)
{
	struct watch *old = find(service->name), *watch = allocate(1, sizeof(*watch));

	if (service->status.unreadable_check && !(old && old->service.status.unreadable_check))
		log_line("service %s has a check that this ringd cannot read; its backends count as up",
			 service->name);
	watch->service = *service;
	if (check_is(&service->options.check, KINDS_RUN))
		add_targets(watch, old);
	service_judge_health(&watch->service);
	watch->plight = old ? old->plight : PLIGHT_NONE;
	set_wish(watch, wish_of(watch));
	routes_stale |= !wish_alike(watch, old);
	watch_free(old);
	must(tsearch(watch, &by_name, compare_names));
	LIST_INSERT_HEAD(&all, watch, in_all);
	touch(watch);
}

static void forget(struct watch *watch)
{
	routes_stale |= watch && watch->wish != WISH_NONE;
	watch_free(watch);
}

void watch_update(struct changes *changes)
{
	struct config *changed = &changes->snapshot.config;
	struct watch *next;

	for (struct watch *watch = LIST_FIRST(&all); changes->whole && watch; watch = next) {
		next = LIST_NEXT(watch, in_all);
		if (!config_find(changed, watch->service.name))
			forget(watch);
	}
	for_each_service(service, &changes->deleted)
		forget(find(service->name));
	for_each_service(service, changed)
		replace(service);
	routes_stale |= changes->whole;
	free(changed->services);
	config_free(&changes->deleted);
}

void watch_touch(const char *name)
{
	touch(must(find(name)));
}

bool watch_doubt(const char *name, const struct backend *told)
{
	struct watch *watch = find(name);
	const struct backend *own = watch ? service_find(&watch->service, &told->at) : NULL;

	if (!own || watch->doubted ||
	    (own->status.health == told->status.health && own->status.epoch == told->status.epoch))
		return false;
	LIST_INSERT_HEAD(&doubted, watch, in_doubted);
	watch->doubted = true;
	return true;
}

int watch_reread(struct client *client, struct error *err)
{
	struct watch *watch;

	while ((watch = LIST_FIRST(&doubted))) {
		struct changes changes = {};

		if (client_read(client, watch->service.name, &changes.snapshot, err))
			return -1;
		undoubt(watch);
		watch_update(&changes);
	}
	return 0;
}

/* A check that ringd cannot read, or one that an older module has lost, would leave it down. */
static bool is_abandoned(const struct watch *watch, const struct backend *backend)
{
	return check_is(&watch->service.options.check, KIND(NONE)) &&
	       backend->status.health != RINGLB_HEALTH_UP;
}

static bool is_unreported(const struct watch *watch, const struct backend *backend)
{
	struct target **slot = target_slot(watch, backend);

	return slot ? (*slot)->unreported : is_abandoned(watch, backend);
}

static void set_reported(const struct watch *watch, struct backend *backend)
{
	struct target **slot = target_slot(watch, backend);

	if (slot) {
		(*slot)->unreported = false;
	} else if (is_abandoned(watch, backend)) {
		backend->status.health = RINGLB_HEALTH_UP;
		log_line("service %s backend %s is up: it has no check", watch->service.name,
			 endpoint_text(&backend->at).s);
	}
	if (backend->status.health != RINGLB_HEALTH_CHECKING)
		backend->status.epoch = 0;
}

static int report_service(struct client *client, const struct watch *watch, struct error *err)
{
	const struct service *service = &watch->service;
	struct service news = {};
	int result;

	for_each_backend(backend, service) {
		struct backend *item;

		if (!is_unreported(watch, backend))
			continue;
		item = service_add(&news, backend);
		if (!watch->targets)
			item->status.health = RINGLB_HEALTH_UP;
	}
	if (!news.count)
		return 0;

	result = client_set_health(client, service->name, news.backends, news.count, err);
	free(news.backends);
	if (!result)
		for_each_backend(backend, service)
			set_reported(watch, backend);
	return result;
}

static enum plight plight_of(const struct service *service)
{
	if (service->status.health_ignored)
		return PLIGHT_IGNORING;
	if (service_usable_count(service))
		return PLIGHT_NONE;
	for_each_backend(backend, service)
		if (backend->weight && backend->state == RINGLB_STATE_ACTIVE)
			return PLIGHT_REFUSING;
	return PLIGHT_NONE;
}

static void log_plight(struct watch *watch)
{
	static const char *const texts[] = {
		[PLIGHT_NONE] = "no longer has all its active backends down",
		[PLIGHT_IGNORING] = "has all its active backends down, so its checks are ignored",
		[PLIGHT_REFUSING] = "has all its active backends down, so new flows are refused",
	};
	enum plight plight = plight_of(&watch->service);

	if (plight != watch->plight)
		log_line("service %s %s", watch->service.name, texts[plight]);
	watch->plight = plight;
}

/* A service whose report fails stays on the list, for the next try. */
int watch_report(struct client *client, struct error *err)
{
	struct watch *next;
	int result = 0;

	for (struct watch *watch = LIST_FIRST(&touched); watch; watch = next) {
		enum wish wish;

		next = LIST_NEXT(watch, in_touched);
		if (report_service(client, watch, err))
			result = -1;
		else
			untouch(watch);
		service_judge_health(&watch->service);
		log_plight(watch);
		wish = wish_of(watch);
		routes_stale |= wish != watch->wish;
		set_wish(watch, wish);
	}
	return result;
}

bool watch_routes_are_stale(void)
{
	return routes_stale;
}

int watch_announce(struct error *err)
{
	struct routes routes = {};
	const struct watch *watch;

	routes_stale = false;
	LIST_FOREACH(watch, &wishing, in_wishing)
		routes_add(&routes, &watch->service.match, watch->wish);
	return routes_apply(&routes, err);
}
