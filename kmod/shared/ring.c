// SPDX-License-Identifier: GPL-2.0
#include "shared/ring.h"

#define IPV6_GROUPS	8
#define RESCHED_EVERY	4096

static unsigned int ipv6_group(const __be32 *addr, unsigned int i)
{
	return ntohl(addr[i / 2]) >> (i % 2 ? 0 : 16) & 0xffff;
}

/* RFC 5952 text. %pI6c and inet_ntop() each add dotted forms of their own. */
static int format_ipv6(char *text, int size, const __be32 *addr)
{
	unsigned int i, run = 0, gap = 1, gap_end = 0;
	const char *colon = "";
	int len = 0;

	for (i = 0; i < IPV6_GROUPS; i++) {
		run = ipv6_group(addr, i) ? 0 : run + 1;
		if (run > gap) {
			gap = run;
			gap_end = i + 1;
		}
	}
	for (i = 0; i < IPV6_GROUPS; i++) {
		if (i + gap == gap_end) {
			len += snprintf(text + len, size - len, "::");
			i += gap - 1;
			colon = "";
			continue;
		}
		len += snprintf(text + len, size - len, "%s%x", colon,
				ipv6_group(addr, i));
		colon = ":";
	}
	return len;
}

/* The identity of a backend that has no id: its address as people write it. */
void ringlb_identity(char identity[RINGLB_ID_SIZE], const __be32 *addr,
		     unsigned int words, u16 port)
{
	u32 ip = ntohl(addr[0]);
	int len = 0;

	if (words == RINGLB_IPV4_WORDS) {
		len = snprintf(identity, RINGLB_ID_SIZE, "%u.%u.%u.%u", ip >> 24,
			       ip >> 16 & 0xff, ip >> 8 & 0xff, ip & 0xff);
	} else if (port) {
		identity[len++] = '[';
		len += format_ipv6(identity + len, RINGLB_ID_SIZE - len, addr);
		identity[len++] = ']';
	} else {
		len = format_ipv6(identity, RINGLB_ID_SIZE, addr);
	}
	if (port)
		snprintf(identity + len, RINGLB_ID_SIZE - len, ":%u", port);
}

void ringlb_claim_init(struct ringlb_claim *claim, const char *identity,
		       u32 seed, u32 vnodes)
{
	u32 key[RINGLB_ID_SIZE / 4] = {};
	u32 i, len = strnlen(identity, RINGLB_ID_SIZE - 1);

	for (i = 0; i < len; i++)
		key[i / 4] |= (u32)(u8)identity[i] << (24 - 8 * (i % 4));

	/* With 32 bits, 3% of the largest services would have twin backends. */
	claim->digest[0] = jhash2(key, (len + 3) / 4, seed);
	claim->digest[1] = jhash2(key, (len + 3) / 4, ~seed);
	claim->vnodes = vnodes;
}

/* Four to eight vnodes to a slot: at most one byte of index for each vnode. */
static u32 index_bits(u32 vnodes)
{
	u32 bits = 1;

	while (8U << bits <= vnodes)
		bits++;
	return bits;
}

size_t ringlb_ring_size(u32 vnodes)
{
	size_t slots = (size_t)1 << index_bits(vnodes);

	return sizeof(struct ringlb_ring) + (slots + 1) * sizeof(u32) +
	       (size_t)vnodes * (sizeof(u32) + sizeof(u16));
}

static void breathe(u32 step)
{
	if (step % RESCHED_EVERY == 0)
		cond_resched();
}

static u32 batch_end(u32 start, u32 end)
{
	return end - start > RESCHED_EVERY ? start + RESCHED_EVERY : end;
}

/* Clears the index, and returns its number of slots. */
static u32 lay_out(struct ringlb_ring *ring, u32 vnodes)
{
	u32 i, slots = 1U << index_bits(vnodes);

	ring->count = vnodes;
	ring->shift = 32 - index_bits(vnodes);
	ring->position = ring->index + slots + 1;
	ring->owner = (u16 *)(ring->position + vnodes);

	for (i = 0; i <= slots; i += RESCHED_EVERY) {
		memset(ring->index + i, 0, (batch_end(i, slots + 1) - i) * sizeof(u32));
		cond_resched();
	}
	return slots;
}

static void count_vnodes(struct ringlb_ring *ring, struct ringlb_claim claim)
{
	u32 i, shift = ring->shift;

	for (i = 0; i < claim.vnodes; i++) {
		ring->index[ringlb_claim_position(&claim, i) >> shift]++;
		breathe(i);
	}
}

/* Fills slots from their ends, which leaves the index at their starts. */
static void deal_vnodes(struct ringlb_ring *ring, struct ringlb_claim claim,
			u16 owner)
{
	u32 i, shift = ring->shift;

	for (i = 0; i < claim.vnodes; i++) {
		u32 position = ringlb_claim_position(&claim, i);
		u32 at = --ring->index[position >> shift];

		ring->position[at] = position;
		ring->owner[at] = owner;
		breathe(i);
	}
}

/* Insertion is linear here, as no vnode leaves its slot, and it is stable. */
static void sort_slots(u32 *positions, u16 *owners, u32 count)
{
	u32 i, at;

	for (i = 1; i < count; i++) {
		u32 position = positions[i];
		u16 owner = owners[i];

		for (at = i; at && positions[at - 1] > position; at--) {
			positions[at] = positions[at - 1];
			owners[at] = owners[at - 1];
		}
		positions[at] = position;
		owners[at] = owner;
		breathe(i);
	}
}

/**
 * ringlb_ring_build - lay out a ring with a counting sort on its own index
 * @ring: ringlb_ring_size() bytes for the sum of the claims' vnodes
 * @claims: in strcmp() order of identity, which is what breaks ties
 * @n: how many, at most RINGLB_MAX_BACKENDS
 *
 * Context: may sleep. Needs no memory but @ring.
 */
void ringlb_ring_build(struct ringlb_ring *ring,
		       const struct ringlb_claim *claims, unsigned int n)
{
	u32 i, slots, count = 0;

	for (i = 0; i < n; i++)
		count += claims[i].vnodes;
	slots = lay_out(ring, count);

	for (i = 0; i < n; i++)
		count_vnodes(ring, claims[i]);
	for (i = 1; i <= slots; i++) {
		ring->index[i] += ring->index[i - 1];
		breathe(i);
	}
	while (n--)
		deal_vnodes(ring, claims[n], (u16)n);
	sort_slots(ring->position, ring->owner, count);
}

/* Appends at @at those of @old's vnodes, from @from up to @to, that have an heir. */
static u32 carry_over(struct ringlb_ring *ring, size_t at, const struct ringlb_ring *old,
		      size_t from, size_t to, const u16 *heirs)
{
	const u32 *old_positions = old->position;
	const u16 *old_owners = old->owner;
	u32 *positions = ring->position, *ends = ring->index + 1, shift = ring->shift;
	u16 *owners = ring->owner;

	while (from < to) {
		size_t end = batch_end(from, to);

		for (; from < end; from++) {
			u32 position = old_positions[from];
			u16 heir = heirs[old_owners[from]];

			if (heir == RINGLB_NO_HEIR)
				continue;
			positions[at] = position;
			owners[at] = heir;
			ends[position >> shift] = ++at;
		}
		cond_resched();
	}
	return at;
}

/* How many of @old's vnodes go before that of claim @owner at @position. */
static u32 vnodes_before(const struct ringlb_ring *old, const u16 *heirs, u32 position, u16 owner)
{
	u32 i = ringlb_ring_rank(old, position);

	while (i < old->count && old->position[i] == position &&
	       (heirs[old->owner[i]] < owner || heirs[old->owner[i]] == RINGLB_NO_HEIR))
		i++;
	return i;
}

/**
 * ringlb_ring_merge - make what ringlb_ring_build() would, from an earlier ring
 * @ring: ringlb_ring_size() bytes for @vnodes
 * @vnodes: the sum of the new claims' vnodes
 * @old: the earlier ring
 * @heirs: the new number of each of its claims, or RINGLB_NO_HEIR if it has changed
 * @fresh: the ring of the new claims, with the vnodes of those heirs left out
 *
 * Context: may sleep.
 */
void ringlb_ring_merge(struct ringlb_ring *ring, u32 vnodes, const struct ringlb_ring *old,
		       const u16 *heirs, const struct ringlb_ring *fresh)
{
	u32 i, at = 0, from = 0, slots = lay_out(ring, vnodes);

	for (i = 0; i < fresh->count; i++) {
		u32 position = fresh->position[i];
		u32 to = vnodes_before(old, heirs, position, fresh->owner[i]);

		at = carry_over(ring, at, old, from, to, heirs);
		from = to;
		ring->position[at] = position;
		ring->owner[at] = fresh->owner[i];
		ring->index[(position >> ring->shift) + 1] = ++at;
		breathe(i);
	}
	carry_over(ring, at, old, from, old->count, heirs);

	/* An empty slot ends where it starts. */
	for (i = 1; i <= slots; i++) {
		if (!ring->index[i])
			ring->index[i] = ring->index[i - 1];
		breathe(i);
	}
}
