// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

#include "core/net.h"
#include "uapi/ringlb.h"

#define RAM_PER_FLOW		4096
#define RAM_PER_RING_BYTE	4

unsigned int ringlb_net_id __read_mostly;

static u64 ram_bytes(void)
{
	return (u64)totalram_pages() << PAGE_SHIFT;
}

u32 ringlb_max_flows(u32 configured)
{
	return configured ?: min_t(u64, ram_bytes() / RAM_PER_FLOW,
				   RINGLB_MAX_FLOWS);
}

u64 ringlb_max_ring_memory(u64 configured)
{
	return configured ?: ram_bytes() / RAM_PER_RING_BYTE;
}
