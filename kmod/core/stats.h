/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_STATS_H
#define _RINGLB_STATS_H

#include <linux/refcount.h>
#include <linux/u64_stats_sync.h>

#include "core/net.h"
#include "shared/addr.h"

/* One CPU's counters; their owner says how many. Written with BH off. */
struct ringlb_stats {
	struct u64_stats_sync sync;
	u64_stats_t value[];
};

/* Sets of counters in one allocation, since the per-CPU allocator is slow for each call. */
struct ringlb_stats_batch {
	void __percpu *memory;
	refcount_t refs;	/* its maker's, and one for each set that is taken */
	u16 set_size;
	u16 left;
};

struct ringlb_stats_batch *ringlb_stats_batch_alloc(u16 sets, unsigned int n);
struct ringlb_stats __percpu *ringlb_stats_take(struct ringlb_stats_batch *batch);
void ringlb_stats_batch_put(struct ringlb_stats_batch *batch);
void ringlb_stats_sum(const struct ringlb_stats __percpu *stats, u64 *sums, unsigned int n);
u64 ringlb_stats_max(const struct ringlb_stats __percpu *stats, unsigned int i);
int ringlb_stats_init(struct ringlb_net *rn);
void ringlb_stats_free(struct ringlb_net *rn);

void ringlb_count_drop(struct ringlb_net *rn, const struct ringlb_tuple *tuple,
		       enum ringlb_counter cause);
u32 ringlb_drop_age(const struct ringlb_net *rn, enum ringlb_counter cause);

static inline void ringlb_stats_add(struct ringlb_stats __percpu *stats, unsigned int i,
				    unsigned long amount)
{
	struct ringlb_stats *mine = this_cpu_ptr(stats);

	u64_stats_update_begin(&mine->sync);
	u64_stats_add(&mine->value[i], amount);
	u64_stats_update_end(&mine->sync);
}

static inline void ringlb_stats_inc(struct ringlb_stats __percpu *stats, unsigned int i)
{
	ringlb_stats_add(stats, i, 1);
}

/* For a value that is read with ringlb_stats_max(). */
static inline void ringlb_stats_set(struct ringlb_stats __percpu *stats, unsigned int i, u64 value)
{
	struct ringlb_stats *mine = this_cpu_ptr(stats);

	u64_stats_update_begin(&mine->sync);
	u64_stats_set(&mine->value[i], value);
	u64_stats_update_end(&mine->sync);
}

static inline void ringlb_count(struct ringlb_net *rn, enum ringlb_counter what)
{
	ringlb_stats_inc(rn->stats, what);
}

#endif /* _RINGLB_STATS_H */
