// SPDX-License-Identifier: GPL-2.0
/*
 * Makes packets from the words of packet.h.
 *
 * checksum PACKET
 *	Answers with the TCP or UDP checksum that PACKET would have.
 */
#include <linux/if_ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <string.h>

#include "packet.h"

#define GSO_UDP_L4 5	/* VIRTIO_NET_HDR_GSO_UDP_L4, which older headers lack */

const struct icmp_kind icmp_kinds[] = {
	{ "too-big",	{ 2, 3 },	{ 0, 4 } },
	{ "ttl",	{ 3, 11 },	{ 0, 0 } },
	{ "port",	{ 1, 3 },	{ 4, 3 } },
	{ "host",	{ 1, 3 },	{ 3, 1 } },
	{ "network",	{ 1, 3 },	{ 0, 0 } },
	{ "redirect",	{ 137, 5 },	{ 0, 1 } },
	{}
};

__u16 sum_bytes(__u32 sum, const __u8 *bytes, size_t size)
{
	for (size_t i = 0; i + 1 < size; i += 2)
		sum += get16(bytes + i);
	if (size % 2)
		sum += bytes[size - 1] << 8;
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return sum;
}

__u16 sum_pseudo_header(const struct endpoint *from, const struct endpoint *to, int protocol,
			size_t size)
{
	__u16 sum;

	if (protocol == IPPROTO_ICMP)
		return 0;
	sum = sum_bytes(protocol + size, address_bytes(from), address_size(from));
	return sum_bytes(sum, address_bytes(to), address_size(to));
}

size_t checksum_offset(int protocol)
{
	if (protocol == IPPROTO_TCP)
		return 16;
	return protocol == IPPROTO_UDP ? 6 : 2;
}

static void esp_words(struct recipe *recipe)
{
	recipe->esp = keyword("transport") ? ESP_TRANSPORT : ESP_TUNNEL;
	if (recipe->esp == ESP_TUNNEL) {
		recipe->esp_from = endpoint_word();
		recipe->esp_to = endpoint_word();
	}
}

static void detail_word(struct recipe *recipe)
{
	if (keyword("len"))
		recipe->len = number();
	else if (keyword("ttl"))
		recipe->ttl = number();
	else if (keyword("tos"))
		recipe->tos = number();
	else if (keyword("gso"))
		recipe->gso = number();
	else if (keyword("linear"))
		recipe->linear = number();
	else if (keyword("vlan"))
		recipe->vlan = number();
	else if (keyword("mtu"))
		recipe->mtu = number();
	else if (keyword("quote"))
		recipe->quote = number();
	else if (keyword("fragments"))
		recipe->fragments = word();
	else if (keyword("options"))
		recipe->options = true;
	else if (keyword("no-checksum"))
		recipe->no_checksum = true;
	else if (keyword("bad-checksum"))
		recipe->bad_checksum = true;
	else if (keyword("partial"))
		recipe->partial = true;
	else if (keyword("verified"))
		recipe->verified = true;
	else if (keyword("may-fragment"))
		recipe->may_fragment = true;
	else if (keyword("bridged"))
		recipe->bridged = true;
	else if (keyword("jumbo"))
		recipe->jumbo = true;
	else if (keyword("esp"))
		esp_words(recipe);
	else
		no_more_words();
}

static void transport_words(struct recipe *recipe)
{
	*recipe = (struct recipe){ .protocol = protocol_word(), .ttl = 64 };
	recipe->from = endpoint_word();
	recipe->to = endpoint_word();
	if (recipe->protocol == IPPROTO_TCP) {
		const char *flags = word();

		for (int bit = 0; TCP_FLAGS[bit]; bit++)
			if (strchr(flags, TCP_FLAGS[bit]))
				recipe->flags |= 1 << bit;
		recipe->seq = number();
		recipe->ack = number();
	}
	while (more_words())
		detail_word(recipe);
}

void recipe_words(struct recipe *recipe)
{
	static __thread struct recipe quoted;

	if (!keyword("icmp")) {
		transport_words(recipe);
		return;
	}
	*recipe = (struct recipe){ .kind = icmp_kinds, .ttl = 64, .quoted = &quoted };
	while (!keyword(recipe->kind->name))
		if (!(++recipe->kind)->name)
			fail("'%s' is not a kind of ICMP error", word());
	recipe->from = endpoint_word();
	recipe->to = endpoint_word();
	recipe->protocol = is_ipv4(&recipe->to) ? IPPROTO_ICMP : IPPROTO_ICMPV6;
	recipe->quote = 500;
	while (more_words() && !keyword("quoting"))
		detail_word(recipe);
	transport_words(&quoted);
}

static size_t put_ipv4(__u8 *ip, const struct recipe *recipe)
{
	size_t size = recipe->options ? 28 : 20;

	memset(ip, 0, 20);
	ip[0] = 0x40 | size / 4;
	ip[1] = recipe->tos;
	put16(ip + 6, recipe->may_fragment ? 0 : IP_DF);
	ip[8] = recipe->ttl;
	ip[9] = recipe->protocol;
	memcpy(ip + 12, address_bytes(&recipe->from), 4);
	memcpy(ip + 16, address_bytes(&recipe->to), 4);
	memset(ip + 20, IPOPT_NOP, size - 20);
	return size;
}

/* The hop-by-hop header that holds the length of a TCP aggregate over 64 KiB. */
static size_t put_jumbo(__u8 *ip, const struct recipe *recipe)
{
	const __u8 option[] = { IPPROTO_TCP, 0, IP6OPT_JUMBO, 4 };

	ip[6] = IPPROTO_HOPOPTS;
	memcpy(ip + 40, option, sizeof(option));
	put32(ip + 44, 8 + 20 + recipe->len);
	return 48;
}

static size_t put_ipv6(__u8 *ip, const struct recipe *recipe)
{
	/* Hop-by-hop, a routing header with no segment left, destination options. */
	const __u8 chain[3][8] = {
		{ IPPROTO_ROUTING, 0, 1, 4 },
		{ IPPROTO_DSTOPTS, 0, 253, 0 },
		{ recipe->protocol, 0, 1, 4 },
	};

	put32(ip, 6U << 28);
	ip[6] = recipe->options ? IPPROTO_HOPOPTS : recipe->protocol;
	ip[7] = recipe->ttl;
	memcpy(ip + 8, address_bytes(&recipe->from), 16);
	memcpy(ip + 24, address_bytes(&recipe->to), 16);
	if (recipe->jumbo)
		return put_jumbo(ip, recipe);
	if (!recipe->options)
		return 40;
	memcpy(ip + 40, chain, sizeof(chain));
	return 40 + sizeof(chain);
}

static size_t put_ip(__u8 *ip, const struct recipe *recipe)
{
	return is_ipv4(&recipe->to) ? put_ipv4(ip, recipe) : put_ipv6(ip, recipe);
}

void craft_seal(struct packet *packet, bool ipv4)
{
	size_t length = packet->size - (ipv4 ? 0 : 40);
	__u8 *ip = packet->bytes;

	put16(ip + (ipv4 ? 2 : 4), length > UINT16_MAX ? 0 : length);
	if (!ipv4)
		return;
	put16(ip + 10, 0);
	put16(ip + 10, ~sum_bytes(0, ip, (size_t)(ip[0] & 0xf) * 4));
}

static size_t put_transport(__u8 *at, const struct recipe *recipe)
{
	size_t header = recipe->protocol == IPPROTO_TCP ? 20 : 8;

	if (recipe->len > PACKET_SIZE - 100)
		fail("the packet is too long");
	memset(at, 0, header);
	put16(at, recipe->from.port);
	put16(at + 2, recipe->to.port);
	if (recipe->protocol == IPPROTO_TCP) {
		put32(at + 4, recipe->seq);
		put32(at + 8, recipe->ack);
		at[12] = header / 4 << 4;
		at[13] = recipe->flags;
		put16(at + 14, 65535);
	} else {
		put16(at + 4, header + recipe->len);
	}
	for (size_t i = 0; i < recipe->len; i++)
		at[header + i] = i % PAYLOAD_PERIOD;
	return header + recipe->len;
}

static void ask_offload(struct packet *packet, const struct recipe *recipe, size_t transport)
{
	struct virtio_net_hdr *offload = &packet->offload;

	offload->flags = VIRTIO_NET_HDR_F_NEEDS_CSUM;
	offload->csum_start = ETH_HLEN + transport;
	offload->csum_offset = checksum_offset(recipe->protocol);
	offload->gso_size = recipe->gso;
	if (!recipe->gso)
		return;
	if (recipe->protocol == IPPROTO_UDP)
		offload->gso_type = GSO_UDP_L4;
	else if (is_ipv4(&recipe->to))
		offload->gso_type = VIRTIO_NET_HDR_GSO_TCPV4;
	else
		offload->gso_type = VIRTIO_NET_HDR_GSO_TCPV6;
}

/* Completes a packet that has @size bytes from @transport on. */
static void finish(struct packet *packet, const struct recipe *recipe, size_t transport,
		   size_t size)
{
	__u16 sum = sum_pseudo_header(&recipe->from, &recipe->to, recipe->protocol, size);
	__u8 *at = packet->bytes + transport;

	packet->size = transport + size;
	packet->offload = (struct virtio_net_hdr){ .hdr_len = recipe->linear };
	craft_seal(packet, is_ipv4(&recipe->to));

	if (recipe->verified)
		packet->offload.flags = VIRTIO_NET_HDR_F_DATA_VALID;
	if (recipe->partial || recipe->gso) {
		ask_offload(packet, recipe, transport);
	} else if (recipe->no_checksum) {
		sum = 0;
	} else {
		sum = ~sum_bytes(sum + recipe->bad_checksum, at, size);
		if (!sum && recipe->protocol == IPPROTO_UDP)
			sum = 0xffff;
	}
	put16(at + checksum_offset(recipe->protocol), sum);
}

static void craft_transport(struct packet *packet, const struct recipe *recipe)
{
	size_t transport = put_ip(packet->bytes, recipe);

	finish(packet, recipe, transport, put_transport(packet->bytes + transport, recipe));
}

void craft_error(struct packet *packet, const struct recipe *recipe, const struct packet *quoted)
{
	size_t transport = put_ip(packet->bytes, recipe), size;
	__u8 *at = packet->bytes + transport;
	bool ipv4 = is_ipv4(&recipe->to);

	size = quoted->size < recipe->quote ? quoted->size : recipe->quote;
	at[0] = recipe->kind->type[ipv4];
	at[1] = recipe->kind->code[ipv4];
	put16(at + 2, 0);
	put32(at + 4, recipe->mtu);
	memcpy(at + 8, quoted->bytes, size);
	finish(packet, recipe, transport, 8 + size);
}

static void craft_plain(struct packet *packet, const struct recipe *recipe)
{
	struct packet quoted;

	if (!recipe->kind) {
		craft_transport(packet, recipe);
		return;
	}
	craft_transport(&quoted, recipe->quoted);
	craft_error(packet, recipe, &quoted);
}

static void craft_esp(struct packet *packet, const struct recipe *recipe)
{
	bool tunnel = recipe->esp == ESP_TUNNEL, ipv4 = is_ipv4(&recipe->to);
	const struct recipe outer = {
		.from = tunnel ? recipe->esp_from : recipe->from,
		.to = tunnel ? recipe->esp_to : recipe->to,
		.protocol = IPPROTO_ESP,
		.ttl = recipe->ttl,
	};
	size_t header = put_ip(packet->bytes, &outer), start = tunnel ? 0 : header, size;
	__u8 *at = packet->bytes + header, padding = 0;
	struct packet inner;

	craft_plain(&inner, recipe);
	size = inner.size - start;
	put32(at, 1);
	put32(at + 4, 1);
	at = mempcpy(at + ESP_SIZE, inner.bytes + start, size);
	while ((size + padding + 2) % 4)
		*at++ = ++padding;
	*at++ = padding;
	if (tunnel)
		*at++ = ipv4 ? IPPROTO_IPIP : IPPROTO_IPV6;
	else
		*at++ = recipe->protocol;

	packet->size = at - packet->bytes;
	packet->offload = (struct virtio_net_hdr){};
	craft_seal(packet, ipv4);
}

void craft(struct packet *packet, const struct recipe *recipe)
{
	if (recipe->esp)
		craft_esp(packet, recipe);
	else
		craft_plain(packet, recipe);
}

void craft_fragment(struct packet *piece, const struct packet *whole, const struct recipe *recipe,
		    size_t index, __u16 id)
{
	size_t header = put_ip(piece->bytes, recipe), offset = index * FRAGMENT_SIZE, size;
	bool ipv4 = is_ipv4(&recipe->to), more;
	const __u8 *data = whole->bytes + header + offset;
	__u8 *ip = piece->bytes;

	if (header + offset >= whole->size)
		fail("there is no fragment %zu", index);
	size = whole->size - header - offset;
	more = size > FRAGMENT_SIZE;
	if (more)
		size = FRAGMENT_SIZE;

	if (ipv4) {
		put16(ip + 4, id);
		put16(ip + 6, offset / 8 | (more ? IP_MF : 0));
	} else {
		ip[recipe->options ? header - 8 : 6] = IPPROTO_FRAGMENT;
		put16(ip + header, recipe->protocol << 8);
		put16(ip + header + 2, offset | more);
		put32(ip + header + 4, id);
		header += 8;
	}
	memcpy(ip + header, data, size);
	piece->size = header + size;
	piece->offload = (struct virtio_net_hdr){};
	craft_seal(piece, ipv4);
}

COMMAND(checksum)
{
	struct packet packet;
	struct recipe recipe;
	size_t transport;

	recipe_words(&recipe);
	craft(&packet, &recipe);
	transport = parse_headers(packet.bytes, packet.size).transport;
	say("%u", get16(packet.bytes + transport + checksum_offset(recipe.protocol)));
}
