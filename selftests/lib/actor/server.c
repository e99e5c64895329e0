// SPDX-License-Identifier: GPL-2.0
/*
 * serve NS PORT...
 *	Echoes TCP and UDP on these ports of every address of NS, in both families,
 *	until the actor ends. A greeting tells the client which address it reached
 *	and as whom it was seen, so one server stands for any number of backends.
 * serve NS sctp ADDR:PORT...
 *	The same for SCTP. A greeting names the server only if ADDR is not [::].
 */
#include <errno.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/sctp.h>

#include "actor.h"

enum role { LISTENER, STREAM, DATAGRAMS };

/* It must fit in an epoll event. */
union watched {
	struct {
		int fd;
		__u16 role, port;
	};
	__u64 packed;
};

static char buffer[65536];
static int poller;

static void watch(int operation, union watched socket, __u32 events)
{
	struct epoll_event event = { .events = events, .data.u64 = socket.packed };

	epoll_ctl(poller, operation, socket.fd, &event);
}

static void greet(int listener)
{
	struct sockaddr_in6 server = {}, peer = {};
	socklen_t size = sizeof(peer);
	struct greeting greeting;
	int fd;

	fd = accept4(listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK);
	if (fd < 0)
		return;
	getsockname(fd, (struct sockaddr *)&server, &size);
	greeting.server = endpoint_from_socket(&server);
	greeting.peer = endpoint_from_socket(&peer);
	send(fd, &greeting, sizeof(greeting), 0);
	watch(EPOLL_CTL_ADD, (union watched){ .fd = fd, .role = STREAM }, EPOLLIN);
}

/* Bytes stay in the socket until they have been sent, so a stream has no state here. */
static void echo_stream(union watched stream, __u32 events)
{
	ssize_t got = recv(stream.fd, buffer, sizeof(buffer), MSG_PEEK);
	ssize_t sent = got > 0 ? send(stream.fd, buffer, got, 0) : got;

	if (!got || (sent < 0 && errno != EAGAIN)) {
		close(stream.fd);
		return;
	}
	if (sent > 0)
		recv(stream.fd, buffer, sent, MSG_TRUNC);
	if (sent < got)
		watch(EPOLL_CTL_MOD, stream, EPOLLOUT);
	else if (events & EPOLLOUT)
		watch(EPOLL_CTL_MOD, stream, EPOLLIN);
}

static void echo_datagram(union watched socket)
{
	struct {
		struct cmsghdr header;
	} control[4];
	struct iovec data = { buffer, sizeof(buffer) };
	struct sockaddr_in6 peer;
	struct msghdr message = {
		.msg_name = &peer, .msg_namelen = sizeof(peer),
		.msg_iov = &data, .msg_iovlen = 1,
		.msg_control = control, .msg_controllen = sizeof(control),
	};
	struct in6_pktinfo *info = (void *)CMSG_DATA(&control->header);
	ssize_t got = recvmsg(socket.fd, &message, 0);
	struct greeting greeting;

	if (got < 0)
		return;
	greeting.server = (struct endpoint){ .addr = info->ipi6_addr, .port = socket.port };
	greeting.peer = endpoint_from_socket(&peer);
	memcpy(buffer, &greeting, sizeof(greeting));
	data.iov_len = got;
	/* Answer from the address that was asked, by whichever device is right. */
	info->ipi6_ifindex = 0;
	sendmsg(socket.fd, &message, 0);
}

static void *serve_all(void *unused)
{
	struct epoll_event events[64];

	for (;;) {
		int ready = epoll_wait(poller, events, ARRAY_SIZE(events), -1);

		for (int i = 0; i < ready; i++) {
			union watched socket = { .packed = events[i].data.u64 };

			if (socket.role == LISTENER)
				greet(socket.fd);
			else if (socket.role == STREAM)
				echo_stream(socket, events[i].events);
			else
				echo_datagram(socket);
		}
	}
	return unused;
}

static void listen_on(__u16 port, enum role role)
{
	struct sockaddr_in6 any = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	int type = role == LISTENER ? SOCK_STREAM : SOCK_DGRAM;
	int fd = must(socket(AF_INET6, type | SOCK_NONBLOCK, 0), "socket");
	const int on = 1, room = 1 << 24;

	must(bind(fd, (struct sockaddr *)&any, sizeof(any)), "bind");
	if (role == LISTENER) {
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
		must(listen(fd, SOMAXCONN), "listen");
	} else {
		setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof(on));
		setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room));
	}
	watch(EPOLL_CTL_ADD, (union watched){ .fd = fd, .role = role, .port = port }, EPOLLIN);
}

static void listen_for_sctp(struct endpoint at)
{
	int fd = must(socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK, IPPROTO_SCTP), "socket");
	struct sockaddr_in6 address = endpoint_to_socket(&at);
	const int on = 1;

	setsockopt(fd, IPPROTO_SCTP, SCTP_NODELAY, &on, sizeof(on));
	must(bind(fd, (struct sockaddr *)&address, sizeof(address)), "bind");
	must(listen(fd, SOMAXCONN), "listen");
	watch(EPOLL_CTL_ADD, (union watched){ .fd = fd, .role = LISTENER }, EPOLLIN);
}

COMMAND(serve)
{
	pthread_t thread;

	/* Before the move, so that the thread keeps no namespace alive. */
	if (!poller) {
		poller = must(epoll_create1(0), "epoll");
		if (pthread_create(&thread, NULL, serve_all, NULL))
			abort();
	}
	netns_enter(word());
	if (keyword("sctp"))
		while (more_words())
			listen_for_sctp(endpoint_word());
	while (more_words()) {
		__u16 port = number();

		listen_on(port, LISTENER);
		listen_on(port, DATAGRAMS);
	}
}
