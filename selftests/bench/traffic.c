// SPDX-License-Identifier: GPL-2.0
/*
 * Send one packet for each line 'SOURCE PORT DESTINATION PORT' of a file.
 *
 *   traffic DEVICE KIND FILE          print the nanoseconds that it took
 *   traffic DEVICE KIND FILE WATCHED  print, as such lines, what left by WATCHED
 */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "frame.h"

#define STRAGGLER_MS	100

static int open_device(const char *name, uint16_t protocol)
{
	struct sockaddr_ll address = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(protocol),
		.sll_ifindex = (int)if_nametoindex(name),
	};
	int fd = socket(AF_PACKET, SOCK_RAW, 0);

	if (fd < 0 || !address.sll_ifindex ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "%s", name);
	return fd;
}

static void send_frame(int fd, const struct frame *frame)
{
	if (send(fd, &frame->eth, frame->length, 0) < 0)
		err(1, "send");
}

static void print_flow(int family, const void *source, const void *destination,
		       const union transport *l4)
{
	char from[INET6_ADDRSTRLEN], to[INET6_ADDRSTRLEN];

	printf("%s %u %s %u\n",
	       inet_ntop(family, source, from, sizeof(from)), ntohs(l4->udp.uh_sport),
	       inet_ntop(family, destination, to, sizeof(to)), ntohs(l4->udp.uh_dport));
}

static void print_captured(int fd, const struct kind *kind, int timeout_ms)
{
	struct pollfd waiting = { .fd = fd, .events = POLLIN };
	struct frame frame;

	while (poll(&waiting, 1, timeout_ms) > 0) {
		if (recv(fd, &frame.eth, sizeof(frame) - sizeof(frame.length), 0) < 0)
			err(1, "recv");
		if (frame.eth.ether_type == htons(ETHERTYPE_IP) &&
		    frame.v4.ip.ip_p == kind->protocol)
			print_flow(AF_INET, &frame.v4.ip.ip_src, &frame.v4.ip.ip_dst,
				   &frame.v4.l4);
		if (frame.eth.ether_type == htons(ETHERTYPE_IPV6) &&
		    frame.v6.ip.ip6_nxt == kind->protocol)
			print_flow(AF_INET6, &frame.v6.ip.ip6_src, &frame.v6.ip.ip6_dst,
				   &frame.v6.l4);
	}
}

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	const struct kind *kind;
	struct frame *frames;
	size_t count;
	int fd;

	if (argc != 4 && argc != 5)
		errx(1, "usage: traffic DEVICE KIND FILE [WATCHED]");
	fd = open_device(argv[1], 0);
	kind = find_kind(argv[2]);
	frames = read_frames(argv[3], kind, &count);

	if (argc == 5) {
		int watched = open_device(argv[4], ETH_P_ALL);

		for (size_t i = 0; i < count; i++) {
			send_frame(fd, &frames[i]);
			print_captured(watched, kind, 0);
		}
		print_captured(watched, kind, STRAGGLER_MS);
	} else {
		long long start = now_ns();

		for (size_t i = 0; i < count; i++)
			send_frame(fd, &frames[i]);
		printf("%lld\n", now_ns() - start);
	}
	free(frames);
	return 0;
}
