// SPDX-License-Identifier: GPL-2.0
/*
 * Packet in, packet out. A packet written to a tap has been through the stack
 * when the write returns, so a test need not wait to see that nothing came out.
 * Frames go to 02:00:00:00:00:01, which must be the balancer's address.
 *
 * tap WIRE NS
 *	Makes a tap device named WIRE, or makes it anew. It has no offloads, so the
 *	kernel completes checksums and cuts up aggregates before they are read.
 * offload WIRE on|off
 *	Lets the tap take partial checksums and TCP aggregates.
 * attach WIRE NS DEVICE
 *	A wire that only sends, out of a device that exists.
 * send WIRE PACKET
 * capture WIRE [now] [piece]
 *	Describes the next unicast IP packet, or answers "nothing". "now" does not
 *	wait. Fragments are put together, unless "piece" is given.
 * link WIRE
 *	The last frame captured: "SOURCE-MAC DESTINATION-MAC [vlan ID]".
 * discard [WIRE]
 *	Throws away what has come, on one wire or all, and answers how many packets.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "packet.h"

#define VLAN_SIZE 4

struct wire {
	char name[IFNAMSIZ];
	int fd;
	__u8 link[ETH_HLEN];
	__u16 vlan;
};

static struct wire wires[16];

static struct wire *wire_slot(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(wires); i++)
		if (!wires[i].name[0] || !strcmp(wires[i].name, name))
			return &wires[i];
	fail("too many wires");
}

struct wire *wire_word(void)
{
	const char *name = word();
	struct wire *wire = wire_slot(name);

	if (!wire->name[0])
		fail("there is no wire '%s'", name);
	return wire;
}

static struct wire *new_wire_word(void)
{
	const char *name = word();
	struct wire *wire = wire_slot(name);

	if (wire->name[0])
		close(wire->fd);
	wire->fd = -1;
	snprintf(wire->name, sizeof(wire->name), "%s", name);
	return wire;
}

long wire_write(const struct wire *wire, const struct packet *packet, const struct recipe *recipe)
{
	__u8 link[ETH_HLEN + VLAN_SIZE] = {
		2, 0, 0, 0, 0, recipe->bridged ? 3 : 1,
		2, 0, 0, 0, 0, 2,
	};
	size_t size = ETH_HLEN + (recipe->vlan ? VLAN_SIZE : 0);
	const struct iovec parts[] = {
		{ (void *)&packet->offload, sizeof(packet->offload) },
		{ link, size },
		{ (void *)packet->bytes, packet->size },
	};
	long sent;

	put16(link + 12, ETH_P_8021Q);
	put16(link + 14, recipe->vlan);
	put16(link + size - 2, is_ipv4(&recipe->to) ? ETH_P_IP : ETH_P_IPV6);
	/* A flood fills the socket's buffer when the kernel falls behind. */
	while ((sent = writev(wire->fd, parts, ARRAY_SIZE(parts))) < 0 && errno == EAGAIN)
		if (!wait_for(wire->fd, POLLOUT, now_ms() + patience))
			fail("the wire takes no more packets");
	return sent;
}

void wire_send(const struct wire *wire, const struct recipe *recipe)
{
	static atomic_ushort last_id;
	char *list = (char *)recipe->fragments;
	struct packet whole, piece;
	__u16 id;

	craft(&whole, recipe);
	if (!list) {
		must(wire_write(wire, &whole, recipe), "write");
		return;
	}
	id = ++last_id;
	do {
		craft_fragment(&piece, &whole, recipe, strtoul(list, &list, 10), id);
		must(wire_write(wire, &piece, recipe), "write");
	} while (*list++ == ',');
}

const __u8 *wire_link(const struct wire *wire)
{
	return wire->link;
}

static bool wire_read_frame(struct wire *wire, struct packet *packet)
{
	const struct iovec parts[] = {
		{ &packet->offload, sizeof(packet->offload) },
		{ wire->link, ETH_HLEN },
		{ packet->bytes, sizeof(packet->bytes) },
	};
	ssize_t got = readv(wire->fd, parts, ARRAY_SIZE(parts));

	if (got < 0)
		return false;
	packet->size = got - sizeof(packet->offload) - ETH_HLEN;
	packet->pieces = 1;
	wire->vlan = 0;
	if (get16(wire->link + 12) == ETH_P_8021Q) {
		wire->vlan = get16(packet->bytes);
		memcpy(wire->link + 12, packet->bytes + 2, 2);
		packet->size -= VLAN_SIZE;
		memmove(packet->bytes, packet->bytes + VLAN_SIZE, packet->size);
	}
	return true;
}

bool wire_read(struct wire *wire, struct packet *packet, long timeout)
{
	for (;;) {
		if (wire_read_frame(wire, packet)) {
			__u16 type = get16(wire->link + 12);

			if (!(wire->link[0] & 1) && (type == ETH_P_IP || type == ETH_P_IPV6))
				return true;
		} else if (!timeout || wait_for(wire->fd, POLLIN, now_ms() + timeout) != POLLIN) {
			return false;
		}
	}
}

/* Adds to @whole, which holds the first fragment. The kernel sends them in order. */
static void reassemble(struct wire *wire, struct packet *whole, struct headers *headers)
{
	struct headers next = *headers;
	struct packet piece;

	while (next.more_fragments) {
		if (!wire_read(wire, &piece, patience))
			fail("a fragment is missing");
		next = parse_headers(piece.bytes, piece.size);
		if (next.fragment_offset != headers->end - headers->transport ||
		    memcmp(&next.from.addr, &headers->from.addr, sizeof(next.from.addr)) != 0 ||
		    memcmp(&next.to.addr, &headers->to.addr, sizeof(next.to.addr)) != 0)
			fail("a fragment does not belong with the one before it");
		memcpy(whole->bytes + headers->end, piece.bytes + next.transport,
		       next.end - next.transport);
		headers->end += next.end - next.transport;
		whole->pieces++;
	}
	whole->size = headers->end;
	headers->fragment = false;
	parse_extensions(headers, whole->bytes, whole->size);
	headers->from.port = get16(whole->bytes + headers->transport);
	headers->to.port = get16(whole->bytes + headers->transport + 2);
}

COMMAND(tap)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR };
	struct wire *wire = new_wire_word();

	netns_enter(word());
	memcpy(request.ifr_name, wire->name, IFNAMSIZ);
	wire->fd = must(open("/dev/net/tun", O_RDWR | O_NONBLOCK), "/dev/net/tun");
	must(ioctl(wire->fd, TUNSETIFF, &request), "TUNSETIFF");
}

COMMAND(offload)
{
	const struct wire *wire = wire_word();
	bool on = !strcmp(word(), "on");

	must(ioctl(wire->fd, TUNSETOFFLOAD, on ? TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO6 : 0),
	     "TUNSETOFFLOAD");
}

COMMAND(attach)
{
	struct sockaddr_ll device = { .sll_family = AF_PACKET };
	struct wire *wire = new_wire_word();
	const int on = 1;

	netns_enter(word());
	device.sll_ifindex = (int)if_nametoindex(word());
	wire->fd = must(socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0), "socket");
	must(setsockopt(wire->fd, SOL_PACKET, PACKET_VNET_HDR, &on, sizeof(on)), "setsockopt");
	must(bind(wire->fd, (struct sockaddr *)&device, sizeof(device)), "bind");
}

COMMAND(send)
{
	const struct wire *wire = wire_word();
	struct recipe recipe;

	recipe_words(&recipe);
	wire_send(wire, &recipe);
}

COMMAND(capture)
{
	struct wire *wire = wire_word();
	long timeout = keyword("now") ? 0 : patience;
	bool piece = keyword("piece");
	struct headers headers;
	struct packet packet;

	if (!wire_read(wire, &packet, timeout)) {
		say("nothing");
		return;
	}
	headers = parse_headers(packet.bytes, packet.size);
	if (headers.fragment && !headers.fragment_offset && !piece)
		reassemble(wire, &packet, &headers);
	describe(&packet, &headers);
}

static void say_mac(const __u8 *mac)
{
	say("%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2], mac[3], mac[4], mac[5]);
}

COMMAND(link)
{
	const struct wire *wire = wire_word();

	say_mac(wire->link + ETH_ALEN);
	say_mac(wire->link);
	if (wire->vlan)
		say("vlan %u", wire->vlan);
}

COMMAND(discard)
{
	const struct wire *only = more_words() ? wire_word() : NULL;
	unsigned long count = 0;
	struct packet packet;

	for (size_t i = 0; i < ARRAY_SIZE(wires) && wires[i].name[0]; i++)
		while ((!only || only == &wires[i]) && wire_read(&wires[i], &packet, 0))
			count++;
	say("%lu", count);
}
