// SPDX-License-Identifier: GPL-2.0
/*
 * Real clients of server.c, in named sets. A failure's first word is the name
 * of the error, such as ECONNREFUSED, ECONNRESET or ETIMEDOUT.
 *
 * open SET NS tcp|udp|sctp ADDR:PORT [count N] [from ADDR[:PORT]] [OPTION]...
 *	Opens N flows, from consecutive ports if one is given, and waits until
 *	each has been greeted. An earlier SET is closed first.
 * echo SET [OPTION]...
 *	Sends data on each flow, and checks every byte that comes back.
 * visit SET ...
 *	A whole short life, for a job to repeat: open, with the same words, then
 *	echo twice and close.
 * close SET
 *	Closes in good order: a TCP client sends a FIN and waits for the server's.
 * abort [SET]
 *	Closes at once, with resets. With no SET it closes them all.
 * reached SET, seen_as SET, clients SET
 *	For each flow: the server's own address, the client's as the server saw it
 *	(both as of the last greeting), and the client's own.
 * path_mtu SET
 *	What the first flow's socket has learned.
 *
 * Options, which hold for one command:
 *	size BYTES	of the data, or of each datagram (100)
 *	burst N		UDP: N datagrams in one GSO aggregate
 *	retry		UDP: send again until there is an answer
 *	timeout MS	for each flow, to make no progress
 */
#include <errno.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/sctp.h>

#include "actor.h"

#define CHUNK		65536
#define PERIOD		251	/* a prime, so that no segment size hides a swap */
#define RETRY_MS	100

struct flow {
	int fd;
	struct greeting greeting;
};

struct set {
	char name[NAME_SIZE];
	int protocol;
	__u32 serial;	/* of the last datagram, to tell its answer from a late one */
	size_t count;
	struct flow *flows;
};

struct options {
	size_t size, burst;
	long timeout;
	bool retry;
};

struct datagram_head {
	struct greeting greeting;
	__u32 serial;
};

static pthread_mutex_t sets_lock = PTHREAD_MUTEX_INITIALIZER;
static struct set sets[256];
static char pattern[CHUNK + PERIOD];
static __thread char buffer[CHUNK];

static void __attribute__((constructor)) fill_pattern(void)
{
	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = (char)(i % PERIOD);
}

static struct set *set_word(void)
{
	const char *name = word();
	struct set *set = sets;

	pthread_mutex_lock(&sets_lock);
	while (set->name[0] && strcmp(set->name, name) != 0)
		if (++set == sets + ARRAY_SIZE(sets))
			abort();
	if (!set->name[0])
		snprintf(set->name, sizeof(set->name), "%s", name);
	pthread_mutex_unlock(&sets_lock);
	return set;
}

static struct set *open_set_word(void)
{
	struct set *set = set_word();

	if (!set->count)
		fail("'%s' is not open", set->name);
	return set;
}

static void set_abort(struct set *set)
{
	const struct linger at_once = { .l_onoff = 1 };

	while (set->count) {
		int fd = set->flows[--set->count].fd;

		setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
		close(fd);
	}
	free(set->flows);
	set->flows = NULL;
}

static struct options default_options(void)
{
	return (struct options){ .size = 100, .burst = 1, .timeout = patience };
}

static void option_word(struct options *options)
{
	if (keyword("size"))
		options->size = number();
	else if (keyword("burst"))
		options->burst = number();
	else if (keyword("timeout"))
		options->timeout = (long)number();
	else if (keyword("retry"))
		options->retry = true;
	else
		no_more_words();
}

static struct endpoint flow_client(const struct flow *flow)
{
	struct sockaddr_in6 address = {};
	socklen_t size = sizeof(address);

	getsockname(flow->fd, (struct sockaddr *)&address, &size);
	return endpoint_from_socket(&address);
}

static void __attribute__((noreturn)) flow_fail(const struct flow *flow, int error)
{
	struct endpoint client = flow_client(flow);

	fail("%s on the flow from %s, which last reached %s", strerrorname_np(error),
	     TEXT(&client), TEXT(&flow->greeting.server));
}

static int flow_wait(const struct flow *flow, short events, long timeout)
{
	int ready = wait_for(flow->fd, events, now_ms() + timeout);

	if (!ready)
		flow_fail(flow, ETIMEDOUT);
	return ready;
}

static size_t stream_read(const struct flow *flow, void *into, size_t size)
{
	ssize_t got = recv(flow->fd, into, size, 0);

	if (got <= 0)
		flow_fail(flow, got ? errno : EPIPE);
	return got;
}

static void stream_echo(const struct flow *flow, const struct options *options)
{
	size_t sent = 0, got = 0;

	while (got < options->size) {
		size_t left = options->size - sent;
		int ready = flow_wait(flow, POLLIN | (left ? POLLOUT : 0), options->timeout);
		ssize_t n;

		if (ready & ~POLLOUT) {
			n = (ssize_t)stream_read(flow, buffer, sizeof(buffer));
			if (memcmp(buffer, pattern + got % PERIOD, n) != 0)
				flow_fail(flow, EBADMSG);
			got += n;
		} else {
			n = send(flow->fd, pattern + sent % PERIOD, left < CHUNK ? left : CHUNK, 0);
			if (n < 0)
				flow_fail(flow, errno);
			sent += n;
		}
	}
}

static void datagrams_send(const struct flow *flow, __u32 serial, const struct options *options)
{
	const struct datagram_head head = { .serial = serial };
	int segment = options->burst > 1 ? (int)options->size : 0;

	if (options->size < sizeof(head) || options->size * options->burst > sizeof(buffer))
		fail("datagrams cannot have that size");
	for (size_t i = 0; i < options->burst; i++) {
		memcpy(buffer + i * options->size, pattern, options->size);
		memcpy(buffer + i * options->size, &head, sizeof(head));
	}
	setsockopt(flow->fd, IPPROTO_UDP, UDP_SEGMENT, &segment, sizeof(segment));
	if (send(flow->fd, buffer, options->size * options->burst, 0) < 0 && !options->retry)
		flow_fail(flow, errno);
}

static bool datagram_receive(struct flow *flow, __u32 serial, const struct options *options)
{
	ssize_t got = recv(flow->fd, buffer, sizeof(buffer), 0);
	struct datagram_head head;

	/* EMSGSIZE is path-MTU discovery at work; EAGAIN is a bad checksum. */
	if (got < 0 && options->retry && errno == EMSGSIZE)
		return false;
	if (got < 0)
		flow_fail(flow, errno);
	memcpy(&head, buffer, sizeof(head));
	if (head.serial != serial)
		return false;
	if ((size_t)got != options->size ||
	    memcmp(buffer + sizeof(head), pattern + sizeof(head), got - sizeof(head)) != 0)
		flow_fail(flow, EBADMSG);
	flow->greeting = head.greeting;
	return true;
}

static void datagram_echo(struct flow *flow, __u32 serial, const struct options *options)
{
	long deadline = now_ms() + options->timeout;
	size_t answers = 0;

	datagrams_send(flow, serial, options);
	while (answers < options->burst) {
		if (wait_for(flow->fd, POLLIN, options->retry ? now_ms() + RETRY_MS : deadline))
			answers += datagram_receive(flow, serial, options);
		else if (now_ms() >= deadline)
			flow_fail(flow, ETIMEDOUT);
		else
			datagrams_send(flow, serial, options);
	}
}

static void flow_connect(struct set *set, const struct endpoint *from, const struct endpoint *to,
			 const struct options *options)
{
	struct sockaddr_in6 source = endpoint_to_socket(from), target = endpoint_to_socket(to);
	int type = set->protocol == IPPROTO_UDP ? SOCK_DGRAM : SOCK_STREAM;
	struct flow *flow = &set->flows[set->count];
	const int on = 1;

	flow->fd = must(socket(AF_INET6, type | SOCK_NONBLOCK, set->protocol), "socket");
	set->count++;
	if (from->port)
		setsockopt(flow->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (!IN6_IS_ADDR_UNSPECIFIED(&from->addr))
		must(bind(flow->fd, (struct sockaddr *)&source, sizeof(source)), "bind");
	if (connect(flow->fd, (struct sockaddr *)&target, sizeof(target)) && errno != EINPROGRESS)
		flow_fail(flow, errno);

	if (type == SOCK_DGRAM) {
		datagram_echo(flow, ++set->serial, options);
		return;
	}
	setsockopt(flow->fd, set->protocol, set->protocol == IPPROTO_TCP ? TCP_NODELAY : SCTP_NODELAY,
		   &on, sizeof(on));
	flow_wait(flow, POLLIN, options->timeout);
	if (stream_read(flow, &flow->greeting, sizeof(flow->greeting)) != sizeof(flow->greeting))
		flow_fail(flow, EBADMSG);
}

static struct options set_open(struct set *set)
{
	struct options options = default_options();
	struct endpoint from = {}, to;
	size_t count = 1;

	set_abort(set);
	netns_enter(word());
	set->protocol = protocol_word();
	to = endpoint_word();
	while (more_words()) {
		if (keyword("count"))
			count = number();
		else if (keyword("from"))
			from = endpoint_word();
		else
			option_word(&options);
	}

	set->flows = calloc(count, sizeof(*set->flows));
	if (!set->flows)
		abort();
	while (set->count < count) {
		flow_connect(set, &from, &to, &options);
		from.port += !!from.port;
	}
	return options;
}

static void set_echo(struct set *set, const struct options *options)
{
	for (size_t i = 0; i < set->count; i++) {
		if (set->protocol != IPPROTO_UDP)
			stream_echo(&set->flows[i], options);
		else
			datagram_echo(&set->flows[i], ++set->serial, options);
	}
}

static void set_close(struct set *set, long timeout)
{
	for (size_t i = 0; set->protocol == IPPROTO_TCP && i < set->count; i++) {
		const struct flow *flow = &set->flows[i];
		ssize_t got;

		shutdown(flow->fd, SHUT_WR);
		flow_wait(flow, POLLIN, timeout);
		got = recv(flow->fd, buffer, 1, 0);
		if (got)
			flow_fail(flow, got < 0 ? errno : EBADMSG);
	}
	while (set->count)
		close(set->flows[--set->count].fd);
}

COMMAND(open)
{
	set_open(set_word());
}

COMMAND(echo)
{
	struct set *set = open_set_word();
	struct options options = default_options();

	while (more_words())
		option_word(&options);
	set_echo(set, &options);
}

COMMAND(close)
{
	set_close(open_set_word(), patience);
}

COMMAND(visit)
{
	struct set *set = set_word();
	struct options options = set_open(set);

	set_echo(set, &options);
	set_echo(set, &options);
	set_close(set, options.timeout);
}

COMMAND(abort)
{
	if (more_words()) {
		set_abort(set_word());
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		set_abort(&sets[i]);
}

COMMAND(reached)
{
	const struct set *set = open_set_word();

	for (size_t i = 0; i < set->count; i++)
		say("%s", TEXT(&set->flows[i].greeting.server));
}

COMMAND(seen_as)
{
	const struct set *set = open_set_word();

	for (size_t i = 0; i < set->count; i++)
		say("%s", TEXT(&set->flows[i].greeting.peer));
}

COMMAND(clients)
{
	const struct set *set = open_set_word();

	for (size_t i = 0; i < set->count; i++) {
		struct endpoint client = flow_client(&set->flows[i]);

		say("%s", TEXT(&client));
	}
}

COMMAND(path_mtu)
{
	const struct flow *flow = open_set_word()->flows;
	socklen_t size = sizeof(int);
	int mtu;

	must(getsockopt(flow->fd, IPPROTO_IPV6, IPV6_MTU, &mtu, &size), "IPV6_MTU");
	say("%d", mtu);
}
