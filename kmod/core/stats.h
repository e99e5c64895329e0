/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_STATS_H
#define _RINGLB_STATS_H

#include <linux/u64_stats_sync.h>

#include "core/net.h"
#include "shared/addr.h"

/* One CPU's counters; their owner says how many. Written with BH off. */
struct ringlb_stats {
	struct u64_stats_sync sync;
	u64_stats_t value[];
};

struct ringlb_stats __percpu *ringlb_stats_alloc(unsigned int n);
u64 ringlb_stats_read(const struct ringlb_stats __percpu *stats, unsigned int i);
int ringlb_stats_init(struct ringlb_net *rn);
void ringlb_stats_free(struct ringlb_net *rn);

void ringlb_count_drop(struct ringlb_net *rn, const struct ringlb_tuple *tuple,
		       enum ringlb_counter cause);

static inline void ringlb_stats_inc(struct ringlb_stats __percpu *stats,
				    unsigned int i)
{
	struct ringlb_stats *mine = this_cpu_ptr(stats);

	u64_stats_update_begin(&mine->sync);
	u64_stats_inc(&mine->value[i]);
	u64_stats_update_end(&mine->sync);
}

static inline void ringlb_count(struct ringlb_net *rn, enum ringlb_counter what)
{
	ringlb_stats_inc(rn->stats, what);
}

#endif /* _RINGLB_STATS_H */
