/* SPDX-License-Identifier: GPL-2.0 */
/* The packets that the benchmark's own senders send. */
#ifndef BENCH_FRAME_H
#define BENCH_FRAME_H

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <stddef.h>

#define UDP_PAYLOAD	18	/* makes an IPv4 frame of 60 bytes */

struct kind {
	const char *name;
	uint8_t protocol;
	uint8_t flags;
	uint32_t seq;
	uint32_t ack;
};

union transport {
	struct tcphdr tcp;
	struct udphdr udp;
	uint8_t bytes[sizeof(struct udphdr) + UDP_PAYLOAD];
};

struct frame {
	uint16_t length;	/* from eth on; it also aligns the IP header */
	struct ether_header eth;
	union {
		struct {
			struct ip ip;
			union transport l4;
		} v4;
		struct {
			struct ip6_hdr ip;
			union transport l4;
		} v6;
	};
};

/* These end the program on an error. */
const struct kind *find_kind(const char *name);
/* A frame for each line 'SOURCE PORT DESTINATION PORT'. The caller frees them. */
struct frame *read_frames(const char *path, const struct kind *kind, size_t *count);

#endif
