// SPDX-License-Identifier: GPL-2.0
#include "peer/agreement.h"

#include <errno.h>
#include <search.h>
#include <sys/queue.h>
#include <xxhash.h>

#include "client/records.h"
#include "ring/mapping.h"

#define MAX_ROWS	(2 * (size_t)RINGLB_MAX_SERVICES)

/* A service that this host or a peer has. Masks have a bit for each peer. */
struct row {
	char name[RINGLB_NAME_SIZE];	/* first: it is the key of the tree */
	LIST_ENTRY(row) all;
	LIST_ENTRY(row) pending;
	bool is_pending;
	bool is_own;
	bool shares_all;		/* as the module has it */
	bool must_share_all;
	u64 holders;			/* the peers that have it */
	u64 dissenters;			/* those that count it among their differences */
	struct digest own;
	struct digest theirs[];
};

static void *by_name;
static LIST_HEAD(, row) rows, pending;
static size_t row_count, peer_count, differences[MAX_PEERS];
/* The peers that have listed all their services. Only these are compared. */
static u64 listed;
static tell_fn *tell_peers;

void agreement_init(size_t peers, tell_fn *tell)
{
	peer_count = peers;
	tell_peers = tell;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static struct row *find(const char *name)
{
	struct row **found = tfind(name, &by_name, compare_names);

	return found ? *found : NULL;
}

static struct row *add(const char *name)
{
	struct row *row = allocate(1, sizeof(*row) + peer_count * sizeof(struct digest));

	snprintf(row->name, sizeof(row->name), "%s", name);
	must(tsearch(row, &by_name, compare_names));
	LIST_INSERT_HEAD(&rows, row, all);
	row_count++;
	return row;
}

static void set_pending(struct row *row, bool is_pending)
{
	if (is_pending && !row->is_pending)
		LIST_INSERT_HEAD(&pending, row, pending);
	else if (!is_pending && row->is_pending)
		LIST_REMOVE(row, pending);
	row->is_pending = is_pending;
}

/* Call it after any change to @row. It frees one that nobody has. */
static void judge(struct row *row)
{
	u64 dissenters = 0;

	row->must_share_all = false;
	for (size_t i = 0; i < peer_count; i++) {
		bool compared = listed >> i & 1, held = row->holders >> i & 1;
		bool differs = held != row->is_own ||
			       (held && row->theirs[i].fingerprint != row->own.fingerprint);

		dissenters |= (u64)(compared && differs) << i;
		differences[i] += (dissenters >> i & 1) - (row->dissenters >> i & 1);
		/* A peer that lacks the name may have the service by another. */
		row->must_share_all |= compared &&
				       (differs || row->theirs[i].adoption != row->own.adoption);
	}
	row->dissenters = dissenters;
	set_pending(row, row->is_own && row->shares_all != row->must_share_all);
	if (row->is_own || row->holders)
		return;
	tdelete(row, &by_name, compare_names);
	LIST_REMOVE(row, all);
	row_count--;
	free(row);
}

/* Its text is part of the protocol: see docs/peers.md. */
static u64 adoption_digest(const struct service *service)
{
	const struct options *options = &service->options;
	struct text text = text_of("%u %u %u %u", options->mode, options->adopt, options->exclusive,
				   options->all_down);
	u64 sum = XXH64(text.s, strlen(text.s), 0);

	for_each_backend(backend, service) {
		text = text_of("%s %u", endpoint_text(&backend->at).s, backend->status.health);
		sum += XXH64(text.s, strlen(text.s), 0);
	}
	return sum;
}

static void describe(const struct row *row, tell_fn *tell, void *context)
{
	struct message message = {
		.kind = row->is_own ? MESSAGE_SERVICE : MESSAGE_DELETED,
		.digest = row->own,
	};

	memcpy(message.name, row->name, sizeof(message.name));
	tell(&message, context);
}

static void own(const struct service *service)
{
	struct row *row = find(service->name) ?: add(service->name);
	struct digest digest = {
		.fingerprint = strtoull(service_fingerprint(service).s, NULL, 16),
		.adoption = adoption_digest(service),
	};
	bool changed = !row->is_own || memcmp(&digest, &row->own, sizeof(digest)) != 0;

	row->is_own = true;
	row->own = digest;
	row->shares_all = service->status.shares_all;
	if (changed)
		describe(row, tell_peers, NULL);
	judge(row);
}

static void disown(struct row *row)
{
	if (!row || !row->is_own)
		return;
	row->is_own = false;
	describe(row, tell_peers, NULL);
	judge(row);
}

void agreement_follow(const struct changes *changes)
{
	const struct config *config = &changes->snapshot.config;
	struct row *next;

	for (struct row *row = LIST_FIRST(&rows); changes->whole && row; row = next) {
		next = LIST_NEXT(row, all);
		if (!config_find(config, row->name))
			disown(row);
	}
	for_each_service(service, &changes->deleted)
		disown(find(service->name));
	for_each_service(service, config)
		own(service);
}

void agreement_list(tell_fn *tell, void *context)
{
	const struct row *row;

	LIST_FOREACH(row, &rows, all)
		if (row->is_own)
			describe(row, tell, context);
	tell(&(struct message){ MESSAGE_LISTED }, context);
}

static void judge_all(u64 holders_kept)
{
	struct row *next;

	for (struct row *row = LIST_FIRST(&rows); row; row = next) {
		next = LIST_NEXT(row, all);
		row->holders &= holders_kept;
		judge(row);
	}
}

int agreement_hear(size_t peer, const struct message *message, struct error *err)
{
	struct row *row = find(message->name);
	u64 bit = 1ULL << peer;

	if (message->kind == MESSAGE_LISTED && !(listed & bit)) {
		listed |= bit;
		judge_all(~0ULL);
	} else if (message->kind == MESSAGE_DELETED && row) {
		row->holders &= ~bit;
		judge(row);
	} else if (message->kind == MESSAGE_SERVICE) {
		if (!row && row_count >= MAX_ROWS)
			return mistake(err, "the peers name more than %zu services", MAX_ROWS);
		row = row ?: add(message->name);
		row->holders |= bit;
		row->theirs[peer] = message->digest;
		judge(row);
	}
	return 0;
}

void agreement_forget(size_t peer)
{
	listed &= ~(1ULL << peer);
	judge_all(~(1ULL << peer));
}

size_t agreement_differences(size_t peer)
{
	return differences[peer];
}

int agreement_enforce(struct client *client, struct error *err)
{
	struct row *row;

	while ((row = LIST_FIRST(&pending))) {
		enum ringlb_sharing sharing = row->must_share_all ? RINGLB_SHARING_ALL :
								      RINGLB_SHARING_EXCEPTIONS;

		/* If the service has just been deleted, an event is on its way. */
		if (client_set_sharing(client, row->name, sharing, err) && err->number != ENOENT)
			return -1;
		row->shares_all = row->must_share_all;
		set_pending(row, false);
	}
	return 0;
}
