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

	return sizeof(struct ringlb_ring) + (slots + 2) * sizeof(u32) +
	       (size_t)vnodes * (sizeof(u32) + sizeof(u16));
}

static u32 batch_end(u32 start, u32 end)
{
	return end - start > RESCHED_EVERY ? start + RESCHED_EVERY : end;
}

static void fill(u32 *words, u8 byte, u32 count)
{
	u32 i;

	for (i = 0; i < count; i += RESCHED_EVERY) {
		memset(words + i, byte, (batch_end(i, count) - i) * sizeof(u32));
		cond_resched();
	}
}

/* Returns the number of slots in the index. */
static u32 lay_out(struct ringlb_ring *ring, u32 vnodes)
{
	u32 slots = 1U << index_bits(vnodes);

	ring->count = vnodes;
	ring->shift = 32 - index_bits(vnodes);
	ring->position = ring->index + slots + 1;
	ring->position[vnodes] = U32_MAX;
	ring->owner = (u16 *)(ring->position + vnodes + 1);
	return slots;
}

/* Leaves the claim's positions in @hashed, and counts them in their slots. */
static void count_vnodes(struct ringlb_ring *ring, struct ringlb_claim claim, u32 *hashed)
{
	u32 *index = ring->index, shift = ring->shift;
	size_t i = 0, end;

	while (i < claim.vnodes) {
		for (end = batch_end(i, claim.vnodes); i < end; i++) {
			u32 position = ringlb_claim_position(&claim, i);

			hashed[i] = position;
			index[position >> shift]++;
		}
		cond_resched();
	}
}

/*
 * Fills slots from their ends, which leaves the index at their starts. A vnode moves
 * up past the lower ones of its slot. What follows the slot stops it, since that is
 * higher, or U32_MAX where nothing has been dealt yet.
 */
static void deal_vnodes(struct ringlb_ring *ring, const u32 *hashed, u32 count, u16 owner)
{
	u32 *index = ring->index, *positions = ring->position, shift = ring->shift;
	u16 *owners = ring->owner;
	size_t i = 0, end, at;

	while (i < count) {
		for (end = batch_end(i, count); i < end; i++) {
			u32 position = hashed[i];

			for (at = --index[position >> shift]; positions[at + 1] < position; at++) {
				positions[at] = positions[at + 1];
				owners[at] = owners[at + 1];
			}
			positions[at] = position;
			owners[at] = owner;
		}
		cond_resched();
	}
}

/**
 * ringlb_ring_build - lay out a ring with a counting sort on its own index
 * @ring: ringlb_ring_size() bytes for the sum of the claims' vnodes
 * @claims: in strcmp() order of identity, which is what breaks ties
 * @n: how many, at most RINGLB_MAX_BACKENDS
 * @scratch: a word for each vnode, so that none is hashed twice
 *
 * Context: may sleep.
 */
void ringlb_ring_build(struct ringlb_ring *ring, const struct ringlb_claim *claims,
		       unsigned int n, u32 *scratch)
{
	u32 i, end, slots, count = 0, sum = 0;

	for (i = 0; i < n; i++)
		count += claims[i].vnodes;
	slots = lay_out(ring, count);
	fill(ring->index, 0, slots + 1);
	fill(ring->position, 0xff, count);

	for (i = 0; i < n; scratch += claims[i++].vnodes)
		count_vnodes(ring, claims[i], scratch);
	for (i = 0; i <= slots; cond_resched())
		for (end = batch_end(i, slots + 1); i < end; i++) {
			sum += ring->index[i];
			ring->index[i] = sum;
		}
	while (n--) {
		scratch -= claims[n].vnodes;
		deal_vnodes(ring, scratch, claims[n].vnodes, (u16)n);
	}
}

struct merge {
	struct ringlb_ring *ring;
	const struct ringlb_ring *old;
	const struct ringlb_ring_edit *edit;
	u32 from;	/* the next vnode to read */
	u32 at;		/* the next to write */
	u32 slot;	/* the next of the index */
};

static void copy_vnodes(struct merge *merge, u32 count)
{
	const u16 *from = merge->old->owner + merge->from, *heirs = merge->edit->heirs;
	u16 *to = merge->ring->owner + merge->at;
	size_t i;

	memcpy(merge->ring->position + merge->at, merge->old->position + merge->from,
	       count * sizeof(u32));
	if (merge->edit->renumbers)
		for (i = 0; i < count; i++)
			to[i] = heirs[from[i]];
	else
		memcpy(to, from, count * sizeof(u16));
	merge->from += count;
	merge->at += count;
}

/* Takes over the old ring up to its vnode @to, and its index up to and with @slot. */
static void carry_over(struct merge *merge, u32 to, u32 slot)
{
	u32 *index = merge->ring->index, moved_by = merge->at - merge->from;
	const u32 *old_index = merge->old->index;
	size_t i = merge->slot, end;

	for (; merge->from < to; cond_resched())
		copy_vnodes(merge, batch_end(merge->from, to) - merge->from);
	for (; i <= slot; cond_resched())
		for (end = batch_end(i, slot + 1); i < end; i++)
			index[i] = old_index[i] + moved_by;
	merge->slot = i;
}

/* Leaves out the next old vnode at @position that has no heir. */
static void drop_vnode(struct merge *merge, u32 position)
{
	const struct ringlb_ring *old = merge->old;
	u32 i = ringlb_ring_rank(old, position);

	while (i < merge->from || merge->edit->heirs[old->owner[i]] != RINGLB_NO_HEIR)
		i++;
	carry_over(merge, i, position >> old->shift);
	merge->from++;
}

/* Old vnodes that go are passed over here if they tie with it, so it returns how many. */
static u32 add_vnode(struct merge *merge, u32 position, u16 owner)
{
	const struct ringlb_ring *old = merge->old;
	u32 i = ringlb_ring_rank(old, position), dropped = 0;

	for (i = i > merge->from ? i : merge->from;
	     i < old->count && old->position[i] == position; i++) {
		u16 heir = merge->edit->heirs[old->owner[i]];

		if (heir != RINGLB_NO_HEIR && heir > owner)
			break;
		if (heir == RINGLB_NO_HEIR) {
			drop_vnode(merge, position);
			dropped++;
		}
	}
	carry_over(merge, i, position >> old->shift);
	merge->ring->position[merge->at] = position;
	merge->ring->owner[merge->at++] = owner;
	return dropped;
}

/* Whether a ring of @vnodes has an index of the same size as @old. */
bool ringlb_ring_can_merge(const struct ringlb_ring *old, u32 vnodes)
{
	return index_bits(old->count) == index_bits(vnodes);
}

/**
 * ringlb_ring_merge - make what ringlb_ring_build() would, by copying most of a ring
 * @ring: ringlb_ring_size() bytes for the new claims, which ringlb_ring_can_merge() allows
 * @old: the earlier ring
 * @edit: what differs
 *
 * Context: may sleep.
 */
void ringlb_ring_merge(struct ringlb_ring *ring, const struct ringlb_ring *old,
		       const struct ringlb_ring_edit *edit)
{
	const struct ringlb_ring *gone = edit->gone, *fresh = edit->fresh;
	u32 slots = lay_out(ring, old->count - gone->count + fresh->count);
	struct merge merge = { .ring = ring, .old = old, .edit = edit };
	u32 dropped = 0, added = 0;

	while (dropped < gone->count || added < fresh->count) {
		/* In a tie the new one goes first, and takes care of the others. */
		if (added < fresh->count && fresh->position[added] <= gone->position[dropped]) {
			dropped += add_vnode(&merge, fresh->position[added], fresh->owner[added]);
			added++;
		} else {
			drop_vnode(&merge, gone->position[dropped++]);
		}
	}
	carry_over(&merge, old->count, slots);
}
