// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "core/stats.h"

#define CREATE_TRACE_POINTS
#include "core/trace.h"

/* After the namespace's counters come the jiffies of their last drops. */
#define LAST_DROP(counter)	(__RINGLB_COUNT_MAX + (counter))

static size_t set_size(unsigned int n)
{
	return sizeof(struct ringlb_stats) + n * sizeof(u64_stats_t);
}

static struct ringlb_stats __percpu *init_set(struct ringlb_stats __percpu *stats)
{
	int cpu;

	for_each_possible_cpu(cpu)
		u64_stats_init(&per_cpu_ptr(stats, cpu)->sync);
	return stats;
}

/* Each of the @sets has @n counters. */
struct ringlb_stats_batch *ringlb_stats_batch_alloc(u16 sets, unsigned int n)
{
	struct ringlb_stats_batch *batch = kmalloc(sizeof(*batch), GFP_KERNEL);

	if (!batch)
		return NULL;
	batch->memory = __alloc_percpu(sets * set_size(n), __alignof__(struct ringlb_stats));
	if (!batch->memory) {
		kfree(batch);
		return NULL;
	}
	refcount_set(&batch->refs, 1);
	batch->set_size = set_size(n);
	batch->left = sets;
	return batch;
}

/* A set must be left. It lasts until its taker puts the batch. */
struct ringlb_stats __percpu *ringlb_stats_take(struct ringlb_stats_batch *batch)
{
	refcount_inc(&batch->refs);
	return init_set(batch->memory + --batch->left * batch->set_size);
}

/* @batch may be NULL. */
void ringlb_stats_batch_put(struct ringlb_stats_batch *batch)
{
	if (!batch || !refcount_dec_and_test(&batch->refs))
		return;
	free_percpu(batch->memory);
	kfree(batch);
}

static u64 read_one(const struct ringlb_stats *one, unsigned int i)
{
	unsigned int start;
	u64 value;

	do {
		start = u64_stats_fetch_begin(&one->sync);
		value = u64_stats_read(&one->value[i]);
	} while (u64_stats_fetch_retry(&one->sync, start));
	return value;
}

/* The first @n counters at once: stepping from CPU to CPU costs more than reading them. */
void ringlb_stats_sum(const struct ringlb_stats __percpu *stats, u64 *sums, unsigned int n)
{
	unsigned int i;
	int cpu;

	memset(sums, 0, n * sizeof(*sums));
	for_each_possible_cpu(cpu) {
		const struct ringlb_stats *one = per_cpu_ptr(stats, cpu);

		for (i = 0; i < n; i++)
			sums[i] += read_one(one, i);
	}
}

u64 ringlb_stats_max(const struct ringlb_stats __percpu *stats, unsigned int i)
{
	u64 most = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		most = max(most, read_one(per_cpu_ptr(stats, cpu), i));
	return most;
}

int ringlb_stats_init(struct ringlb_net *rn)
{
	rn->stats = __alloc_percpu(set_size(LAST_DROP(__RINGLB_COUNT_MAX)),
				   __alignof__(struct ringlb_stats));
	if (!rn->stats)
		return -ENOMEM;
	init_set(rn->stats);
	return 0;
}

void ringlb_stats_free(struct ringlb_net *rn)
{
	free_percpu(rn->stats);
}

/* Every drop comes this way, so each has a counter and can be traced. */
void ringlb_count_drop(struct ringlb_net *rn, const struct ringlb_tuple *tuple,
		       enum ringlb_counter cause)
{
	ringlb_count(rn, cause);
	ringlb_stats_set(rn->stats, LAST_DROP(cause), get_jiffies_64());
	trace_ringlb_drop(tuple, cause);
}

/* In milliseconds; U32_MAX for none, or one too long ago. */
u32 ringlb_drop_age(const struct ringlb_net *rn, enum ringlb_counter cause)
{
	u64 when = ringlb_stats_max(rn->stats, LAST_DROP(cause));

	return when ? min_t(u64, jiffies64_to_msecs(get_jiffies_64() - when), U32_MAX) : U32_MAX;
}
