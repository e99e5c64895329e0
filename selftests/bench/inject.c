// SPDX-License-Identifier: GPL-2.0
/*
 * Send raw IPv4 frames, one for each line 'SOURCE PORT DESTINATION PORT' of a
 * file, and print the nanoseconds that it took. They reach the far end of a
 * veth as they would come from a card: in pages, with no sk_buff yet.
 *
 *   inject OBJECT DEVICE KIND FILE    OBJECT is rig.bpf.o
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "frame.h"
#include "inject.h"

#define BATCH	32	/* well within a veth's queue of 256 */

static void store_frames(int map, const struct frame *frames, size_t count)
{
	struct injected *slots = mmap(NULL, count * sizeof(*slots), PROT_WRITE, MAP_SHARED, map, 0);

	if (slots == MAP_FAILED)
		err(1, "the map of frames");
	for (size_t i = 0; i < count; i++) {
		if (frames[i].length > INJECT_BYTES)
			errx(1, "a frame of %d bytes is too long", frames[i].length);
		memcpy(slots[i].bytes, &frames[i].eth, frames[i].length);
	}
}

static struct bpf_object *load(const char *path, const char *device, size_t count)
{
	struct injection injection = { .ifindex = if_nametoindex(device) };
	struct bpf_object *object = bpf_object__open(path);

	if (!injection.ifindex)
		err(1, "%s", device);
	if (!object ||
	    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "frames"), count) ||
	    bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".bss"), &injection,
				       sizeof(injection)) ||
	    bpf_object__load(object))
		err(1, "%s", path);
	return object;
}

int main(int argc, char **argv)
{
	static const struct injected blank;
	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = &blank, .data_size_in = INJECT_BYTES,
		    .flags = BPF_F_TEST_XDP_LIVE_FRAMES, .batch_size = BATCH);
	struct bpf_object *object;
	struct frame *frames;
	size_t count;

	if (argc != 5)
		errx(1, "usage: inject OBJECT DEVICE KIND FILE");
	frames = read_frames(argv[4], find_kind(argv[3]), &count);
	object = load(argv[1], argv[2], count);
	store_frames(bpf_object__find_map_fd_by_name(object, "frames"), frames, count);
	free(frames);

	run.repeat = (int)count;
	if (bpf_prog_test_run_opts(bpf_program__fd(bpf_object__find_program_by_name(object, "inject")),
				   &run))
		err(1, "cannot send");
	/* The kernel's own mean for a frame: the call also sleeps, for grace periods. */
	printf("%zu\n", count * run.duration);
	return 0;
}
