/* SPDX-License-Identifier: GPL-2.0 */
/* A change that does not fit in memory is refused. It never calls the OOM killer. */
#ifndef _RINGLB_MEMORY_H
#define _RINGLB_MEMORY_H

#include <linux/gfp.h>

/* For what a change allocates: fail, rather than kill a process. */
#define RINGLB_GFP	(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

bool ringlb_memory_allows(u64 taken, u64 more);

#endif /* _RINGLB_MEMORY_H */
