// SPDX-License-Identifier: GPL-2.0
/* The sender of raw frames, and the programs for the ends of their veth. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "inject.h"

char licence[] SEC("license") = "GPL";

struct injection injection;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct injected);
} frames SEC(".maps");

/* A page comes back as the balancer left it, so the whole frame is written each time. */
SEC("xdp") int inject(struct xdp_md *context)
{
	__u32 *data = (void *)(long)context->data, index = injection.next++;
	const __u32 *frame = bpf_map_lookup_elem(&frames, &index);

	if (!frame || (void *)data + INJECT_BYTES > (void *)(long)context->data_end)
		return XDP_ABORTED;
	__builtin_memcpy(data, frame, INJECT_BYTES);
	return bpf_redirect(injection.ifindex, 0);
}

SEC("xdp") int drop(struct xdp_md *context)
{
	return XDP_DROP;
}

SEC("xdp") int pass(struct xdp_md *context)
{
	return XDP_PASS;
}
