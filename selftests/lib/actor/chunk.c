// SPDX-License-Identifier: GPL-2.0
/*
 * chunk NS FROM TO TYPE TAG [reflected] [damaged] [length N]
 *	Sends an SCTP packet of one chunk from a raw socket. Its value is zeros, or for
 *	an INIT (type 1) has TAG as the Initiate Tag. "reflected" sets the T bit, "damaged"
 *	spoils the checksum, and "length" cuts the packet short.
 */
#include <endian.h>
#include <sys/socket.h>
#include <unistd.h>

#include "actor.h"

#define INIT		1
#define POLYNOMIAL	0x82f63b78

struct one_chunk {
	__be16 source, dest;
	__be32 tag;
	__le32 checksum;
	__u8 type, flags;
	__be16 length;
	__be32 value[4];
};

static __u32 crc32c(const void *data, size_t size)
{
	const __u8 *bytes = data;
	__u32 crc = ~0U;

	for (size_t bit = 0; bit < 8 * size; bit++)
		crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1 ? POLYNOMIAL : 0);
	return ~crc;
}

static socklen_t raw_address(struct sockaddr_storage *address, const struct endpoint *at)
{
	if (is_ipv4(at))
		*(struct sockaddr_in *)address = (struct sockaddr_in){
			.sin_family = AF_INET, .sin_addr.s_addr = at->addr.s6_addr32[3]
		};
	else
		*(struct sockaddr_in6 *)address =
			(struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_addr = at->addr };
	return sizeof(*address);
}

COMMAND(chunk)
{
	struct one_chunk packet = { .length = htons(sizeof(packet) - offsetof(struct one_chunk, type)) };
	struct sockaddr_storage address = {};
	size_t size = sizeof(packet);
	struct endpoint from, to;
	long sent;
	int fd;

	netns_enter(word());
	from = endpoint_word();
	to = endpoint_word();
	packet.source = htons(from.port);
	packet.dest = htons(to.port);
	packet.type = number();
	if (packet.type == INIT) {
		packet.value[0] = htonl(number());
		packet.value[1] = htonl(65536);		/* the window */
		packet.value[2] = htonl(0x10001);	/* a stream each way */
	} else {
		packet.tag = htonl(number());
	}
	packet.flags = keyword("reflected");
	packet.checksum = htole32(crc32c(&packet, size) ^ keyword("damaged"));
	if (keyword("length"))
		size = number() % sizeof(packet);

	fd = must(socket(is_ipv4(&to) ? AF_INET : AF_INET6, SOCK_RAW, IPPROTO_SCTP), "socket");
	sent = bind(fd, (struct sockaddr *)&address, raw_address(&address, &from)) ?:
	       sendto(fd, &packet, size, 0, (struct sockaddr *)&address, raw_address(&address, &to));
	close(fd);
	must(sent, "send");
}
