// SPDX-License-Identifier: GPL-2.0
#include "client/xdp.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/if_link.h>
#include <unistd.h>

#include "syntax/words.h"

#define PROGRAM_NAME	RINGLB_GENL_NAME
#define KFUNC_NAME	"bpf_ringlb_xdp"
#define MODULE_BTF	"/sys/kernel/btf/" RINGLB_GENL_NAME
#define GOES_ON		"; the fast path at ingress works without it"

/* The program that a device runs. */
struct attached {
	int ifindex;
	u32 id;			/* 0 for none */
	char name[BPF_OBJ_NAME_LEN];
	int descriptor;		/* open only if it is ours, else -1 */
};

static struct text driver_said;

/* libbpf gives a driver's reason for a refusal only to its log. */
__attribute__((format(printf, 2, 0)))
static int keep_reason(enum libbpf_print_level level, const char *format, va_list arguments)
{
	static const char prefix[] = "libbpf: Kernel error message: ";
	char line[sizeof(driver_said)];

	vsnprintf(line, sizeof(line), format, arguments);
	line[strcspn(line, "\n")] = '\0';
	if (!strncmp(line, prefix, strlen(prefix)))
		driver_said = text_of("%s", line + strlen(prefix));
	return 0;
}

/* Reports errno, or the kernel's own sentence if there was one. */
static int cannot(struct error *err, const char *what)
{
	int number = errno;

	return failure(err, number, "cannot %s: %s%s", what,
		       *driver_said.s ? driver_said.s : strerror(number),
		       number == EPERM ? "; run this as root, or with sudo" : "");
}

static int inspect(int ifindex, struct attached *now, struct error *err)
{
	LIBBPF_OPTS(bpf_xdp_query_opts, query);
	struct bpf_prog_info info = {};
	u32 size = sizeof(info);
	int descriptor;

	libbpf_set_print(keep_reason);
	driver_said = (struct text){};
	if (bpf_xdp_query(ifindex, 0, &query))
		return cannot(err, "ask for a device's XDP program");
	*now = (struct attached){ ifindex, query.drv_prog_id ?: query.skb_prog_id, "", -1 };
	if (!now->id)
		return 0;

	descriptor = bpf_prog_get_fd_by_id(now->id);
	if (descriptor < 0)
		return cannot(err, "look at a device's XDP program");
	if (!bpf_obj_get_info_by_fd(descriptor, &info, &size))
		memcpy(now->name, info.name, sizeof(now->name));
	if (query.drv_prog_id && !strcmp(now->name, PROGRAM_NAME))
		now->descriptor = descriptor;
	else
		close(descriptor);
	return 0;
}

/* Fails if the device runs someone else's program. */
static int inspect_named(const char *device, struct attached *now, struct error *err)
{
	int ifindex = (int)if_nametoindex(device);

	if (!ifindex)
		return mistake(err, "there is no device " WORD "; 'ip link' names them", device);
	if (inspect(ifindex, now, err))
		return -1;
	if (now->id && now->descriptor < 0)
		return failure(err, EBUSY,
			       "%s runs another XDP program ('%s', id %u), which is left alone; its owner must detach it",
			       device, now->name, now->id);
	return 0;
}

/* Returns a descriptor for the module's type information, or -1 with errno set. */
static int open_module_btf(void)
{
	u32 id = 0;

	while (!bpf_btf_get_next_id(id, &id)) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
		int descriptor = bpf_btf_get_fd_by_id(id);
		u32 size = sizeof(info);

		/* It has gone since it was listed. */
		if (descriptor < 0)
			continue;
		if (!bpf_obj_get_info_by_fd(descriptor, &info, &size) && info.kernel_btf &&
		    !strcmp(name, RINGLB_GENL_NAME))
			return descriptor;
		close(descriptor);
	}
	return -1;
}

/* Returns the kfunc's id among the module's types, which continue the kernel's, or -1. */
static int find_kfunc(struct error *err)
{
	struct btf *kernel, *module;
	int id;

	if (access(MODULE_BTF, F_OK))
		return failure(err, EOPNOTSUPP,
			       "XDP needs the module's BTF, and it has none: build it with pahole installed, against headers that include vmlinux, as Debian's do from 6.12 on" GOES_ON);
	kernel = btf__load_vmlinux_btf();
	module = kernel ? btf__parse_raw_split(MODULE_BTF, kernel) : NULL;
	id = module ? btf__find_by_name_kind(module, KFUNC_NAME, BTF_KIND_FUNC) :
		      cannot(err, "read the module's BTF");
	if (module && id < 0)
		id = failure(err, EOPNOTSUPP,
			     "the running module has no XDP: it is older than this ringctl, or the kernel is older than 6.9" GOES_ON);
	btf__free(module);
	btf__free(kernel);
	return id;
}

/*
 * Returns a descriptor for the program, or -1. It is this line, which is too
 * short to be worth a BPF compiler:
 *
 *	return (r = bpf_ringlb_xdp(context)) >= 0 ? r : bpf_redirect(-r, 0);
 */
static int load_program(struct error *err)
{
	enum { MODULE_SLOT = 1 };	/* of fd_array; 0 would mean the kernel itself */
	int kfunc = find_kfunc(err), btf[MODULE_SLOT + 1] = {}, program;
	const struct bpf_insn code[] = {
		{ BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_KFUNC_CALL, .off = MODULE_SLOT, .imm = kfunc },
		{ BPF_JMP32 | BPF_JSLT | BPF_K, .dst_reg = BPF_REG_0, .off = 1, .imm = 0 },
		{ BPF_JMP | BPF_EXIT },
		{ BPF_ALU | BPF_MOV | BPF_X, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_0 },
		{ BPF_ALU | BPF_NEG, .dst_reg = BPF_REG_1 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_2, .imm = 0 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_redirect },
		{ BPF_JMP | BPF_EXIT },
	};
	/* Without this flag, a driver refuses the program when a frame may exceed a page. */
	LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_XDP_HAS_FRAGS, .fd_array = btf);

	if (kfunc < 0)
		return -1;
	btf[MODULE_SLOT] = open_module_btf();
	if (btf[MODULE_SLOT] < 0)
		return cannot(err, "open the module's BTF");
	program = bpf_prog_load(BPF_PROG_TYPE_XDP, PROGRAM_NAME, "GPL", code, ARRAY_SIZE(code),
				&options);
	if (program < 0)
		program = cannot(err, "load the XDP program");
	close(btf[MODULE_SLOT]);
	return program;
}

static int refused(const char *device, struct error *err)
{
	/* A driver that has XDP may give this number too, with a reason of its own. */
	if (errno == EOPNOTSUPP && (!*driver_said.s || strstr(driver_said.s, "native mode")))
		return failure(err, EOPNOTSUPP, "the driver of %s has no native XDP" GOES_ON, device);
	return cannot(err, text_of("attach the XDP program to %s", device).s);
}

int xdp_attach(const char *device, bool dry_run, struct error *err)
{
	struct attached now;
	int program, result = 0;

	if (inspect_named(device, &now, err))
		return -1;
	if (now.id)
		return close(now.descriptor);

	program = load_program(err);
	if (program < 0)
		return -1;
	/* Attached over netlink, it needs no process and no pinned file to stay. */
	if (!dry_run && bpf_xdp_attach(now.ifindex, program,
				       XDP_FLAGS_DRV_MODE | XDP_FLAGS_UPDATE_IF_NOEXIST, NULL))
		result = refused(device, err);
	close(program);
	return result;
}

int xdp_detach(const char *device, bool dry_run, struct error *err)
{
	LIBBPF_OPTS(bpf_xdp_attach_opts, only_ours);
	struct attached now;
	int result = 0;

	if (inspect_named(device, &now, err))
		return -1;
	if (!now.id)
		return 0;

	only_ours.old_prog_fd = now.descriptor;
	if (!dry_run && bpf_xdp_detach(now.ifindex, XDP_FLAGS_DRV_MODE | XDP_FLAGS_REPLACE, &only_ours))
		result = cannot(err, text_of("detach the XDP program from %s", device).s);
	close(now.descriptor);
	return result;
}

int xdp_list(struct xdp_device **devices, size_t *count, struct error *err)
{
	struct if_nameindex *all = if_nameindex();
	int result = 0;

	*devices = NULL;
	*count = 0;
	if (!all)
		return failure(err, errno, "cannot list the devices: %s", strerror(errno));
	for (const struct if_nameindex *each = all; each->if_index && !result; each++) {
		struct attached now;

		result = inspect((int)each->if_index, &now, err);
		if (result || now.descriptor < 0)
			continue;
		close(now.descriptor);
		*devices = grow(*devices, *count, sizeof(**devices));
		snprintf((*devices)[(*count)++].name, IF_NAMESIZE, "%s", each->if_name);
	}
	if_freenameindex(all);
	if (result) {
		free(*devices);
		*devices = NULL;
		*count = 0;
	}
	return result;
}
