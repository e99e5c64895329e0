/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Packets as words. craft.c makes a packet from them, and describe.c turns one
 * back into the same words, after checking its checksums and its payload.
 *
 *	tcp FROM TO FLAGS SEQ ACK [len N] [ttl N] [DETAIL]...
 *	udp FROM TO [len N] [ttl N] [DETAIL]...
 *	icmp KIND FROM TO [mtu N] [quote BYTES] quoting PACKET
 *
 * FLAGS are letters of FSRPA, or "-". KIND is too-big, ttl, port, host, network
 * or redirect. A description of TCP or UDP always has len and ttl; one of a quoted
 * packet ends after TO. An aggregate too long for its IP header has a length of zero
 * there, as in BIG TCP. The details are:
 *
 *	options		IPv4 options, or a chain of IPv6 extension headers
 *	no-checksum	a UDP checksum of zero
 *	bad-checksum	a wrong TCP or UDP checksum
 *	gso SIZE	an aggregate of segments with this much payload
 *	fragments N	described: it came in N pieces
 *	esp FROM TO	inside an ESP tunnel, with SPI 1 and no cipher or signature
 *	esp transport	the same in transport mode
 *
 * and, only in a packet to be sent:
 *
 *	fragments LIST	send these pieces, such as 2,0,1, of FRAGMENT_SIZE bytes each
 *	partial		leave the checksum to the device, as a local sender does
 *	verified	say that the device has checked the checksum
 *	linear BYTES	put the rest of the frame in pages; it must be over a page long
 *	may-fragment	clear IPv4's DF bit
 *	tos N		IPv4's type of service
 *	jumbo		give such an IPv6 aggregate a jumbo header, as older kernels do
 *	vlan ID		tag the frame
 *	bridged		address the frame to a host other than the balancer
 */
#ifndef PACKET_H
#define PACKET_H

#include <linux/virtio_net.h>

#include "actor.h"

#define PACKET_SIZE	69632
#define FRAGMENT_SIZE	1200
#define PAYLOAD_PERIOD	251
#define ESP_SIZE	8
#define TCP_FLAGS	"FSRPA"

/* What the words say. */
struct recipe {
	struct endpoint from, to;
	int protocol;
	__u32 seq, ack, len;
	__u8 flags, ttl, tos;
	__u16 gso, linear, vlan;
	bool options, no_checksum, bad_checksum, partial, verified, may_fragment, bridged, jumbo;
	const char *fragments;

	enum { ESP_NONE, ESP_TUNNEL, ESP_TRANSPORT } esp;
	struct endpoint esp_from, esp_to;

	const struct icmp_kind *kind;
	__u32 mtu, quote;
	const struct recipe *quoted;
};

/* From the IP header on. */
struct packet {
	size_t size;
	struct virtio_net_hdr offload;
	unsigned int pieces;
	__u8 bytes[PACKET_SIZE];
};

/* What the headers of a packet say. */
struct headers {
	struct endpoint from, to;
	int protocol;
	__u8 ttl;
	size_t transport, end;	/* offsets */
	bool options, fragment, more_fragments, dont_fragment;
	size_t fragment_offset;
};

struct icmp_kind {
	const char *name;
	__u8 type[2], code[2];	/* IPv6, then IPv4 */
};

extern const struct icmp_kind icmp_kinds[];

static inline __u16 get16(const __u8 *at)
{
	return at[0] << 8 | at[1];
}

static inline __u32 get32(const __u8 *at)
{
	return (__u32)get16(at) << 16 | get16(at + 2);
}

static inline void put16(__u8 *at, __u16 value)
{
	at[0] = value >> 8;
	at[1] = value;
}

static inline void put32(__u8 *at, __u32 value)
{
	put16(at, value >> 16);
	put16(at + 2, value);
}

/* The ones' complement sum, not yet inverted. */
__u16 sum_bytes(__u32 sum, const __u8 *bytes, size_t size);
__u16 sum_pseudo_header(const struct endpoint *from, const struct endpoint *to, int protocol,
			size_t size);
size_t checksum_offset(int protocol);

/* Reads the rest of the line. */
void recipe_words(struct recipe *recipe);
void craft(struct packet *packet, const struct recipe *recipe);
/* The ICMP error of @recipe, about any packet. */
void craft_error(struct packet *packet, const struct recipe *recipe, const struct packet *quoted);
void craft_fragment(struct packet *piece, const struct packet *whole, const struct recipe *recipe,
		    size_t index, __u16 id);
/* Makes the IP header agree with packet->size. */
void craft_seal(struct packet *packet, bool ipv4);

struct headers parse_headers(const __u8 *bytes, size_t size);
/* Steps over IPv6 extension headers, but no further than a fragment header. */
void parse_extensions(struct headers *headers, const __u8 *ip, size_t size);
void describe(const struct packet *packet, const struct headers *headers);

/* wire.c */
struct wire;
struct wire *wire_word(void);
/* Returns what write() does. */
long wire_write(const struct wire *wire, const struct packet *packet, const struct recipe *recipe);
/* The Ethernet header of the last frame that was read. */
const __u8 *wire_link(const struct wire *wire);
void wire_send(const struct wire *wire, const struct recipe *recipe);
bool wire_read(struct wire *wire, struct packet *packet, long timeout);

#endif /* PACKET_H */
