/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The count of a service's open flows. Every CPU would write it for every new flow, so
 * each gathers a batch first. percpu_counter would do, but a bound needs the exact
 * number for each flow, and that type can give it only by visiting every CPU.
 */
#ifndef _RINGLB_GAUGE_H
#define _RINGLB_GAUGE_H

#include <linux/atomic.h>
#include <linux/percpu.h>

struct ringlb_gauge {
	atomic_t total;
	int batch;			/* 1 while the total must be exact */
	atomic_t __percpu *gathered;	/* atomic, so that another CPU can collect it */
};

int ringlb_gauge_init(struct ringlb_gauge *gauge);
void ringlb_gauge_free(struct ringlb_gauge *gauge);
void ringlb_gauge_keep_exact(struct ringlb_gauge *gauge, bool exact);
u32 ringlb_gauge_sum(const struct ringlb_gauge *gauge);
bool ringlb_gauge_at_most(const struct ringlb_gauge *gauge, u32 limit);

/* BH must be off. */
static inline void ringlb_gauge_add(struct ringlb_gauge *gauge, int change)
{
	atomic_t *gathered = this_cpu_ptr(gauge->gathered);
	/* Fully ordered, and pairs with ringlb_gauge_keep_exact(). */
	int held = atomic_add_return(change, gathered), batch = READ_ONCE(gauge->batch);

	if (unlikely(held >= batch || held <= -batch))
		atomic_add(atomic_xchg(gathered, 0), &gauge->total);
}

/* For a gauge that is kept exact. */
static inline u32 ringlb_gauge_read(const struct ringlb_gauge *gauge)
{
	return max(atomic_read(&gauge->total), 0);
}

#endif /* _RINGLB_GAUGE_H */
