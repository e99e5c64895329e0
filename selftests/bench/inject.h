/* SPDX-License-Identifier: GPL-2.0 */
/* What inject.c hands to its half in rig.bpf.c. */
#ifndef BENCH_INJECT_H
#define BENCH_INJECT_H

#include <linux/types.h>

#define INJECT_BYTES	60	/* of every frame: Ethernet's least, to which a card pads */

struct injected {
	__u8 bytes[INJECT_BYTES];
} __attribute__((aligned(8)));

struct injection {
	__u32 ifindex;
	__u32 next;		/* the index in the map 'frames' */
};

#endif
