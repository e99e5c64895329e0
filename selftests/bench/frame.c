// SPDX-License-Identifier: GPL-2.0
#include "frame.h"

#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CLIENT_SEQ	1000
#define SERVER_SEQ	5000

static const struct kind kinds[] = {
	{ "udp",	IPPROTO_UDP, 0, 0, 0 },
	{ "syn",	IPPROTO_TCP, TH_SYN, CLIENT_SEQ, 0 },
	{ "syn-ack",	IPPROTO_TCP, TH_SYN | TH_ACK, SERVER_SEQ, CLIENT_SEQ + 1 },
	{ "client-ack",	IPPROTO_TCP, TH_ACK, CLIENT_SEQ + 1, SERVER_SEQ + 1 },
	{ "server-ack",	IPPROTO_TCP, TH_ACK, SERVER_SEQ + 1, CLIENT_SEQ + 1 },
};

const struct kind *find_kind(const char *name)
{
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(kinds[i].name, name))
			return &kinds[i];
	errx(1, "there is no kind of packet '%s'", name);
}

static uint32_t sum(const void *data, size_t length)
{
	const uint8_t *byte = data;
	uint32_t total = 0;

	for (size_t i = 0; i < length; i += 2)
		total += byte[i] << 8 | byte[i + 1];
	return total;
}

/* Never zero, which to UDP would mean that there is no checksum. */
static uint16_t fold(uint32_t total)
{
	return htons(0xffff - total % 0xffff);
}

static size_t transport_length(const struct kind *kind)
{
	return kind->protocol == IPPROTO_TCP ? sizeof(struct tcphdr) :
					       sizeof(struct udphdr) + UDP_PAYLOAD;
}

static void fill_transport(union transport *l4, const struct kind *kind,
			   char *const word[], uint32_t address_sum)
{
	size_t length = transport_length(kind);
	uint32_t pseudo = address_sum + kind->protocol + length;

	/* TCP has its ports in the same place. */
	l4->udp.uh_sport = htons(strtoul(word[1], NULL, 10));
	l4->udp.uh_dport = htons(strtoul(word[3], NULL, 10));
	if (kind->protocol == IPPROTO_UDP) {
		l4->udp.uh_ulen = htons(length);
		l4->udp.uh_sum = fold(pseudo + sum(l4, length));
		return;
	}
	l4->tcp.th_seq = htonl(kind->seq);
	l4->tcp.th_ack = htonl(kind->ack);
	l4->tcp.th_off = length / 4;
	l4->tcp.th_flags = kind->flags;
	l4->tcp.th_win = htons(0xffff);
	l4->tcp.th_sum = fold(pseudo + sum(l4, length));
}

static uint32_t read_address(int family, const char *text, void *address)
{
	if (inet_pton(family, text, address) != 1)
		errx(1, "'%s' is not an address", text);
	return sum(address, family == AF_INET ? 4 : 16);
}

static void fill_ipv4(struct frame *frame, const struct kind *kind, char *const word[])
{
	struct ip *ip = &frame->v4.ip;
	size_t length = sizeof(*ip) + transport_length(kind);

	frame->length = ETH_HLEN + length;
	frame->eth.ether_type = htons(ETHERTYPE_IP);
	ip->ip_v = 4;
	ip->ip_hl = sizeof(*ip) / 4;
	ip->ip_len = htons(length);
	ip->ip_off = htons(IP_DF);
	ip->ip_ttl = IPDEFTTL;
	ip->ip_p = kind->protocol;
	fill_transport(&frame->v4.l4, kind, word,
		       read_address(AF_INET, word[0], &ip->ip_src) +
		       read_address(AF_INET, word[2], &ip->ip_dst));
	ip->ip_sum = fold(sum(ip, sizeof(*ip)));
}

static void fill_ipv6(struct frame *frame, const struct kind *kind, char *const word[])
{
	struct ip6_hdr *ip = &frame->v6.ip;

	frame->length = ETH_HLEN + sizeof(*ip) + transport_length(kind);
	frame->eth.ether_type = htons(ETHERTYPE_IPV6);
	ip->ip6_vfc = 6 << 4;
	ip->ip6_plen = htons(transport_length(kind));
	ip->ip6_hlim = IPDEFTTL;
	ip->ip6_nxt = kind->protocol;
	fill_transport(&frame->v6.l4, kind, word,
		       read_address(AF_INET6, word[0], &ip->ip6_src) +
		       read_address(AF_INET6, word[2], &ip->ip6_dst));
}

static void fill_frame(struct frame *frame, const struct kind *kind, char *line)
{
	static const uint8_t rig_mac[ETH_ALEN] = { 2, 0, 0, 0, 0, 1 };
	char *word[4];

	for (int i = 0; i < 4; i++) {
		word[i] = strsep(&line, " ");
		if (!word[i])
			errx(1, "a line is not 'SOURCE PORT DESTINATION PORT'");
	}
	memset(frame, 0, sizeof(*frame));
	memcpy(frame->eth.ether_dhost, rig_mac, ETH_ALEN);
	if (strchr(word[0], ':'))
		fill_ipv6(frame, kind, word);
	else
		fill_ipv4(frame, kind, word);
}

struct frame *read_frames(const char *path, const struct kind *kind, size_t *count)
{
	FILE *file = fopen(path, "r");
	struct frame *frames = NULL;
	size_t room = 0;
	char line[128];

	if (!file)
		err(1, "%s", path);
	for (*count = 0; fgets(line, sizeof(line), file); ++*count) {
		if (*count == room) {
			room = 2 * room + 1024;
			frames = reallocarray(frames, room, sizeof(*frames));
			if (!frames)
				err(1, "%s", path);
		}
		fill_frame(&frames[*count], kind, line);
	}
	fclose(file);
	return frames;
}
