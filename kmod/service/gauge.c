// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>

#include "service/gauge.h"
#include "service/memory.h"

#define BATCH	64

int ringlb_gauge_init(struct ringlb_gauge *gauge)
{
	gauge->batch = BATCH;
	gauge->gathered = alloc_percpu_gfp(atomic_t, RINGLB_GFP);
	return gauge->gathered ? 0 : -ENOMEM;
}

void ringlb_gauge_free(struct ringlb_gauge *gauge)
{
	free_percpu(gauge->gathered);
}

/* Under the net's lock. */
void ringlb_gauge_keep_exact(struct ringlb_gauge *gauge, bool exact)
{
	int batch = exact ? 1 : BATCH, cpu;

	if (batch == gauge->batch)
		return;
	/* A CPU that adds meanwhile either sees the new batch, or has its count collected. */
	smp_store_mb(gauge->batch, batch);
	for_each_possible_cpu(cpu)
		atomic_add(atomic_xchg(per_cpu_ptr(gauge->gathered, cpu), 0), &gauge->total);
}

u32 ringlb_gauge_sum(const struct ringlb_gauge *gauge)
{
	int sum = atomic_read(&gauge->total), cpu;

	for_each_possible_cpu(cpu)
		sum += atomic_read(per_cpu_ptr(gauge->gathered, cpu));
	return max(sum, 0);
}

/* Visits every CPU only if the total is too near @limit to tell. */
bool ringlb_gauge_at_most(const struct ringlb_gauge *gauge, u32 limit)
{
	u32 total = ringlb_gauge_read(gauge), doubt = BATCH * num_possible_cpus();

	if (total + doubt <= limit || total > limit + doubt)
		return total <= limit;
	return ringlb_gauge_sum(gauge) <= limit;
}
