// SPDX-License-Identifier: GPL-2.0
#include <linux/prefetch.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "flow/table.h"

#define MIN_BITS	16	/* 512 KiB */
#define MAX_BITS	27
#define KEYS_PER_FLOW	2
#define SHRINK_BITS	3	/* it shrinks once it is 8 times too large */
#define LONG_CHAIN	24	/* too long for chance: someone may have found the seed */
#define WALK_BUCKETS	256U	/* between chances to yield the CPU */

static u32 bits_of(const struct ringlb_table *table)
{
	return 32 - table->shift;
}

static struct ringlb_table *table_alloc(u32 bits, u32 seed)
{
	struct ringlb_table *table = kzalloc(sizeof(*table), GFP_KERNEL);

	if (!table)
		return NULL;
	table->buckets = kvcalloc(BIT(bits), sizeof(*table->buckets), GFP_KERNEL | __GFP_NOWARN);
	if (!table->buckets) {
		kfree(table);
		return NULL;
	}
	table->shift = 32 - bits;
	table->seed = seed;
	return table;
}

static void table_free(struct ringlb_table *table)
{
	kvfree(table->buckets);
	kfree(table);
}

/* Finds the bucket that answers for @t, and returns its value once it is not locked. */
static __always_inline unsigned long settle(const struct ringlb_table *table,
					    const struct ringlb_tuple *t, unsigned int words,
					    unsigned long **bucket)
{
	unsigned long head;

	for (;;) {
		*bucket = ringlb_bucket(table, t, words);
		head = smp_cond_load_acquire(*bucket, !(VAL & RINGLB_BUCKET_LOCKED));
		if (likely(!(head & RINGLB_BUCKET_MOVED)))
			return head;
		table = rcu_dereference(table->future);
	}
}

/* Others spin while it is held, so even on PREEMPT_RT its holder must keep the CPU. */
static bool bucket_trylock(unsigned long *bucket, unsigned long head)
{
	preempt_disable();
	if (cmpxchg_acquire(bucket, head, head | RINGLB_BUCKET_LOCKED) == head)
		return true;
	preempt_enable();
	return false;
}

static void bucket_unlock(unsigned long *bucket, unsigned long head)
{
	/* Pairs with settle(). */
	smp_store_release(bucket, head);
	preempt_enable();
}

static __always_inline bool push(unsigned long *bucket, unsigned long head, struct ringlb_key *key)
{
	rcu_assign_pointer(key->next, ringlb_chain(head));
	return cmpxchg(bucket, head, (unsigned long)key) == head;
}

static __always_inline struct ringlb_key *insert(struct ringlb_net *rn, struct ringlb_key *key,
						 unsigned int words)
{
	const struct ringlb_table *table = rcu_dereference(rn->table);
	unsigned long *bucket, head;
	struct ringlb_key *other;
	unsigned int length;

	/* A rival with the same tuple would have to change the head, so the cmpxchg would fail. */
	do {
		head = settle(table, &key->tuple, words, &bucket);
		length = 0;
		for (other = ringlb_chain(head); other; other = rcu_dereference(other->next)) {
			if (__ringlb_tuple_equal(&key->tuple, &other->tuple, words))
				return other;
			if (unlikely(++length == LONG_CHAIN) && !xchg(&rn->reseed, 1))
				queue_work(system_dfl_wq, &rn->resize_work);
		}
	} while (!push(bucket, head, key));
	return NULL;
}

/* Apart, so that IPv4 saves fewer registers. */
static noinline struct ringlb_key *insert_ipv6(struct ringlb_net *rn, struct ringlb_key *key)
{
	return insert(rn, key, RINGLB_IPV6_WORDS);
}

/* Returns NULL, or the key that already has the tuple. */
struct ringlb_key *ringlb_key_insert(struct ringlb_net *rn, struct ringlb_key *key)
{
	return ringlb_is_ipv4(key->tuple.words) ? insert(rn, key, RINGLB_IPV4_WORDS) :
						  insert_ipv6(rn, key);
}

/* The key must be in the table, and may not go in again before a grace period. */
void ringlb_key_remove(struct ringlb_net *rn, struct ringlb_key *key)
{
	const struct ringlb_table *table = rcu_dereference(rn->table);
	struct ringlb_key *before, *after;
	unsigned long *bucket, head;

	do
		head = settle(table, &key->tuple, key->tuple.words, &bucket);
	while (!bucket_trylock(bucket, head));

	after = rcu_dereference(key->next);
	before = ringlb_chain(head);
	if (before == key) {
		head = (unsigned long)after;
	} else {
		while (rcu_access_pointer(before->next) != key)
			before = rcu_dereference(before->next);
		rcu_assign_pointer(before->next, after);
	}
	bucket_unlock(bucket, head);
}

/*
 * From the end of the chain backwards. A reader that strays from a moved key into its
 * new chain has then missed only keys that it will find in the future table.
 */
static void move_bucket(unsigned long *bucket, const struct ringlb_table *future)
{
	struct ringlb_key *key, *moved = NULL;
	unsigned long head, *to;

	do
		head = READ_ONCE(*bucket) & ~RINGLB_BUCKET_LOCKED;
	while (!bucket_trylock(bucket, head));

	for (; moved != ringlb_chain(head); moved = key) {
		unsigned long first;

		for (key = ringlb_chain(head); rcu_access_pointer(key->next) != moved;)
			key = rcu_dereference(key->next);
		do
			first = settle(future, &key->tuple, key->tuple.words, &to);
		while (!push(to, first, key));
	}
	bucket_unlock(bucket, RINGLB_BUCKET_MOVED);
}

static void move_all(struct ringlb_table *table, struct ringlb_table *future)
{
	u32 i, end;

	rcu_assign_pointer(table->future, future);
	for (i = 0; i < BIT(bits_of(table)); cond_resched()) {
		rcu_read_lock();
		local_bh_disable();
		for (end = i + WALK_BUCKETS; i < end; i++)
			move_bucket(&table->buckets[i], future);
		local_bh_enable();
		rcu_read_unlock();
	}
}

/* At most one key for each bucket, on average. */
static u32 fitting_bits(const struct ringlb_net *rn, const struct ringlb_table *table)
{
	u32 keys = KEYS_PER_FLOW * atomic_read(&rn->entries), bits = bits_of(table);

	if (fls(keys) <= bits && fls(keys) + SHRINK_BITS > bits)
		return bits;
	return clamp(fls(keys), MIN_BITS, MAX_BITS);
}

/* If memory is short, the chains grow longer until the next try. */
static void resize_work(struct work_struct *work)
{
	struct ringlb_net *rn = container_of(work, struct ringlb_net, resize_work);
	struct ringlb_table *table, *future = NULL;
	u32 bits;

	mutex_lock(&rn->resize_lock);
	table = rcu_dereference_protected(rn->table, lockdep_is_held(&rn->resize_lock));
	bits = fitting_bits(rn, table);
	/* A table that is too small has long chains anyway. */
	if (bits != bits_of(table))
		future = table_alloc(bits, table->seed);
	else if (READ_ONCE(rn->reseed))
		future = table_alloc(bits, get_random_u32());
	if (future) {
		move_all(table, future);
		rcu_assign_pointer(rn->table, future);
	}
	mutex_unlock(&rn->resize_lock);

	if (future) {
		synchronize_rcu();
		table_free(table);
	}
	WRITE_ONCE(rn->reseed, 0);
}

/* Has the table resized, if the number of entries asks for that. */
void ringlb_table_fit(struct ringlb_net *rn)
{
	const struct ringlb_table *table;

	rcu_read_lock();
	table = rcu_dereference(rn->table);
	if (fitting_bits(rn, table) != bits_of(table) && !work_pending(&rn->resize_work))
		queue_work(system_dfl_wq, &rn->resize_work);
	rcu_read_unlock();
}

int ringlb_table_init(struct ringlb_net *rn)
{
	struct ringlb_table *table = table_alloc(MIN_BITS, get_random_u32());

	mutex_init(&rn->resize_lock);
	INIT_WORK(&rn->resize_work, resize_work);
	RCU_INIT_POINTER(rn->table, table);
	return table ? 0 : -ENOMEM;
}

void ringlb_table_free(struct ringlb_net *rn)
{
	cancel_work_sync(&rn->resize_work);
	table_free(rcu_dereference_protected(rn->table, true));
}

static bool visit_chain(struct ringlb_net *rn, struct ringlb_key *key, ringlb_visit_fn *visit,
			void *arg)
{
	bool enough = false;

	/* The last key is the one that every flow has in the table. */
	for (; key; key = rcu_dereference(key->next))
		if (key->tuple.kind == ringlb_flow_last(ringlb_key_flow(key)))
			enough |= visit(rn, ringlb_key_flow(key), arg);
	return enough;
}

/**
 * ringlb_walk_batch - visit the next few flows
 * @rn: the namespace
 * @walk: how far the walk has come
 * @visit: called for each flow
 * @arg: passed to @visit
 *
 * A flow that is in the table for the whole walk is visited. If the table shrinks
 * or gets a new seed meanwhile, it may be visited twice.
 *
 * Context: may sleep.
 * Return: false once the walk is over.
 */
bool ringlb_walk_batch(struct ringlb_net *rn, struct ringlb_walk *walk, ringlb_visit_fn *visit,
		       void *arg)
{
	const struct ringlb_table *table;
	bool enough = false;
	u32 i, first, end;

	mutex_lock(&rn->resize_lock);
	rcu_read_lock();
	table = rcu_dereference(rn->table);
	if (walk->seed != table->seed)
		*walk = (struct ringlb_walk){ .seed = table->seed };
	first = walk->hash >> table->shift;
	end = min_t(u32, first + WALK_BUCKETS, BIT(bits_of(table)));

	local_bh_disable();
	for (i = first; i < end && !enough; i++) {
		struct ringlb_key *key = ringlb_chain(READ_ONCE(table->buckets[i]));

		if (!key)
			continue;
		/* In a large table, each key is a cache miss. */
		prefetch(ringlb_chain(READ_ONCE(table->buckets[min(i + 8, end - 1)])));
		enough = visit_chain(rn, key, visit, arg);
	}
	local_bh_enable();

	walk->hash = (u64)i << table->shift;
	rcu_read_unlock();
	mutex_unlock(&rn->resize_lock);
	cond_resched();
	return walk->hash <= U32_MAX;
}
