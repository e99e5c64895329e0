// SPDX-License-Identifier: GPL-2.0
#include "check/attempt.h"

#include <errno.h>
#include <unistd.h>

#include "check/dns.h"
#include "check/exchange.h"
#include "check/exec.h"
#include "check/http.h"
#include "check/path.h"
#include "check/ping.h"
#include "check/tcp.h"
#include "check/udp.h"
#include "syntax/value.h"

#define STALL_MS	100
/* A clean close is not worth reading more than this. */
#define MAX_DISCARDED	(1 << 20)

/* In place of a protocol. */
#define NO_SOCKET	(-1)
#define AS_SERVICE	(-2)

struct kind {
	int protocol;				/* of the socket that start() is given */
	void (*start)(struct attempt *attempt);
	void (*stop)(struct attempt *attempt);	/* frees attempt->state, if start() set it */
};

static const struct kind kinds[] = {
	[CHECK_TCP]	= { IPPROTO_TCP, tcp_start, exchange_stop },
	[CHECK_HTTP]	= { IPPROTO_TCP, http_start, http_stop },
	[CHECK_HTTPS]	= { IPPROTO_TCP, http_start, http_stop },
	[CHECK_UDP]	= { IPPROTO_UDP, udp_start, exchange_stop },
	[CHECK_SCTP]	= { IPPROTO_SCTP, tcp_start, exchange_stop },
	[CHECK_DNS]	= { AS_SERVICE, dns_start, exchange_stop },
	[CHECK_PING]	= { IPPROTO_ICMP, ping_start, exchange_stop },
	[CHECK_EXEC]	= { NO_SOCKET, exec_start },
};

static void stop_kind(struct attempt *attempt)
{
	if (attempt->state)
		attempt->kind->stop(attempt);
	attempt->state = NULL;
	answer_clear(&attempt->answer);
}

void attempt_cancel(struct attempt *attempt)
{
	if (!attempt_is_running(attempt))
		return;
	stop_kind(attempt);
	if (attempt->input)
		event_free(attempt->input);
	if (attempt->socket >= 0)
		close(attempt->socket);
	event_free(attempt->timer);
	attempt->input = NULL;
	attempt->timer = NULL;
}

static void finish(struct attempt *attempt)
{
	attempt_cancel(attempt);
	attempt->done(attempt);
}

static int await(struct attempt *attempt, short events, event_callback_fn handle)
{
	if (attempt->input)
		event_free(attempt->input);
	attempt->input = loop_event(attempt->socket, EV_PERSIST | events, PRIORITY_INPUT, handle,
				    attempt);
	return event_add(attempt->input, NULL);
}

/* Closing a socket that has unread data, or that gets more, would send a reset. */
static void on_leftovers(int descriptor, short events, void *context)
{
	struct attempt *attempt = context;
	ssize_t length = recv(descriptor, NULL, MAX_DISCARDED, MSG_TRUNC);

	if (length < 0 && errno == EAGAIN)
		return;
	if (length > 0)
		attempt->discarded += length;
	if (length <= 0 || attempt->discarded >= MAX_DISCARDED)
		finish(attempt);
}

void attempt_end(struct attempt *attempt, enum outcome outcome, const char *reason)
{
	attempt->judged(attempt, outcome, reason);
	stop_kind(attempt);
	attempt->closing = path_closes_cleanly(attempt->service) && !shutdown(attempt->socket, SHUT_WR) &&
			   !await(attempt, EV_READ, on_leftovers);
	if (!attempt->closing)
		finish(attempt);
}

void attempt_end_errno(struct attempt *attempt, int number)
{
	attempt_end(attempt, is_shortage(number) ? OUTCOME_UNKNOWN : OUTCOME_FAILED,
		    strerror(number));
}

static void on_deadline(int descriptor, short events, void *context)
{
	struct attempt *attempt = context;
	u32 timeout = attempt_check(attempt)->timeout;

	/* If ringd itself was stalled, the backend gets that time again, once. */
	if (now() > attempt->deadline + STALL_MS && !attempt->extended) {
		u64 lost = now() - attempt->deadline;

		attempt->extended = true;
		timer_set(attempt->timer, now() + (lost < timeout ? lost : timeout));
		return;
	}
	if (!attempt->closing)
		attempt->judged(attempt, OUTCOME_FAILED,
				attempt->answer.length ? ANSWER_LACKS :
				text_of("no answer in %s", duration_text(timeout).s).s);
	finish(attempt);
}

void attempt_await(struct attempt *attempt, short events, event_callback_fn handle)
{
	if (await(attempt, events, handle))
		attempt_end_errno(attempt, ENOMEM);
}

/* Of several, the one that most queries come by. */
static u8 own_protocol(const struct service *service)
{
	return ringlb_match_has_protocol(&service->match, IPPROTO_TCP) &&
	       !ringlb_match_has_protocol(&service->match, IPPROTO_UDP) ? IPPROTO_TCP : IPPROTO_UDP;
}

static int open_socket(struct attempt *attempt, struct client *client, struct error *err)
{
	int protocol = attempt->kind->protocol;

	attempt->socket = -1;
	if (protocol == NO_SOCKET)
		return 0;
	attempt->protocol = protocol == AS_SERVICE ? own_protocol(attempt->service) : protocol;
	attempt->socket = path_open(client, attempt->service, attempt->backend, attempt->protocol,
				    &attempt->to, err);
	return attempt->socket < 0 ? -1 : 0;
}

void attempt_start(struct attempt *attempt, struct client *client)
{
	const struct check *check = attempt_check(attempt);
	struct error err;

	attempt->kind = &kinds[check->method.kind];
	if (open_socket(attempt, client, &err)) {
		attempt->judged(attempt, err.number == EHOSTUNREACH ? OUTCOME_FAILED : OUTCOME_UNKNOWN,
				err.text);
		attempt->done(attempt);
		return;
	}

	attempt->extended = false;
	attempt->closing = false;
	attempt->discarded = 0;
	attempt->deadline = now() + check->timeout;
	attempt->timer = loop_event(-1, 0, PRIORITY_DEADLINE, on_deadline, attempt);
	timer_set(attempt->timer, attempt->deadline);
	attempt->kind->start(attempt);
}
