/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hash table of keys. rhashtable would do, but it writes three shared cache
 * lines for each key that goes in: a count, and its bucket twice. This writes one.
 *
 * A key goes in at the head of its chain, with one cmpxchg. Taking one out locks
 * the bucket. To resize, a worker locks each bucket in turn, moves its keys to the
 * future table, and marks it as moved. All of these need RCU, and writers BH off.
 */
#ifndef _RINGLB_TABLE_H
#define _RINGLB_TABLE_H

#include "flow/flow.h"

/* The low bits of a bucket. The rest point to its first key. */
#define RINGLB_BUCKET_LOCKED	1UL
#define RINGLB_BUCKET_MOVED	2UL

struct ringlb_table {
	unsigned long *buckets;
	u32 shift;	/* the hash's top bits pick the bucket, so that a resize keeps the order */
	u32 seed;	/* secret, and apart from any ring's */
	struct ringlb_table __rcu *future;
};

static __always_inline unsigned long *ringlb_bucket(const struct ringlb_table *table,
						    const struct ringlb_tuple *t,
						    unsigned int words)
{
	u32 hash = ringlb_is_ipv4(words) ?
		   jhash_3words(t->raw[0], t->raw[1], t->raw[2], table->seed) :
		   jhash2(t->raw, ARRAY_SIZE(t->raw), table->seed);

	return &table->buckets[hash >> table->shift];
}

static __always_inline struct ringlb_key *ringlb_chain(unsigned long bucket)
{
	return (struct ringlb_key *)(bucket & ~(RINGLB_BUCKET_LOCKED | RINGLB_BUCKET_MOVED));
}

/* Inline, for the lookups that every packet makes. */
static __always_inline struct ringlb_key *__ringlb_key_find(struct ringlb_net *rn,
							    const struct ringlb_tuple *t,
							    unsigned int words)
{
	const struct ringlb_table *table = rcu_dereference(rn->table);
	struct ringlb_key *key;

	do {
		for (key = ringlb_chain(READ_ONCE(*ringlb_bucket(table, t, words))); key;
		     key = rcu_dereference(key->next))
			if (__ringlb_tuple_equal(t, &key->tuple, words))
				return key;
		/* Pairs with move_bucket(): a key that the chain has lost is in the future. */
		smp_rmb();
		table = rcu_dereference(table->future);
	} while (unlikely(table));
	return NULL;
}

int ringlb_table_init(struct ringlb_net *rn);
void ringlb_table_free(struct ringlb_net *rn);
void ringlb_table_fit(struct ringlb_net *rn);
struct ringlb_key *ringlb_key_insert(struct ringlb_net *rn, struct ringlb_key *key);
void ringlb_key_remove(struct ringlb_net *rn, struct ringlb_key *key);

/* A place in a walk over all flows. It starts as zeros. */
struct ringlb_walk {
	u64 hash;	/* the lowest that is still to come */
	u32 seed;
};

/* Runs under RCU with BH off. Returns true to end the batch soon. */
typedef bool ringlb_visit_fn(struct ringlb_net *rn, struct ringlb_flow *flow, void *arg);

bool ringlb_walk_batch(struct ringlb_net *rn, struct ringlb_walk *walk, ringlb_visit_fn *visit,
		       void *arg);

#endif /* _RINGLB_TABLE_H */
