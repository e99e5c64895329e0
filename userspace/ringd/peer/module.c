// SPDX-License-Identifier: GPL-2.0
#include "peer/module.h"

#include <errno.h>

#include "loop.h"
#include "peer/agreement.h"

#define ATTACH_MS	250
/* When the health of more services than this has changed, all are read at once. */
#define MAX_TOUCHED	32

/* What the events of one poll ask to be read. */
struct hearsay {
	unsigned int seen;
	bool everything;
	size_t count;
	char touched[MAX_TOUCHED][RINGLB_NAME_SIZE];
};

static struct client *requests, *events;
static u32 generation;

struct client *module_client(void)
{
	return requests;
}

static void detach(void)
{
	client_close(requests);
	client_close(events);
	requests = NULL;
	events = NULL;
	agreement_follow(&(struct changes){ .whole = true });
}

/* Listening starts before the first reading, so that no change falls between them. */
static int attach(struct error *err)
{
	requests = client_open_loaded(err);
	events = requests ? client_open_loaded(err) : NULL;
	if (!events)
		return -1;
	return client_subscribe(events, err) ?:
	       client_set_sharing(requests, NULL, RINGLB_SHARING_EXCEPTIONS, err);
}

/* Health leaves the generation alone, so those services are read by name. */
static void touch(struct hearsay *hearsay, const char *name)
{
	for (size_t i = 0; i < hearsay->count; i++)
		if (!strcmp(hearsay->touched[i], name))
			return;
	if (hearsay->count == MAX_TOUCHED)
		hearsay->everything = true;
	else
		memcpy(hearsay->touched[hearsay->count++], name, RINGLB_NAME_SIZE);
}

/* The module drops the records of a backend that is deleted, past its deadline or reset. */
static bool may_have_room(const struct notice *event)
{
	switch (event->kind) {
	case RINGLB_EVENT_SERVICE_ADDED:
	case RINGLB_EVENT_BACKEND_ADDED:
		return true;
	case RINGLB_EVENT_BACKEND_CHANGED:
		return event->backend && event->backend->state == RINGLB_STATE_ACTIVE;
	case RINGLB_EVENT_BACKEND_HEALTH:
		return event->service && event->service->options.on_down == RINGLB_ON_DOWN_RESET;
	default:
		return false;
	}
}

static void note_event(const struct notice *event, void *context)
{
	struct hearsay *hearsay = context;

	if (event->kind == RINGLB_EVENT_BACKEND_HEALTH && event->service)
		touch(hearsay, event->service->name);
	else if (event->kind != RINGLB_EVENT_BACKEND_DRAINED)
		hearsay->seen |= MODULE_CHANGED;
	if (may_have_room(event))
		hearsay->seen |= MODULE_WANTS_COPY;
}

static void follow(struct changes *changes)
{
	agreement_follow(changes);
	config_free(&changes->snapshot.config);
	config_free(&changes->deleted);
}

static int catch_up(const struct hearsay *hearsay, struct error *err)
{
	struct changes changes;

	if (hearsay->seen) {
		if (client_read_changes(requests, hearsay->everything ? 0 : generation, &changes, err))
			return -1;
		generation = changes.snapshot.info.generation;
		follow(&changes);
	}
	for (size_t i = 0; !hearsay->everything && i < hearsay->count; i++) {
		changes = (struct changes){};
		if (client_read(requests, hearsay->touched[i], &changes.snapshot, err))
			return -1;
		follow(&changes);
	}
	return 0;
}

static int exchange(struct hearsay *hearsay, record_fn *handle, struct error *err)
{
	if (!requests) {
		if (attach(err))
			return -1;
		hearsay->seen = MODULE_ATTACHED | MODULE_WANTS_COPY;
		hearsay->everything = true;
	}
	if (client_events(events, note_event, hearsay, err)) {
		if (err->number != ENOBUFS)
			return -1;
		hearsay->seen |= MODULE_WANTS_COPY;
		hearsay->everything = true;
	}
	if (hearsay->everything)
		hearsay->seen |= MODULE_CHANGED;
	return catch_up(hearsay, err) ?: agreement_enforce(requests, err) ?:
	       client_news(requests, handle, NULL, err);
}

/* After any failure it starts afresh. That the module is away is for the checks to log. */
unsigned int module_poll(record_fn *handle)
{
	static u64 not_before, quiet_until;
	struct hearsay hearsay = {};
	struct error err;

	if (now() < not_before)
		return 0;
	if (!exchange(&hearsay, handle, &err))
		return hearsay.seen;
	if (err.number != ENOENT && err.number != ECONNRESET)
		log_seldom(&quiet_until, "cannot share flows: %s", err.text);
	detach();
	not_before = now() + ATTACH_MS;
	return 0;
}
