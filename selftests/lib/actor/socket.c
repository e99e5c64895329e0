// SPDX-License-Identifier: GPL-2.0
/*
 * One real socket, a system call at a time, so that a wire can play its peer.
 *
 * socket open NS tcp|udp ADDR:PORT [DEVICE]
 *	Binds it. An earlier one is closed first.
 * socket connect ADDR:PORT
 *	Does not wait for the handshake.
 * socket listen, socket accept
 *	The accepted connection takes the listener's place.
 * socket write LENGTH
 * socket read [now]
 *	Answers with the length read, or "nothing". "now" does not wait.
 * socket close
 *	With a reset, so that nothing is sent later.
 */
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "packet.h"

static int fd = -1;

static void socket_close(void)
{
	const struct linger at_once = { .l_onoff = 1 };

	if (fd < 0)
		return;
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	close(fd);
	fd = -1;
}

static struct sockaddr_in6 address_word(void)
{
	struct endpoint endpoint = endpoint_word();

	return endpoint_to_socket(&endpoint);
}

static void socket_open(void)
{
	struct sockaddr_in6 address;
	const int on = 1;
	int type;

	socket_close();
	netns_enter(word());
	type = protocol_word() == IPPROTO_TCP ? SOCK_STREAM : SOCK_DGRAM;
	address = address_word();
	fd = must(socket(AF_INET6, type | SOCK_NONBLOCK, 0), "socket");
	if (type == SOCK_STREAM)
		must(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "TCP_NODELAY");
	if (more_words()) {
		const char *device = word();

		must(setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, device, strlen(device)), device);
	}
	must(bind(fd, (struct sockaddr *)&address, sizeof(address)), "bind");
}

static void socket_connect(void)
{
	struct sockaddr_in6 address = address_word();

	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) && errno != EINPROGRESS)
		must(-1, "connect");
}

static void socket_accept(void)
{
	int connection;

	wait_for(fd, POLLIN, now_ms() + patience);
	connection = must(accept4(fd, NULL, NULL, SOCK_NONBLOCK), "accept");
	socket_close();
	fd = connection;
}

static void socket_write(void)
{
	size_t length = number();
	__u8 data[PAYLOAD_PERIOD];

	if (length > sizeof(data))
		fail("the data is too long");
	for (size_t i = 0; i < length; i++)
		data[i] = i;
	must(send(fd, data, length, 0), "send");
}

static void socket_read(void)
{
	__u8 data[PAYLOAD_PERIOD];

	if (wait_for(fd, POLLIN, now_ms() + (keyword("now") ? 0 : patience)))
		say("%ld", must(recv(fd, data, sizeof(data), 0), "recv"));
	else
		say("nothing");
}

COMMAND(socket)
{
	if (keyword("open"))
		socket_open();
	else if (keyword("connect"))
		socket_connect();
	else if (keyword("listen"))
		must(listen(fd, 1), "listen");
	else if (keyword("accept"))
		socket_accept();
	else if (keyword("write"))
		socket_write();
	else if (keyword("read"))
		socket_read();
	else if (keyword("close"))
		socket_close();
	else
		fail("'%s' is not something that a socket does", word());
}
