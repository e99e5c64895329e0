// SPDX-License-Identifier: GPL-2.0
/*
 * TCP connections of which the actor holds both ends. So data can go one way
 * only, and it is known which host took a connection to an address that all share.
 *
 * acceptors PORT NS...
 *	Listens on this port in each namespace, in both families.
 * pair NS ADDR:PORT [snat] COUNT
 *	Opens COUNT more connections. Answers with how many each acceptor took.
 *	With "snat" they may arrive from any source, so nothing else may connect.
 * transfer up|down|mixed [some] BYTES
 *	Sends on every connection at once, and checks each byte at the other end.
 *	With "mixed", half are uploads and half are downloads. With "some", every
 *	third connection stays idle.
 * unpair
 *	Closes them all, with resets.
 */
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "actor.h"

#define MAX_ACCEPTORS	8
#define MAX_PAIRS	512
#define CHUNK		65536
#define PERIOD		251

enum end { CLIENT, SERVER };

struct pair {
	int fd[2];
	enum end sender;
	size_t sent, got;
};

static struct pollfd acceptors[MAX_ACCEPTORS];
static struct pair pairs[MAX_PAIRS];
static size_t acceptor_count, pair_count;
static char pattern[CHUNK + PERIOD];

static void __attribute__((constructor)) fill_pair_pattern(void)
{
	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = (char)(i % PERIOD);
}

static int stream_socket(void)
{
	int fd = must(socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
	const struct linger at_once = { .l_onoff = 1 };
	const int on = 1;

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	return fd;
}

COMMAND(acceptors)
{
	struct sockaddr_in6 any = { .sin6_family = AF_INET6, .sin6_port = htons(number()) };

	while (more_words()) {
		int fd;

		if (acceptor_count == MAX_ACCEPTORS)
			fail("too many acceptors");
		netns_enter(word());
		fd = stream_socket();
		must(bind(fd, (struct sockaddr *)&any, sizeof(any)), "bind");
		must(listen(fd, SOMAXCONN), "listen");
		acceptors[acceptor_count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
	}
}

static struct sockaddr_in6 client_of(const struct pair *pair)
{
	struct sockaddr_in6 address = {};
	socklen_t size = sizeof(address);

	getsockname(pair->fd[CLIENT], (struct sockaddr *)&address, &size);
	return address;
}

static void __attribute__((noreturn)) pair_fail(const struct pair *pair, int error)
{
	struct sockaddr_in6 address = client_of(pair);
	struct endpoint client = endpoint_from_socket(&address);

	fail("%s on the connection from %s", strerrorname_np(error), TEXT(&client));
}

/* Returns the acceptor that took it. Other connections are health checks. */
static size_t accept_pair(struct pair *pair, bool snat)
{
	struct sockaddr_in6 client = client_of(pair);
	long deadline = now_ms() + patience;

	while (now_ms() < deadline && poll(acceptors, acceptor_count, (int)patience) > 0) {
		for (size_t i = 0; i < acceptor_count; i++) {
			struct sockaddr_in6 peer = {};
			socklen_t size = sizeof(peer);

			if (!acceptors[i].revents)
				continue;
			pair->fd[SERVER] = accept4(acceptors[i].fd, (struct sockaddr *)&peer, &size,
						   SOCK_NONBLOCK);
			if (snat || (peer.sin6_port == client.sin6_port &&
				     IN6_ARE_ADDR_EQUAL(&peer.sin6_addr, &client.sin6_addr)))
				return i;
			close(pair->fd[SERVER]);
			pair->fd[SERVER] = -1;
		}
	}
	pair_fail(pair, ETIMEDOUT);
}

COMMAND(pair)
{
	size_t taken[MAX_ACCEPTORS] = {};
	struct sockaddr_in6 target;
	struct endpoint to;
	bool snat;

	netns_enter(word());
	to = endpoint_word();
	target = endpoint_to_socket(&to);
	snat = keyword("snat");
	for (size_t count = number(); count; count--) {
		struct pair *pair = &pairs[pair_count];

		if (pair_count == MAX_PAIRS)
			fail("too many pairs");
		*pair = (struct pair){ .fd = { stream_socket(), -1 } };
		pair_count++;
		if (connect(pair->fd[CLIENT], (struct sockaddr *)&target, sizeof(target)) &&
		    errno != EINPROGRESS)
			pair_fail(pair, errno);
		taken[accept_pair(pair, snat)]++;
	}
	for (size_t i = 0; i < acceptor_count; i++)
		say("%zu", taken[i]);
}

static void pair_send(struct pair *pair, size_t size)
{
	size_t left = size - pair->sent;
	ssize_t sent = send(pair->fd[pair->sender], pattern + pair->sent % PERIOD,
			    left < CHUNK ? left : CHUNK, 0);

	if (sent < 0)
		pair_fail(pair, errno);
	pair->sent += sent;
}

static void pair_receive(struct pair *pair)
{
	static char buffer[CHUNK];
	ssize_t got = recv(pair->fd[!pair->sender], buffer, sizeof(buffer), 0);

	if (got <= 0)
		pair_fail(pair, got ? errno : EPIPE);
	if (memcmp(buffer, pattern + pair->got % PERIOD, got) != 0)
		pair_fail(pair, EBADMSG);
	pair->got += got;
}

/* Returns false once every byte has arrived. */
static bool transfer_step(size_t size)
{
	static struct pollfd ends[MAX_PAIRS][2];
	const struct pair *behind = NULL;

	for (size_t i = 0; i < pair_count; i++) {
		const struct pair *pair = &pairs[i];

		ends[i][0] = (struct pollfd){ pair->fd[pair->sender],
					      pair->sent < size ? POLLOUT : 0, 0 };
		ends[i][1] = (struct pollfd){ pair->fd[!pair->sender], POLLIN, 0 };
		if (pair->got < size)
			behind = pair;
	}
	if (behind && poll(*ends, 2 * pair_count, (int)patience) <= 0)
		pair_fail(behind, ETIMEDOUT);
	for (size_t i = 0; behind && i < pair_count; i++) {
		if (ends[i][0].revents)
			pair_send(&pairs[i], size);
		if (ends[i][1].revents)
			pair_receive(&pairs[i]);
	}
	return behind;
}

COMMAND(transfer)
{
	bool up = keyword("up"), down = !up && keyword("down"), some;
	size_t size;

	if (!pair_count || !(up || down || keyword("mixed")))
		fail("a transfer needs pairs, and a direction");
	some = keyword("some");
	size = number();
	for (size_t i = 0; i < pair_count; i++) {
		pairs[i].sender = down || (!up && i % 2) ? SERVER : CLIENT;
		pairs[i].sent = some && i % 3 == 2 ? size : 0;
		pairs[i].got = pairs[i].sent;
	}
	while (transfer_step(size))
		;
}

COMMAND(unpair)
{
	for (; pair_count; pair_count--) {
		close(pairs[pair_count - 1].fd[CLIENT]);
		close(pairs[pair_count - 1].fd[SERVER]);
	}
}
