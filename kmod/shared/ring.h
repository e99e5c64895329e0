/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The mapping of flows to backends, as docs/ring.md defines it. It is a format:
 * no result may change. This code is also compiled into userspace.
 */
#ifndef _RINGLB_RING_H
#define _RINGLB_RING_H

#ifdef __KERNEL__
#include <linux/jhash.h>
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include "util/kernel_shim.h"
#endif

#include "uapi/ringlb.h"

/* An address is given as its 32-bit words: this many of them. */
#define RINGLB_IPV4_WORDS	1
#define RINGLB_IPV6_WORDS	4

/* In place of a claim's number. */
#define RINGLB_NO_HEIR		0xffff

/* All that the ring knows of a backend. */
struct ringlb_claim {
	u32 digest[2];
	u32 vnodes;
};

struct ringlb_ring {
	u32 count;
	u32 shift;	/* of a point, to give its slot in the index */
	u32 *position;	/* ascending, then U32_MAX */
	u16 *owner;	/* the number of each vnode's claim */
	u32 index[];	/* each slot's first vnode, then count */
};

/* How a ring differs from an earlier one. A claim that changes both goes and comes. */
struct ringlb_ring_edit {
	const struct ringlb_ring *gone;		/* of the old claims that go */
	const struct ringlb_ring *fresh;	/* of the new claims that come */
	const u16 *heirs;	/* each old claim's new number, or RINGLB_NO_HEIR if it goes */
	bool renumbers;		/* some claim that stays gets another number */
};

void ringlb_identity(char identity[RINGLB_ID_SIZE], const __be32 *addr,
		     unsigned int words, u16 port);
void ringlb_claim_init(struct ringlb_claim *claim, const char *identity,
		       u32 seed, u32 vnodes);

size_t ringlb_ring_size(u32 vnodes);
void ringlb_ring_build(struct ringlb_ring *ring, const struct ringlb_claim *claims,
		       unsigned int n, u32 *scratch);
bool ringlb_ring_can_merge(const struct ringlb_ring *old, u32 vnodes);
void ringlb_ring_merge(struct ringlb_ring *ring, const struct ringlb_ring *old,
		       const struct ringlb_ring_edit *edit);

static inline u32 ringlb_claim_position(const struct ringlb_claim *claim, u32 i)
{
	return jhash_3words(i, claim->digest[0], claim->digest[1], 0);
}

static inline u32 ringlb_source_point(const __be32 *client, unsigned int words,
				      u32 seed)
{
	u32 key[RINGLB_IPV6_WORDS];
	unsigned int i;

	for (i = 0; i < words; i++)
		key[i] = ntohl(client[i]);
	return jhash2(key, words, seed);
}

static inline u32 ringlb_flow_point(const __be32 *client, const __be32 *vip,
				    unsigned int words, u16 client_port,
				    u16 port, u8 protocol, u32 seed)
{
	u32 key[2 * RINGLB_IPV6_WORDS + 2];
	unsigned int i, n = 0;

	for (i = 0; i < words; i++)
		key[n++] = ntohl(client[i]);
	for (i = 0; i < words; i++)
		key[n++] = ntohl(vip[i]);
	key[n++] = (u32)client_port << 16 | port;
	key[n++] = protocol;
	return jhash2(key, n, seed);
}

/* How many vnodes lie before @point. */
static inline u32 ringlb_ring_rank(const struct ringlb_ring *ring, u32 point)
{
	u32 slot = point >> ring->shift;
	u32 i = ring->index[slot], end = ring->index[slot + 1];

	while (i < end && ring->position[i] < point)
		i++;
	return i;
}

/* The first vnode at or after @point. The ring must not be empty. */
static inline u32 ringlb_ring_find(const struct ringlb_ring *ring, u32 point)
{
	u32 i = ringlb_ring_rank(ring, point);

	return i == ring->count ? 0 : i;
}

static inline u32 ringlb_ring_next(const struct ringlb_ring *ring, u32 i)
{
	return i + 1 == ring->count ? 0 : i + 1;
}

static inline u32 ringlb_ring_prev(const struct ringlb_ring *ring, u32 i)
{
	return (i ? i : ring->count) - 1;
}

#endif /* _RINGLB_RING_H */
