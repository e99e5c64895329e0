// SPDX-License-Identifier: GPL-2.0
#include "daemon.h"

#include <errno.h>

#include "client/client.h"
#include "loop.h"
#include "watch.h"

#define HEARTBEAT_MS	1000
#define MIN_REST_MS	100
#define REST_FACTOR	4

/* Work that is done at once if it is rare, and in batches if it is not. */
struct chore {
	int (*run)(struct error *err);
	struct event *timer;
	u64 not_before;
	u64 quiet_until;
};

static int reload(struct error *err);
static int report(struct error *err);
static int announce(struct error *err);

static struct chore reloading = { reload }, reporting = { report }, announcing = { announce };
static struct client *requests, *events;
static struct event *heartbeat, *listener;
/* Until it is known, the routes that an earlier ringd left are not touched. */
static bool configuration_known;
/* What ringd's copy is up to date with; 0 if it has none from this module. */
static u32 generation;

static void request(struct chore *chore)
{
	if (!evtimer_pending(chore->timer, NULL))
		timer_set(chore->timer, chore->not_before);
}

static void on_chore(int descriptor, short what, void *context)
{
	struct chore *chore = context;
	u64 start = now(), rest;
	struct error err;
	int failed = chore->run(&err);

	rest = (now() - start) * REST_FACTOR;
	chore->not_before = now() + (rest < MIN_REST_MS ? MIN_REST_MS : rest);
	if (failed) {
		log_seldom(&chore->quiet_until, "%s", err.text);
		request(chore);
	}
}

static void follow(struct changes *changes)
{
	watch_update(changes);
	generation = changes->snapshot.info.generation;
	configuration_known = true;
	request(&reporting);
}

static int reload(struct error *err)
{
	struct changes changes;

	if (!requests)
		return 0;
	if (client_read_changes(requests, generation, &changes, err))
		return -1;
	follow(&changes);
	return watch_reread(requests, err);
}

static int report(struct error *err)
{
	int result = watch_report(requests, err);

	if (watch_routes_are_stale())
		request(&announcing);
	return result;
}

static int announce(struct error *err)
{
	return configuration_known ? watch_announce(err) : 0;
}

static void note_event(const struct notice *event, void *context)
{
	/* Health has no generation, and most such events only repeat what ringd has said. */
	if (event->kind == RINGLB_EVENT_BACKEND_HEALTH) {
		if (event->service && event->backend &&
		    watch_doubt(event->service->name, event->backend))
			request(&reloading);
	} else if (event->kind != RINGLB_EVENT_LIMITS && event->kind != RINGLB_EVENT_BACKEND_DRAINED) {
		request(&reloading);
	}
}

/* Events only say what to read again. If some are lost, that is everything. */
static void on_events(int descriptor, short what, void *context)
{
	struct error err;

	if (!client_events(events, note_event, NULL, &err))
		return;
	generation = 0;
	request(&reloading);
}

static void detach(void)
{
	if (listener)
		event_free(listener);
	client_close(requests);
	client_close(events);
	listener = NULL;
	requests = NULL;
	events = NULL;
}

/* Listening starts before the first reading, so that no change falls between them. */
static int attach(struct error *err)
{
	requests = client_open_loaded(err);
	events = requests ? client_open_loaded(err) : NULL;
	if (!events || client_subscribe(events, err) ||
	    client_heartbeat(requests, err)) {
		detach();
		return -1;
	}
	listener = loop_event(client_descriptor(events), EV_READ | EV_PERSIST, PRIORITY_INPUT,
			      on_events, NULL);
	event_add(listener, NULL);
	log_line("following the module's services");
	request(&reloading);
	return 0;
}

/* A heartbeat that fails is how ringd finds out that the module has gone. */
static void on_heartbeat(int descriptor, short what, void *context)
{
	static u64 quiet_until;
	struct error err;

	timer_set(heartbeat, now() + HEARTBEAT_MS);
	/* Someone may have flushed the table. */
	request(&announcing);
	if (requests ? !client_heartbeat(requests, &err) : !attach(&err))
		return;

	if (err.number == EPERM) {
		log_line("%s", err.text);
		exit(STATUS_FAILED);
	}
	if (err.number != ENOENT) {
		log_seldom(&quiet_until, "%s", err.text);
	} else if (requests || !configuration_known) {
		log_line("the ringlb module is not loaded; waiting for it");
		follow(&(struct changes){ .whole = true });
		detach();
	}
}

void daemon_start(void)
{
	struct chore *chores[] = { &reloading, &reporting, &announcing };

	for (size_t i = 0; i < ARRAY_SIZE(chores); i++)
		chores[i]->timer = loop_event(-1, 0, PRIORITY_INPUT, on_chore, chores[i]);
	heartbeat = loop_event(-1, 0, PRIORITY_INPUT, on_heartbeat, NULL);
	timer_set(heartbeat, now());
}

struct client *daemon_client(void)
{
	return requests;
}

void daemon_health_changed(const struct service *service)
{
	watch_touch(service->name);
	request(&reporting);
}
