// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/rcupdate.h>
#include <linux/sizes.h>

#include "service/memory.h"

/* A small change is always tried, so that a host short of memory can still be drained. */
#define SMALL_CHANGE	SZ_1M

/* A larger one leaves the rest of the host this part of its RAM, up to a limit. */
#define RESERVE_PART	16
#define MAX_RESERVE	SZ_256M

static bool is_available(u64 bytes)
{
	unsigned long reserve = min(totalram_pages() / RESERVE_PART, MAX_RESERVE / PAGE_SIZE);

	return (bytes >> PAGE_SHIFT) + reserve <= si_mem_available();
}

/*
 * May a change that has @taken some bytes allocate @more? RINGLB_GFP alone is
 * not enough: vmalloc() does not promise to honour it, and after a change that
 * only just fits, someone else's next allocation would call the OOM killer.
 */
bool ringlb_memory_allows(u64 taken, u64 more)
{
	if (taken + more <= SMALL_CHANGE || is_available(more))
		return true;
	/* The rings that the last change replaced may be waiting for a grace period. */
	rcu_barrier();
	return is_available(more);
}
