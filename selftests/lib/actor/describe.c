// SPDX-License-Identifier: GPL-2.0
/* Checks a packet, and puts it into the words of packet.h. */
#include <netinet/ip.h>
#include <string.h>

#include "packet.h"

static void parse_ipv4(struct headers *headers, const __u8 *ip)
{
	headers->from = endpoint_from_bytes(ip + 12, 4);
	headers->to = endpoint_from_bytes(ip + 16, 4);
	headers->ttl = ip[8];
	headers->protocol = ip[9];
	headers->transport = (size_t)(ip[0] & 0xf) * 4;
	headers->end = get16(ip + 2);
	headers->options = headers->transport > 20;
	headers->dont_fragment = get16(ip + 6) & IP_DF;
	headers->more_fragments = get16(ip + 6) & IP_MF;
	headers->fragment_offset = (size_t)(get16(ip + 6) & IP_OFFMASK) * 8;
	headers->fragment = headers->more_fragments || headers->fragment_offset;
	if (sum_bytes(0, ip, headers->transport) != 0xffff)
		fail("a wrong IPv4 header checksum");
}

void parse_extensions(struct headers *headers, const __u8 *ip, size_t size)
{
	while (headers->transport + 8 <= size && !headers->fragment) {
		const __u8 *next = ip + headers->transport;

		switch (headers->protocol) {
		case IPPROTO_HOPOPTS:
		case IPPROTO_ROUTING:
		case IPPROTO_DSTOPTS:
			headers->options = true;
			headers->transport += (size_t)next[1] * 8;
			break;
		case IPPROTO_FRAGMENT:
			headers->fragment = true;
			headers->more_fragments = next[3] & 1;
			headers->fragment_offset = get16(next + 2) & ~7;
			break;
		default:
			return;
		}
		headers->protocol = next[0];
		headers->transport += 8;
	}
}

static void parse_ipv6(struct headers *headers, const __u8 *ip, size_t size)
{
	headers->from = endpoint_from_bytes(ip + 8, 16);
	headers->to = endpoint_from_bytes(ip + 24, 16);
	headers->ttl = ip[7];
	headers->protocol = ip[6];
	headers->transport = 40;
	headers->end = 40 + get16(ip + 4);
	parse_extensions(headers, ip, size);
}

static bool has_ports(const struct headers *headers)
{
	return headers->protocol == IPPROTO_TCP || headers->protocol == IPPROTO_UDP;
}

static void parse_ports(struct headers *headers, const __u8 *bytes, size_t size)
{
	if (has_ports(headers) && !headers->fragment_offset && headers->transport + 4 <= size) {
		headers->from.port = get16(bytes + headers->transport);
		headers->to.port = get16(bytes + headers->transport + 2);
	}
}

struct headers parse_headers(const __u8 *bytes, size_t size)
{
	struct headers headers = {};

	if (size >= 20 && bytes[0] >> 4 == 4)
		parse_ipv4(&headers, bytes);
	else if (size >= 40 && bytes[0] >> 4 == 6)
		parse_ipv6(&headers, bytes, size);
	else
		fail("not an IP packet");

	parse_ports(&headers, bytes, size);
	return headers;
}

static void describe_checksum(const __u8 *bytes, const struct headers *headers, bool partial)
{
	size_t size = headers->end - headers->transport;
	__u16 sum = sum_pseudo_header(&headers->from, &headers->to, headers->protocol, size);
	const __u8 *at = bytes + headers->transport;
	__u16 field = get16(at + checksum_offset(headers->protocol));

	if (!partial && !field && headers->protocol == IPPROTO_UDP)
		say("no-checksum");
	else if (partial ? field != sum : sum_bytes(sum, at, size) != 0xffff)
		say("bad-checksum");
}

static void describe_ends(const struct headers *headers)
{
	if (has_ports(headers))
		say(headers->protocol == IPPROTO_TCP ? "tcp" : "udp");
	else
		say("protocol-%d", headers->protocol);
	say("%s %s", TEXT(&headers->from), TEXT(&headers->to));
}

static void describe_icmp(const struct packet *packet, const struct headers *headers)
{
	const __u8 *at = packet->bytes + headers->transport;
	size_t size = headers->end - headers->transport - 8;
	const struct icmp_kind *kind = icmp_kinds;
	bool ipv4 = is_ipv4(&headers->to);
	struct headers quoted;

	while (kind->type[ipv4] != at[0] || kind->code[ipv4] != at[1]) {
		if (!(++kind)->name) {
			say("icmp %u/%u %s %s", at[0], at[1], TEXT(&headers->from),
			    TEXT(&headers->to));
			return;
		}
	}
	say("icmp %s %s %s", kind->name, TEXT(&headers->from), TEXT(&headers->to));
	if (get16(at + 6))
		say("mtu %u", get16(at + 6));
	describe_checksum(packet->bytes, headers, false);

	say("quoting");
	quoted = parse_headers(at + 8, size);
	describe_ends(&quoted);
	if (quoted.end <= size && !quoted.fragment)
		describe_checksum(at + 8, &quoted, false);
}

static void describe_transport(const struct packet *packet, const struct headers *headers)
{
	const __u8 *at = packet->bytes + headers->transport, *end = packet->bytes + headers->end;
	char flags[sizeof(TCP_FLAGS)] = "-", *flag = flags;

	describe_ends(headers);
	if (headers->protocol == IPPROTO_TCP) {
		for (int bit = 0; TCP_FLAGS[bit]; bit++)
			if (at[13] & 1 << bit)
				*flag++ = TCP_FLAGS[bit];
		say("%s %u %u", flags, get32(at + 4), get32(at + 8));
		at += (size_t)(at[12] >> 4) * 4;
	} else {
		at += 8;
	}
	say("len %td ttl %u", end - at, headers->ttl);
	if (headers->options)
		say("options");
	describe_checksum(packet->bytes, headers,
			  packet->offload.flags & VIRTIO_NET_HDR_F_NEEDS_CSUM);

	while (at + 1 < end && at[1] == (at[0] + 1) % PAYLOAD_PERIOD)
		at++;
	if (at + 1 < end)
		say("other-payload");
}

static void describe_plain(const struct packet *packet, const struct headers *headers)
{
	if (headers->end > packet->size || headers->transport + 8 > headers->end)
		fail("a truncated packet");

	if (headers->fragment) {
		describe_ends(headers);
		say("fragment at %zu", headers->fragment_offset);
	} else if (headers->protocol == IPPROTO_ICMP || headers->protocol == IPPROTO_ICMPV6) {
		describe_icmp(packet, headers);
	} else if (has_ports(headers)) {
		describe_transport(packet, headers);
	} else {
		describe_ends(headers);
	}
	if (packet->offload.gso_type)
		say("gso %u", packet->offload.gso_size);
	if (packet->pieces > 1)
		say("fragments %u", packet->pieces);
}

static void describe_esp(const struct packet *packet, const struct headers *outer)
{
	size_t start = outer->transport + ESP_SIZE;
	const __u8 *trailer = packet->bytes + outer->end - 2;
	struct headers headers = *outer;
	struct packet inner = {};

	if (outer->end > packet->size || start + trailer[0] + 2 > outer->end)
		fail("a truncated ESP packet");
	inner.size = outer->end - 2 - trailer[0] - start;
	memcpy(inner.bytes, packet->bytes + start, inner.size);

	if (trailer[1] == IPPROTO_IPIP || trailer[1] == IPPROTO_IPV6) {
		headers = parse_headers(inner.bytes, inner.size);
		describe_plain(&inner, &headers);
		say("esp %s %s", TEXT(&outer->from), TEXT(&outer->to));
		return;
	}
	headers.protocol = trailer[1];
	headers.transport = 0;
	headers.end = inner.size;
	parse_ports(&headers, inner.bytes, inner.size);
	describe_plain(&inner, &headers);
	say("esp transport");
}

void describe(const struct packet *packet, const struct headers *headers)
{
	if (headers->protocol == IPPROTO_ESP && !headers->fragment)
		describe_esp(packet, headers);
	else
		describe_plain(packet, headers);
}
