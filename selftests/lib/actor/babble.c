// SPDX-License-Identifier: GPL-2.0
/*
 * babble FRONT BACK SEED COUNT FILE CLIENT VIP:PORT [one-way|snat]
 *	Sends COUNT packets of a dozen TCP and UDP flows at a time, a third of them odd
 *	in some way, and the same for the same SEED. Unless it is "one-way", backends
 *	answer what has reached them. FILE gets a line for each frame that comes out, with
 *	every byte but those that are random by design: the IDs of packets that may be
 *	fragmented, what follows an ICMP error's header, and with "snat" the source port.
 */
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "packet.h"

#define TALKS		12
#define SHOWN_BYTES	96	/* a hash stands for the rest */

struct talk {
	int protocol;
	struct endpoint client;
	struct endpoint source, backend;	/* as the backend sees them; no port until it has */
	__u32 next[2];				/* sequence numbers: the client's, the backend's */
	unsigned int age;			/* in packets */
};

struct babble {
	struct wire *wire[2];
	struct endpoint client, vip;
	bool one_way, snat;
	unsigned int seed, step;
	FILE *log;
	struct talk talks[TALKS];
};

enum oddity {
	/* These change the recipe, */
	LAST_HOP, NEXT_TO_LAST_HOP, OPTIONS, NO_CHECKSUM, BAD_CHECKSUM, PARTIAL, MAY_FRAGMENT,
	TAGGED, BRIDGED, AGGREGATE, NEAR_MTU, STRAY, ANY_FLAGS, FRAGMENTS, ERROR,
	/* and these the bytes. */
	DSFIELD, PADDED, SHORT, SHORT_AND_SEALED, BAD_IP_HEADER, BAD_TRANSPORT_HEADER, SCTP,
	ODDITIES
};

static unsigned int below(struct babble *b, unsigned int limit)
{
	return (unsigned int)rand_r(&b->seed) % limit;
}

/* Ports come from a small range, so that some tuples are used again. */
static void begin_talk(struct babble *b, struct talk *talk)
{
	*talk = (struct talk){ .protocol = below(b, 3) ? IPPROTO_TCP : IPPROTO_UDP };
	talk->client = b->client;
	talk->client.addr.s6_addr[15] += below(b, 4);
	talk->client.port = 40000 + below(b, 40);
	talk->next[0] = rand_r(&b->seed) * 2U;
	talk->next[1] = rand_r(&b->seed) * 2U;
	/* Some are first seen in mid-stream. */
	talk->age = below(b, 10) ? 0 : 3;
}

static __u8 next_flags(struct babble *b, const struct talk *talk)
{
	static const __u8 handshake[] = { TH_SYN, TH_SYN | TH_ACK, TH_ACK };

	if (talk->age < ARRAY_SIZE(handshake))
		return handshake[talk->age];
	return below(b, 25) ? TH_ACK : below(b, 3) ? TH_FIN | TH_ACK : TH_RST;
}

static struct recipe next_recipe(struct babble *b, struct talk *talk, bool reply)
{
	struct recipe r = { .protocol = talk->protocol, .ttl = 64 };

	r.from = reply ? talk->backend : talk->client;
	r.to = reply ? talk->source : b->vip;
	r.flags = next_flags(b, talk);
	r.seq = talk->next[reply];
	r.ack = talk->next[!reply];
	r.len = talk->age < 3 ? 0 : below(b, 200);
	return r;
}

static void bend_recipe(struct babble *b, struct recipe *r, enum oddity oddity)
{
	r->ttl = oddity == LAST_HOP ? 1 : oddity == NEXT_TO_LAST_HOP ? 2 : r->ttl;
	r->options = oddity == OPTIONS;
	r->no_checksum = oddity == NO_CHECKSUM && r->protocol == IPPROTO_UDP;
	r->bad_checksum = oddity == BAD_CHECKSUM;
	r->partial = oddity == PARTIAL;
	r->may_fragment = oddity == MAY_FRAGMENT || (oddity == NEAR_MTU && below(b, 2));
	r->vlan = oddity == TAGGED ? 7 : 0;
	r->bridged = oddity == BRIDGED;
	if (oddity == AGGREGATE && r->protocol == IPPROTO_TCP) {
		r->gso = below(b, 2) ? 300 : 1380 + 4 * below(b, 24);
		r->len = 2 * r->gso + below(b, 100);
	}
	if (oddity == NEAR_MTU)
		r->len = 1384 + 4 * below(b, 24) + below(b, 2);
	if (oddity == FRAGMENTS)
		r->len = 2000;
	if (oddity == STRAY)
		r->seq += 1U << below(b, 32);
	if (oddity == ANY_FLAGS)
		r->flags = below(b, 64);
}

static void bend_bytes(struct babble *b, struct packet *p, enum oddity oddity, bool ipv4)
{
	static const __u8 ipv4_fields[] = { 0, 2, 3, 9, 10 }, ipv6_fields[] = { 0, 3, 4, 5 };
	__u8 *ip = p->bytes, value = below(b, 256);
	size_t transport = ipv4 ? 20 : 40;

	if (oddity == DSFIELD && ipv4)
		ip[1] = value;
	else if (oddity == DSFIELD)
		put16(ip, 0x6000 | value << 4);
	else if (oddity == SHORT || oddity == SHORT_AND_SEALED)
		p->size = transport + below(b, p->size - transport);
	else if (oddity == BAD_TRANSPORT_HEADER)
		ip[transport + (below(b, 2) ? 12 : 5)] = value;
	else if (oddity == SCTP)
		ip[ipv4 ? 9 : 6] = IPPROTO_SCTP;
	if (oddity != SHORT)
		craft_seal(p, ipv4);

	if (oddity == BAD_IP_HEADER) {
		ip[ipv4 ? ipv4_fields[below(b, sizeof(ipv4_fields))] :
			  ipv6_fields[below(b, sizeof(ipv6_fields))]] ^= 1 << below(b, 8);
	} else if (oddity == PADDED) {
		memset(ip + p->size, value, 9);
		p->size += 9;
	}
}

/* An error about a packet that went the other way. */
static void send_error(const struct wire *wire, const struct recipe *r)
{
	struct recipe quoted = *r, error = { .from = r->from, .to = r->to, .ttl = 64, .quote = 100 };

	quoted.from = r->to;
	quoted.to = r->from;
	error.protocol = is_ipv4(&r->to) ? IPPROTO_ICMP : IPPROTO_ICMPV6;
	error.kind = &icmp_kinds[1];
	error.quoted = &quoted;
	wire_send(wire, &error);
}

static void send_oddly(struct babble *b, const struct wire *wire, const struct recipe *r,
		       enum oddity oddity)
{
	struct packet whole, piece;

	if (oddity == ERROR) {
		send_error(wire, r);
		return;
	}
	craft(&whole, r);
	if (oddity == FRAGMENTS) {
		for (size_t i = 0; i < 2; i++) {
			craft_fragment(&piece, &whole, r, i, b->step);
			must(wire_write(wire, &piece, r), "write");
		}
		return;
	}
	if (oddity >= DSFIELD && oddity < ODDITIES)
		bend_bytes(b, &whole, oddity, is_ipv4(&r->to));
	must(wire_write(wire, &whole, r), "write");
}

/* Sets a 16-bit field to zero, and leaves its checksum as right or wrong as it was. */
static void blank(__u8 *field, __u8 *checksum)
{
	if (checksum)
		put16(checksum, sum_bytes(get16(checksum), field, 2));
	put16(field, 0);
}

static void blank_random_bytes(struct packet *p, const struct headers *h, bool snat)
{
	__u8 *ip = p->bytes, *transport = ip + h->transport;
	__u8 *checksum = transport + checksum_offset(h->protocol);
	bool ipv4 = is_ipv4(&h->to);

	if (ipv4 && !(get16(ip + 6) & IP_DF))
		blank(ip + 4, ip + 10);
	/* The flow label of the balancer's own reset is a hash of the port. */
	if (!ipv4 && snat)
		put32(ip, get32(ip) & ~0xfffffU);
	if (!ipv4 && ip[6] == IPPROTO_FRAGMENT)
		put32(ip + 44, 0);
	if (h->fragment_offset || transport + 8 > ip + p->size)
		return;
	if (h->protocol == IPPROTO_ICMP || h->protocol == IPPROTO_ICMPV6) {
		put16(checksum, 0);
		memset(transport + 8, 0, ip + p->size - (transport + 8));
	} else if (snat) {
		blank(transport, h->protocol == IPPROTO_UDP && !get16(checksum) ? NULL : checksum);
	}
}

static void log_frame(struct babble *b, const struct wire *wire, const struct packet *p)
{
	const __u8 *link = wire_link(wire);
	__u32 hash = 0;

	for (size_t i = 0; i < p->size; i++)
		hash = hash * 31 + p->bytes[i];
	fprintf(b->log, "  %s %zu %08x ", wire == b->wire[0] ? "front" : "back", p->size, hash);
	fprintf(b->log, "%08x%08x%08x%04x", get32(link), get32(link + 4), get32(link + 8),
		get16(link + 12));
	for (size_t i = 0; i + 4 <= p->size && i < SHOWN_BYTES; i += 4)
		fprintf(b->log, " %08x", get32(p->bytes + i));
	fputc('\n', b->log);
}

/* @talk, if there is one, has just sent a plain request. */
static void listen_to(struct babble *b, bool back, struct talk *talk)
{
	struct packet packet;

	while (wire_read(b->wire[back], &packet, 0)) {
		struct headers headers = parse_headers(packet.bytes, packet.size);

		if (back && talk && !b->one_way && headers.protocol == talk->protocol) {
			talk->source = headers.from;
			talk->backend = headers.to;
		}
		blank_random_bytes(&packet, &headers, back && b->snat);
		log_frame(b, b->wire[back], &packet);
	}
}

static void take_turn(struct babble *b, struct talk *talk)
{
	enum oddity oddity = below(b, 3) ? ODDITIES : below(b, ODDITIES);
	bool reply = talk->age < 3 ? talk->age == 1 : below(b, 2);
	struct recipe r;

	if (reply && !talk->backend.port) {
		talk->next[1] += talk->age++ == 1;
		return;
	}
	r = next_recipe(b, talk, reply);
	bend_recipe(b, &r, oddity);
	fprintf(b->log, "%u: %s of %s, protocol %d, flags %#x, length %u, oddity %d\n", b->step,
		reply ? "reply" : "request", TEXT(&talk->client), r.protocol, r.flags, r.len, oddity);
	send_oddly(b, b->wire[reply], &r, oddity);
	listen_to(b, false, NULL);
	listen_to(b, true, !reply && oddity == ODDITIES ? talk : NULL);

	/* An odd packet is mostly sent again, as if it had been lost. */
	if (oddity != ODDITIES && below(b, 4))
		return;
	talk->next[reply] += r.len + !!(r.flags & (TH_SYN | TH_FIN));
	talk->age++;
}

COMMAND(babble)
{
	struct babble b = {};
	const char *path;
	unsigned long count;

	b.wire[0] = wire_word();
	b.wire[1] = wire_word();
	b.seed = number();
	count = number();
	path = word();
	b.client = endpoint_word();
	b.vip = endpoint_word();
	b.one_way = keyword("one-way");
	b.snat = keyword("snat");
	b.log = fopen(path, "w");
	must(b.log ? 0 : -1, path);

	for (b.step = 0; b.step < count; b.step++) {
		struct talk *talk = &b.talks[below(&b, TALKS)];

		if (!talk->protocol || !below(&b, 25))
			begin_talk(&b, talk);
		take_turn(&b, talk);
	}
	must(fclose(b.log), path);
}
