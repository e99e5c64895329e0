/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that a program can ask of the module, in plain structures. */
#ifndef RINGLB_CLIENT_H
#define RINGLB_CLIENT_H

#include "client/netlink.h"
#include "model/config.h"
#include "model/record.h"

#define HEALTH_STALE_MS		RINGLB_HEALTH_STALE
#define MAX_PREFERENCES		16

struct plan;

struct info {
	u32 generation;
	u32 max_flows;		/* in force, where struct limits is as configured */
	u64 max_ring_memory;
	u32 entries;
	u32 shared;		/* own flows that peers have been told of */
	u32 hints;		/* peers' records among the entries */
	u64 ring_memory;
	u64 health_age;		/* ms; UINT64_MAX if ringd has never reported */
	u64 counters[__RINGLB_COUNT_MAX];
	u32 drop_ages[__RINGLB_COUNT_MAX];	/* ms since each last counted a drop; UINT32_MAX for never */
};

struct snapshot {
	struct info info;
	struct config config;	/* sorted; the caller frees it */
};

struct changes {
	struct snapshot snapshot;	/* with only the services that changed */
	struct config deleted;		/* only their names; the caller frees it */
	bool whole;			/* it has every service, so any other is deleted */
};

/* Which other changes, since the reading, make a commit fail with ESTALE. */
enum guard {
	GUARD_ALL,		/* any */
	GUARD_OWN,		/* those to what it changes itself */
	GUARD_NONE,		/* none: it sends every service, and replaces whatever runs */
};

struct commit {
	u32 generation;		/* of the reading */
	enum guard guard;	/* a module of version 1 knows only GUARD_ALL */
	bool dry_run;
};

/* An entry of this host's table. */
struct flow {
	struct record record;
	char service[RINGLB_NAME_SIZE];
	u32 expires;		/* ms */
	bool fast;
};

/* Names a flow of a service. */
struct query {
	const char *service;
	struct endpoint client;
	u16 virtual_port;	/* 0 for the service's first */
	u8 protocol;		/* likewise */
	struct address virtual_address;	/* likewise */
};

struct choice {
	struct backend backend;	/* only its address and id; all 0 for nobody */
	u32 position;
	enum ringlb_verdict verdict;
};

struct lookup {
	u32 point;
	struct choice chosen;
	struct choice before;
	struct choice preferences[MAX_PREFERENCES];
	size_t count;
	bool has_flow;
	struct flow flow;
	bool has_tie;		/* then it, and not the ring, has chosen */
	struct flow tie;
};

struct notice {
	enum ringlb_event kind;
	u32 generation;
	const struct service *service;	/* without its backends; may be NULL */
	const struct backend *backend;	/* may be NULL */
};

typedef void event_fn(const struct notice *event, void *context);

/* The counters and limits, with no service. */
int client_read_info(struct client *client, struct snapshot *snapshot, struct error *err);
/* Those, and the service @name if it exists, or every service for NULL. */
int client_read(struct client *client, const char *name, struct snapshot *snapshot,
		struct error *err);
/* What has changed after the generation @since; everything for 0. */
int client_read_changes(struct client *client, u32 since, struct changes *changes,
			struct error *err);
int client_lookup(struct client *client, const struct query *query, struct lookup *lookup,
		  struct error *err);

/*
 * Where one backend of a large ring changes, asks the module what that moves, which it
 * finds far sooner. Any change that it does not answer for is measured here as usual.
 */
void client_measure(struct client *client, struct plan *plan);

/* All or nothing. */
int client_commit(struct client *client, const struct plan *plan, struct commit commit,
		  struct error *err);

/* Sends the health, epoch and reason in each backend's status. */
int client_set_health(struct client *client, const char *name, const struct backend *backends,
		      size_t count, struct error *err);
/* Says that ringd is alive, and checks at once each backend that is 'checking'. */
int client_heartbeat(struct client *client, struct error *err);
int client_pin(struct client *client, const struct query *query, const struct endpoint *backend,
	       struct error *err);

/*
 * Passes on the events that are waiting. ENOBUFS means that some were lost, and
 * ECONNRESET that the module was reloaded. After either it is still subscribed.
 */
int client_events(struct client *client, event_fn *handle, void *context, struct error *err);

/* Whether @service has a check, and ringd is not there to run it. */
bool health_is_unreported(const struct info *info, const struct service *service);
/* That, or ringd cannot run the check of one of its backends. */
bool health_is_stale(const struct info *info, const struct service *service);
/* Whether a running ringd has found that a peer would adopt its flows differently. */
bool peer_disagrees(const struct info *info, const struct service *service);

#endif
