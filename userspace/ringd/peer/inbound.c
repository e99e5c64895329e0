// SPDX-License-Identifier: GPL-2.0
#include "peer/inbound.h"

#include <errno.h>
#include <event2/listener.h>
#include <netinet/in.h>

#include "loop.h"
#include "peer/agreement.h"
#include "peer/link.h"
#include "peer/module.h"
#include "peer/tally.h"

#define BATCH	256

struct caller {
	struct link link;	/* first, so that a link leads to its caller */
	bool missed;		/* a record was skipped, which a change may make room for */
};

static struct evconnlistener *listener;
static struct caller *callers;
static size_t caller_limit;
/* From one link, and entered before another link is read. */
static struct record waiting[BATCH];
static size_t waiting_count;

#define for_each_caller(item)	for_each_of(struct caller, item, callers, caller_limit)

static void count_outcomes(struct caller *caller, const struct outcomes *outcomes)
{
	const u64 *count = outcomes->count;
	u64 skipped = count[RINGLB_OUTCOME_NO_SERVICE] + count[RINGLB_OUTCOME_NO_BACKEND] +
		      count[RINGLB_OUTCOME_CLASH];
	static u64 quiet_until;

	tally_add(TALLY_SKIPPED, skipped);
	tally_add(TALLY_NO_ROOM, count[RINGLB_OUTCOME_NO_ROOM]);
	caller->missed |= skipped || count[RINGLB_OUTCOME_NO_ROOM];
	if (count[RINGLB_OUTCOME_NO_ROOM])
		log_seldom(&quiet_until, "the flow table has no room for the records from %s; if they are real, raise max-flows",
			   endpoint_text(&caller->link.at).s);
}

/* With no module they are dropped, and the next module asks for a copy. */
static void enter_waiting(struct link *link)
{
	struct records records = { waiting, waiting_count };
	struct outcomes outcomes = {};
	static u64 quiet_until;
	struct error err;

	tally_add(TALLY_RECEIVED, waiting_count);
	waiting_count = 0;
	if (!module_client())
		return;
	if (client_put_records(module_client(), &records, &outcomes, &err) && err.number != ENOENT) {
		tally_add(TALLY_BAD_MESSAGES, 1);
		log_seldom(&quiet_until, "cannot enter the records from %s: %s",
			   endpoint_text(&link->at).s, err.text);
	}
	count_outcomes((struct caller *)link, &outcomes);
}

static void tell(const struct message *message, void *link)
{
	link_send(link, message);
}

static int on_message(struct link *link, const struct message *message, struct error *err)
{
	struct record *record = &waiting[waiting_count];

	if (message->kind == MESSAGE_HELLO)
		agreement_list(tell, link);
	if (message->kind != MESSAGE_FLOW && message->kind != MESSAGE_ENDED)
		return 0;
	*record = message->record;
	record->hint = true;
	record->ended = message->kind == MESSAGE_ENDED;
	if (++waiting_count == BATCH)
		enter_waiting(link);
	return 0;
}

/* Whether a peer is up is judged, and logged, on the link that this host dials. */
static void on_closed(struct link *link, const char *reason)
{
	link->greeted = false;
}

/* A free place, or else that of the oldest caller that has not shown the key. */
static struct caller *make_room(void)
{
	struct caller *oldest = NULL;
	static u64 quiet_until;

	for_each_caller(caller) {
		if (!caller->link.stream)
			return caller;
		if (!caller->link.greeted && (!oldest || caller->link.heard < oldest->link.heard))
			oldest = caller;
	}
	tally_add(TALLY_BAD_HANDSHAKES, 1);
	log_seldom(&quiet_until, "too many connections to the peers' port; let only peers reach it");
	/* A crowd then waits in the kernel's queue, while the handshakes here get on. */
	evconnlistener_disable(listener);
	if (oldest)
		link_close(&oldest->link, "there is no room");
	return oldest;
}

static struct endpoint endpoint_of(const struct sockaddr *address, int size)
{
	union {
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	} from = {};
	struct endpoint at = { .address.words = RINGLB_IPV4_WORDS };

	memcpy(&from, address, size);
	at.port = ntohs(from.ipv4.sin_port);
	if (address->sa_family == AF_INET) {
		at.address.word[0] = from.ipv4.sin_addr.s_addr;
	} else if (IN6_IS_ADDR_V4MAPPED(&from.ipv6.sin6_addr)) {
		at.address.word[0] = from.ipv6.sin6_addr.s6_addr32[3];
	} else {
		at.address.words = RINGLB_IPV6_WORDS;
		memcpy(at.address.word, &from.ipv6.sin6_addr, sizeof(at.address.word));
	}
	return at;
}

static void on_accept(struct evconnlistener *from, int descriptor, struct sockaddr *address,
		      int size, void *context)
{
	static const struct link_ops ops = {
		.message = on_message,
		.read = enter_waiting,
		.closed = on_closed,
	};
	struct caller *caller = make_room();

	if (!caller) {
		evutil_closesocket(descriptor);
		return;
	}
	*caller = (struct caller){ { .ops = &ops, .at = endpoint_of(address, size) } };
	link_accept(&caller->link, descriptor);
}

/* The connection stays in the queue, so without a pause this would spin. */
static void on_accept_error(struct evconnlistener *from, void *context)
{
	static u64 quiet_until;

	log_seldom(&quiet_until, "cannot accept a peer: %s", strerror(errno));
	evconnlistener_disable(listener);
}

int inbound_listen(struct event_base *base, const struct endpoint *at, size_t limit,
		   struct error *err)
{
	struct sockaddr_storage address;
	socklen_t size = endpoint_sockaddr(at, &address);
	int descriptor = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const int on = 1, off = 0;

	/* At boot, the address may not be on its device yet. */
	setsockopt(descriptor, IPPROTO_IP, IP_FREEBIND, &on, sizeof(on));
	setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
	setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (descriptor >= 0 && !bind(descriptor, (struct sockaddr *)&address, size))
		listener = evconnlistener_new(base, on_accept, NULL, LEV_OPT_CLOSE_ON_EXEC, SOMAXCONN,
					      descriptor);
	if (!listener)
		return failure(err, errno, "cannot listen for peers on %s: %s; give --listen another address",
			       endpoint_text(at).s, strerror(errno));
	evconnlistener_set_error_cb(listener, on_accept_error);
	callers = allocate(limit, sizeof(*callers));
	caller_limit = limit;
	return 0;
}

void inbound_tell_all(const struct message *message, void *unused)
{
	for_each_caller(caller)
		if (caller->link.greeted)
			link_send(&caller->link, message);
}

void inbound_tend(unsigned int seen)
{
	evconnlistener_enable(listener);
	for_each_caller(caller) {
		if (caller->link.greeted &&
		    (seen & MODULE_WANTS_COPY || (seen & MODULE_CHANGED && caller->missed))) {
			link_send(&caller->link, &(struct message){ MESSAGE_COPY });
			caller->missed = false;
		}
		if (caller->link.stream)
			link_tend(&caller->link);
	}
}
