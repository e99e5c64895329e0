// SPDX-License-Identifier: GPL-2.0
/*
 * Attach Katran's XDP program with one IPv4 service, filling its maps as its
 * own library would. Its options are the defaults.
 *
 *   katran OBJECT DEVICE tcp|udp VIP PORT BACKEND...
 */
#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RING_SLOTS	65537
#define LRU_FLOWS	200000
#define FIRST_BACKEND	1	/* Katran takes 0 for an empty slot */

static struct bpf_object *object;

static struct bpf_map *find_map(const char *name)
{
	struct bpf_map *map = bpf_object__find_map_by_name(object, name);

	if (!map)
		errx(1, "this version of Katran has no map '%s'", name);
	return map;
}

static void put(const char *name, const void *key, size_t key_size, const void *value,
		size_t value_size)
{
	if (bpf_map__update_elem(find_map(name), key, key_size, value, value_size, BPF_ANY))
		err(1, "%s", name);
}

#define PUT(name, key, value)	put(name, &(key), sizeof(key), &(value), sizeof(value))

static void load(const char *path)
{
	const struct bpf_map *model;
	__u32 cpu = 0;
	int flows;

	object = bpf_object__open(path);
	if (!object)
		err(1, "%s", path);
	/* With a table of its own, a CPU does not use the slower one that all share. */
	model = find_map("fallback_cache");
	flows = bpf_map_create(BPF_MAP_TYPE_LRU_HASH, "flows", bpf_map__key_size(model),
			       bpf_map__value_size(model), LRU_FLOWS, NULL);
	/* Two arrays are cut to what one service needs, which only saves time in loading. */
	if (flows < 0 || bpf_map__set_inner_map_fd(find_map("lru_mapping"), dup(flows)) ||
	    bpf_map__set_max_entries(find_map("ch_rings"), RING_SLOTS) ||
	    bpf_map__set_max_entries(find_map("server_id_map"), 1) || bpf_object__load(object))
		err(1, "%s", path);
	PUT("lru_mapping", cpu, flows);
}

static void read_address(const char *text, __be32 *address)
{
	if (inet_pton(AF_INET, text, address) != 1)
		errx(1, "'%s' is not an IPv4 address", text);
}

static void add_service(const char *protocol, const char *vip, const char *port)
{
	struct {
		__be32 address[4];
		__be16 port;
		__u8 protocol;
		__u8 padding;
	} key = {
		.port = htons(strtoul(port, NULL, 10)),
		.protocol = strcmp(protocol, "tcp") ? IPPROTO_UDP : IPPROTO_TCP,
	};
	const __u8 router[8] = { 2, 0, 0, 0, 0, 2 };
	const __u32 flags_and_number[2] = {}, router_at = 0;

	read_address(vip, key.address);
	PUT("vip_map", key, flags_and_number);
	PUT("ctl_array", router_at, router);
}

/* A packet costs the same whichever backend a slot names, so they are dealt in turn. */
static void add_backends(char *const addresses[], __u32 count)
{
	static __u32 slots[RING_SLOTS], owners[RING_SLOTS];
	__u32 size = RING_SLOTS;

	for (__u32 i = 0; i < count; i++) {
		__be32 address_and_flags[5] = {};
		__u32 number = FIRST_BACKEND + i;

		read_address(addresses[i], address_and_flags);
		PUT("reals", number, address_and_flags);
	}
	for (__u32 i = 0; i < RING_SLOTS; i++) {
		slots[i] = i;
		owners[i] = FIRST_BACKEND + i % count;
	}
	if (bpf_map_update_batch(bpf_map__fd(find_map("ch_rings")), slots, owners, &size, NULL))
		err(1, "ch_rings");
}

int main(int argc, char **argv)
{
	const struct bpf_program *program;

	if (argc < 7)
		errx(1, "usage: katran OBJECT DEVICE tcp|udp VIP PORT BACKEND...");
	load(argv[1]);
	add_service(argv[3], argv[4], argv[5]);
	add_backends(&argv[6], argc - 6);
	program = bpf_object__find_program_by_name(object, "balancer_ingress");
	if (!program || bpf_xdp_attach((int)if_nametoindex(argv[2]), bpf_program__fd(program),
				       XDP_FLAGS_DRV_MODE, NULL))
		err(1, "%s", argv[2]);
	return 0;
}
