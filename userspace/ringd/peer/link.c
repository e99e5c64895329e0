// SPDX-License-Identifier: GPL-2.0
#include "peer/link.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <netinet/tcp.h>
#include <openssl/err.h>

#include "loop.h"
#include "peer/tally.h"
#include "peer/tls.h"

#define PING_MS		1000
#define SILENCE_MS	5000
#define INPUT_LIMIT	(256U << 10)

static struct event_base *base;
static u64 instance;

void links_init(struct event_base *events)
{
	base = events;
	evutil_secure_rng_get_bytes(&instance, sizeof(instance));
}

void link_close(struct link *link, const char *reason)
{
	if (link->stream)
		bufferevent_free(link->stream);
	link->stream = NULL;
	link->ops->closed(link, reason);
}

void link_send_line(struct link *link, const char *line, size_t length)
{
	if (bufferevent_write(link->stream, line, length))
		must(NULL);
}

void link_send(struct link *link, const struct message *message)
{
	char line[MESSAGE_SIZE];

	link_send_line(link, line, message_encode(message, line));
}

size_t link_queued(const struct link *link)
{
	return evbuffer_get_length(bufferevent_get_output(link->stream));
}

static int take_greeting(struct link *link, const struct message *message, struct error *err)
{
	if (message->kind != MESSAGE_HELLO)
		return mistake(err, "it did not start with a greeting");
	if (message->version != MESSAGE_VERSION)
		return mistake(err, "it speaks version %u of the peers' protocol, and this ringd %d",
			       message->version, MESSAGE_VERSION);
	link->greeted = true;
	link->to_self = message->instance == instance;
	return 0;
}

static void count_bad_message(const struct link *link, const struct error *err)
{
	static u64 quiet_until;

	tally_add(TALLY_BAD_MESSAGES, 1);
	log_seldom(&quiet_until, "bad message from %s: %s", endpoint_text(&link->at).s, err->text);
}

/* The next line starts afresh, so one that is damaged is only skipped. */
static int take_line(struct link *link, const u8 *line, size_t length, struct error *err)
{
	struct message message;

	if (message_decode(line, length, &message, err)) {
		count_bad_message(link, err);
		return length < MESSAGE_SIZE && link->greeted ? 0 : -1;
	}
	if (link->greeted && message.kind == MESSAGE_HELLO)
		return 0;
	if ((link->greeted || !take_greeting(link, &message, err)) &&
	    !link->ops->message(link, &message, err))
		return 0;
	count_bad_message(link, err);
	return -1;
}

static void on_input(struct bufferevent *stream, void *context)
{
	struct evbuffer *input = bufferevent_get_input(stream);
	size_t size = evbuffer_get_length(input), used = 0;
	const u8 *bytes = evbuffer_pullup(input, -1);
	struct link *link = context;
	struct error err;
	int result = 0;

	while (!result && used < size) {
		const u8 *end = memchr(bytes + used, '\n', size - used);
		size_t length = end ? (size_t)(end - bytes) - used : size - used;

		if (!end && length < MESSAGE_SIZE)
			break;
		result = take_line(link, bytes + used, length, &err);
		used += length + 1;
	}
	evbuffer_drain(input, used);
	if (used)
		link->heard = now();
	if (link->ops->read)
		link->ops->read(link);
	if (result)
		link_close(link, err.text);
}

static void on_output(struct bufferevent *stream, void *context)
{
	struct link *link = context;

	if (link->greeted && link->ops->sent)
		link->ops->sent(link);
}

/* libevent keeps a few errors for each stream, not all of which are OpenSSL's. */
static const char *tls_fault(struct bufferevent *stream)
{
	unsigned long code;

	while ((code = bufferevent_get_openssl_error(stream)))
		if (ERR_GET_LIB(code) == ERR_LIB_SSL)
			return ERR_reason_error_string(code) ?: "a fault in TLS";
	return NULL;
}

static void on_event(struct bufferevent *stream, short what, void *context)
{
	const char *reason = what & BEV_EVENT_ERROR && errno ? strerror(errno) : NULL, *fault;
	struct link *link = context;
	static u64 quiet_until;
	struct error err;

	if (what & BEV_EVENT_CONNECTED)
		return;
	fault = tls_fault(stream);
	if (fault && link->greeted) {
		error_set(&err, STATUS_FAILED, 0, "%s", fault);
		count_bad_message(link, &err);
	} else if (fault) {
		tally_add(TALLY_BAD_HANDSHAKES, 1);
		log_seldom(&quiet_until, "the TLS handshake with %s failed (%s); if it is a peer, give both the same key",
			   endpoint_text(&link->at).s, fault);
	}
	link_close(link, fault ?: reason ?: "it closed the connection");
}

static void start(struct link *link, int descriptor, enum bufferevent_ssl_state state)
{
	SSL *ssl = tls_new(state == BUFFEREVENT_SSL_CONNECTING);
	const int on = 1;

	setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	link->stream = must(bufferevent_openssl_socket_new(base, descriptor, ssl, state,
							   BEV_OPT_CLOSE_ON_FREE));
	link->greeted = false;
	link->to_self = false;
	link->heard = now();
	bufferevent_setcb(link->stream, on_input, on_output, on_event, link);
	bufferevent_setwatermark(link->stream, EV_READ, 0, INPUT_LIMIT);
	bufferevent_enable(link->stream, EV_READ | EV_WRITE);
	link_send(link, &(struct message){ MESSAGE_HELLO, MESSAGE_VERSION, instance });
}

void link_accept(struct link *link, int descriptor)
{
	start(link, descriptor, BUFFEREVENT_SSL_ACCEPTING);
}

/* The socket is made here, since libevent's own would be inherited by a check's program. */
void link_dial(struct link *link)
{
	struct sockaddr_storage address;
	socklen_t size = endpoint_sockaddr(&link->at, &address);
	int descriptor = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (descriptor >= 0 &&
	    (!connect(descriptor, (struct sockaddr *)&address, size) || errno == EINPROGRESS)) {
		start(link, descriptor, BUFFEREVENT_SSL_CONNECTING);
		return;
	}
	link_close(link, strerror(errno));
	if (descriptor >= 0)
		evutil_closesocket(descriptor);
}

void link_tend(struct link *link)
{
	if (now() - link->heard > SILENCE_MS) {
		link_close(link, "it does not answer");
	} else if (link_queued(link) > 2 * (size_t)LINK_QUEUE_LIMIT) {
		link_close(link, "it does not read");
	} else if (link->greeted && now() - link->pinged >= PING_MS) {
		link->pinged = now();
		link_send(link, &(struct message){ MESSAGE_PING });
	}
}
