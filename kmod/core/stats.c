// SPDX-License-Identifier: GPL-2.0
#include "core/stats.h"

#define CREATE_TRACE_POINTS
#include "core/trace.h"

struct ringlb_stats __percpu *ringlb_stats_alloc(unsigned int n)
{
	struct ringlb_stats __percpu *stats;
	int cpu;

	stats = __alloc_percpu(sizeof(*stats) + n * sizeof(u64_stats_t),
			       __alignof__(*stats));
	if (!stats)
		return NULL;
	for_each_possible_cpu(cpu)
		u64_stats_init(&per_cpu_ptr(stats, cpu)->sync);
	return stats;
}

u64 ringlb_stats_read(const struct ringlb_stats __percpu *stats, unsigned int i)
{
	unsigned int start;
	u64 sum = 0, value;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct ringlb_stats *one = per_cpu_ptr(stats, cpu);

		do {
			start = u64_stats_fetch_begin(&one->sync);
			value = u64_stats_read(&one->value[i]);
		} while (u64_stats_fetch_retry(&one->sync, start));
		sum += value;
	}
	return sum;
}

int ringlb_stats_init(struct ringlb_net *rn)
{
	rn->stats = ringlb_stats_alloc(__RINGLB_COUNT_MAX);
	return rn->stats ? 0 : -ENOMEM;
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
	trace_ringlb_drop(tuple, cause);
}
