// SPDX-License-Identifier: GPL-2.0
/*
 * unwrap WIRE [df]
 *	As "capture", for a tunnel's packet, after checking its outer headers:
 *	"ipip FROM TO" or "gue FROM:PORT TO:PORT", then the packet inside. With "df",
 *	the answer starts with the outer header's DF bit: "df" or "no-df".
 * bounce WIRE FROM MTU
 *	Takes the next packet, and answers as a router would if it were too big.
 */
#include <string.h>

#include "packet.h"

#define UDP_SIZE	8
#define GUE_SIZE	4

/* Returns the protocol inside. */
static int check_gue(const __u8 *bytes, const struct headers *outer)
{
	size_t size = outer->end - outer->transport;
	const __u8 *udp = bytes + outer->transport, *gue = udp + UDP_SIZE;
	__u16 sum = sum_pseudo_header(&outer->from, &outer->to, IPPROTO_UDP, size);

	if (get16(udp + 4) != size)
		fail("a wrong outer UDP length");
	if ((get16(udp + 6) || !is_ipv4(&outer->to)) && sum_bytes(sum, udp, size) != 0xffff)
		fail("a wrong outer UDP checksum");
	if (gue[0] || get16(gue + 2))
		fail("a GUE header that is not plain version 0");
	return gue[1];
}

COMMAND(unwrap)
{
	struct headers outer, inner;
	struct packet packet;
	size_t start;
	int protocol;

	if (!wire_read(wire_word(), &packet, patience))
		fail("nothing came");
	outer = parse_headers(packet.bytes, packet.size);
	if (outer.fragment || outer.end > packet.size)
		fail("the outer packet is not whole");
	start = outer.transport;
	protocol = outer.protocol;
	if (protocol == IPPROTO_UDP) {
		protocol = check_gue(packet.bytes, &outer);
		start += UDP_SIZE + GUE_SIZE;
	}
	if (keyword("df"))
		say(outer.dont_fragment ? "df" : "no-df");
	say("%s %s %s", outer.protocol == IPPROTO_UDP ? "gue" : "ipip", TEXT(&outer.from),
	    TEXT(&outer.to));

	packet.size = outer.end - start;
	memmove(packet.bytes, packet.bytes + start, packet.size);
	inner = parse_headers(packet.bytes, packet.size);
	if (protocol != (is_ipv4(&inner.to) ? IPPROTO_IPIP : IPPROTO_IPV6) ||
	    inner.end != packet.size)
		fail("the outer headers do not describe the packet inside");
	describe(&packet, &inner);
}

COMMAND(bounce)
{
	struct recipe recipe = { .kind = icmp_kinds, .ttl = 64, .quote = 500 };
	struct wire *wire = wire_word();
	struct packet packet, error;

	recipe.from = endpoint_word();
	recipe.mtu = number();
	if (!wire_read(wire, &packet, patience))
		fail("nothing came");
	recipe.to = parse_headers(packet.bytes, packet.size).from;
	recipe.protocol = is_ipv4(&recipe.to) ? IPPROTO_ICMP : IPPROTO_ICMPV6;
	craft_error(&error, &recipe, &packet);
	must(wire_write(wire, &error, &recipe), "write");
}
