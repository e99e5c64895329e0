// SPDX-License-Identifier: GPL-2.0
#include "peer/outbound.h"

#include "loop.h"
#include "peer/agreement.h"
#include "peer/link.h"
#include "peer/module.h"

#define REDIAL_MS	250
/* An address that led to this host may float to another. */
#define SELF_REDIAL_MS	60000
#define COPY_PAUSE_MS	500
/* A copy is read from the module only as fast as the peer takes it. */
#define COPY_AHEAD	(128U << 10)
#define COPY_STEPS	16

struct peer {
	struct link link;	/* first, for peer_of() */
	struct standing *standing;
	struct client *copy;	/* while one is under way */
	bool needs_copy;
	bool behind;		/* its queue is full, so news is passed over */
	bool reported_down;
	bool reported_different;
	u64 next_dial;
	u64 next_copy;
};

static struct peer *peers;
static size_t peer_count;

#define for_each_peer(item)	for_each_of(struct peer, item, peers, peer_count)

static struct peer *peer_of(struct link *link)
{
	return (struct peer *)link;
}

static size_t encode(const struct record *record, char line[MESSAGE_SIZE])
{
	struct message message = {
		.kind = record->ended ? MESSAGE_ENDED : MESSAGE_FLOW,
		.record = *record,
	};

	return message_encode(&message, line);
}

static void send_copied(const struct record *record, void *link)
{
	char line[MESSAGE_SIZE];

	link_send_line(link, line, encode(record, line));
	tally_add(TALLY_SENT, 1);
}

static void end_copy(struct peer *peer)
{
	client_close(peer->copy);
	peer->copy = NULL;
	peer->next_copy = now() + COPY_PAUSE_MS;
}

/* Returns as client_copy_step() does. */
static int start_copy(struct peer *peer, struct error *err)
{
	peer->needs_copy = false;
	peer->behind = false;
	tally_add(TALLY_COPIES, 1);
	peer->copy = client_open_loaded(err);
	return !peer->copy || client_copy_start(peer->copy, err) ? -1 : 1;
}

static void go_on_copying(struct link *link)
{
	struct peer *peer = peer_of(link);
	static u64 quiet_until;
	struct error err;
	int more = 1;

	if (!peer->standing->up || link_queued(link) >= COPY_AHEAD)
		return;
	if (!peer->copy) {
		if (!peer->needs_copy || !module_client() || now() < peer->next_copy)
			return;
		more = start_copy(peer, &err);
	}
	for (int step = 0; more > 0 && step < COPY_STEPS && link_queued(link) < COPY_AHEAD; step++)
		more = client_copy_step(peer->copy, send_copied, link, &err);
	if (more <= 0)
		end_copy(peer);
	if (more < 0) {
		log_seldom(&quiet_until, "cannot copy the flows: %s", err.text);
		peer->needs_copy = true;
	}
}

static void fall_behind(struct peer *peer)
{
	static u64 quiet_until;

	peer->behind = true;
	peer->needs_copy = true;
	tally_add(TALLY_OVERRUNS, 1);
	log_seldom(&quiet_until, "peer %s is too slow; it gets a fresh copy when it has caught up",
		   endpoint_text(&peer->link.at).s);
}

void outbound_send(const struct record *record, void *unused)
{
	char line[MESSAGE_SIZE];
	size_t length = encode(record, line);

	for_each_peer(peer) {
		if (!peer->standing->up || peer->behind)
			continue;
		link_send_line(&peer->link, line, length);
		tally_add(TALLY_SENT, 1);
		if (link_queued(&peer->link) > LINK_QUEUE_LIMIT)
			fall_behind(peer);
	}
}

void outbound_copy_afresh(void)
{
	for_each_peer(peer)
		peer->needs_copy = true;
}

static int on_message(struct link *link, const struct message *message, struct error *err)
{
	struct peer *peer = peer_of(link);

	peer->standing->is_self = link->to_self;
	if (link->to_self)
		return 0;
	if (message->kind == MESSAGE_COPY)
		peer->needs_copy = true;
	if (message->kind == MESSAGE_LISTED && !peer->standing->up) {
		log_line("peer %s is up", endpoint_text(&link->at).s);
		peer->standing->up = true;
		peer->reported_down = false;
		peer->needs_copy = true;
		peer->next_copy = 0;
	}
	return agreement_hear(peer - peers, message, err);
}

static void on_closed(struct link *link, const char *reason)
{
	struct peer *peer = peer_of(link);

	if (!peer->reported_down && !link->to_self)
		log_line("peer %s is down: %s", endpoint_text(&link->at).s, reason);
	if (link->greeted)
		agreement_forget(peer - peers);
	end_copy(peer);
	peer->reported_down = true;
	peer->standing->up = false;
	peer->standing->agrees = false;
	peer->next_dial = now() + (link->to_self ? SELF_REDIAL_MS : REDIAL_MS);
	link->greeted = false;
}

static void compare(struct peer *peer)
{
	size_t count = agreement_differences(peer - peers);

	peer->standing->agrees = !count;
	if (count && !peer->reported_different)
		log_line("peer %s disagrees about %zu of the services; compare 'ringctl fingerprint' on both",
			 endpoint_text(&peer->link.at).s, count);
	else if (!count && peer->reported_different)
		log_line("peer %s agrees again", endpoint_text(&peer->link.at).s);
	peer->reported_different = count;
}

void outbound_tend(void)
{
	for_each_peer(peer) {
		struct link *link = &peer->link;

		if (link->stream && link->to_self)
			link_close(link, "it is this host");
		else if (link->stream)
			link_tend(link);
		else if (now() >= peer->next_dial)
			link_dial(link);
		if (peer->standing->up) {
			compare(peer);
			go_on_copying(link);
		}
	}
}

void outbound_init(struct standing *standings, size_t count)
{
	static const struct link_ops ops = {
		.message = on_message,
		.sent = go_on_copying,
		.closed = on_closed,
	};

	peers = allocate(count, sizeof(*peers));
	peer_count = count;
	for (size_t i = 0; i < count; i++)
		peers[i] = (struct peer){ { .ops = &ops, .at = standings[i].at }, &standings[i] };
}
