// SPDX-License-Identifier: GPL-2.0
#include "watch.h"

#include "kernel.h"
#include "routes.h"
#include "target.h"

struct watch {
	struct target **targets;	/* one for each backend; NULL with no check */
};

static struct config current;
static struct watch *watches;		/* one for each service of @current */

static struct target **target_slot(const struct service *service, const struct backend *backend)
{
	struct target **targets = watches[service - current.services].targets;

	return targets ? &targets[backend - service->backends] : NULL;
}

static struct target *take_target(const struct service *old, const struct endpoint *at)
{
	const struct backend *backend = old ? service_find(old, at) : NULL;
	struct target **slot = backend ? target_slot(old, backend) : NULL;
	struct target *target = slot ? *slot : NULL;

	if (slot)
		*slot = NULL;
	return target;
}

static struct watch watch_service(const struct service *service)
{
	const struct service *old = config_find(&current, service->name);
	struct watch watch = {};

	if (service->status.unreadable_check && !(old && old->status.unreadable_check))
		log_line("service %s has a check that this ringd cannot read; its backends count as up",
			 service->name);
	if (service->options.check.method.kind == CHECK_NONE)
		return watch;

	watch.targets = allocate(service->count, sizeof(struct target *));
	for_each_backend(backend, service) {
		struct target *target = take_target(old, &backend->at);

		if (target)
			target_move(target, service, backend);
		watch.targets[backend - service->backends] = target ?: target_new(service, backend);
	}
	return watch;
}

void watch_replace(struct config *config)
{
	struct watch *next = allocate(config->count, sizeof(*next));

	for_each_service(service, config)
		next[service - config->services] = watch_service(service);

	for_each_service(service, &current) {
		for_each_backend(backend, service)
			target_free(take_target(service, &backend->at));
		free(watches[service - current.services].targets);
	}
	free(watches);
	config_free(&current);
	watches = next;
	current = *config;
}

/* With no check, nothing else would ever bring a backend up again. */
static bool is_unreported(const struct service *service, const struct backend *backend)
{
	struct target **slot = target_slot(service, backend);

	return slot ? (*slot)->unreported : backend->status.health != RINGLB_HEALTH_UP;
}

static void set_reported(const struct service *service, struct backend *backend)
{
	struct target **slot = target_slot(service, backend);

	if (slot) {
		(*slot)->unreported = false;
	} else if (backend->status.health != RINGLB_HEALTH_UP) {
		backend->status.health = RINGLB_HEALTH_UP;
		log_line("service %s backend %s is up: it has no check", service->name,
			 endpoint_text(&backend->at).s);
	}
}

static int report_service(struct client *client, const struct service *service, struct error *err)
{
	struct service news = {};
	int result;

	for_each_backend(backend, service) {
		struct backend *item;

		if (!is_unreported(service, backend))
			continue;
		item = service_add(&news, backend);
		if (!target_slot(service, backend))
			item->status.health = RINGLB_HEALTH_UP;
	}
	if (!news.count)
		return 0;

	result = client_set_health(client, service->name, news.backends, news.count, err);
	free(news.backends);
	if (!result)
		for_each_backend(backend, service)
			set_reported(service, backend);
	return result;
}

int watch_report(struct client *client, struct error *err)
{
	int result = 0;

	for_each_service(service, &current)
		result |= report_service(client, service, err);
	return result;
}

/*
 * A backend is up before its first check. That keeps a route, so that restarting
 * ringd withdraws nothing, but it is no reason to draw traffic here.
 */
static enum wish wish_of(const struct service *service)
{
	enum wish wish = WISH_NONE;

	for_each_backend(backend, service) {
		struct target **slot = target_slot(service, backend);

		if (!service_takes(service, backend) || backend->status.health != RINGLB_HEALTH_UP)
			continue;
		if (!slot || (*slot)->proven)
			return WISH_ADD;
		wish = WISH_KEEP;
	}
	return wish;
}

int watch_announce(struct error *err)
{
	struct routes routes = {};

	for_each_service(service, &current)
		if (service->options.announce)
			routes_add(&routes, &service->at.address, wish_of(service));
	return routes_apply(&routes, err);
}
