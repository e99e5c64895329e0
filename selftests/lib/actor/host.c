// SPDX-License-Identifier: GPL-2.0
/*
 * sysctl NS KEY=VALUE...
 *	KEY is a path under /proc/sys/net.
 * pin_xdp NAME PATH
 *	Loads an XDP program that passes everything, and pins it.
 * unload
 *	Removes the module, trying again for as long as it is in use.
 * fail_nth N COMMAND...
 *	Runs COMMAND with its N-th allocation failing, on a kernel that can inject
 *	faults. Answers with COMMAND's words, then "done" or "failed", then
 *	"injected" or "not-reached".
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/bpf.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actor.h"

static __thread bool away;
static int home;

static void __attribute__((constructor)) remember_home(void)
{
	home = open("/proc/self/ns/net", O_RDONLY);
}

void netns_leave(void)
{
	if (away)
		setns(home, CLONE_NEWNET);
	away = false;
}

void netns_enter(const char *name)
{
	char path[PATH_MAX];
	int fd, result;

	if (!strcmp(name, ".")) {
		netns_leave();
		return;
	}
	snprintf(path, sizeof(path), "/run/netns/%s", name);
	fd = must(open(path, O_RDONLY), path);
	result = setns(fd, CLONE_NEWNET);
	close(fd);
	must(result, "setns");
	away = true;
}

COMMAND(sysctl)
{
	netns_enter(word());
	while (more_words()) {
		const char *setting = word();
		int key = strcspn(setting, "=");
		char path[PATH_MAX];
		int fd, result;

		if (!setting[key])
			fail("'%s' has no value", setting);
		snprintf(path, sizeof(path), "/proc/sys/net/%.*s", key, setting);
		fd = must(open(path, O_WRONLY), path);
		result = dprintf(fd, "%s", setting + key + 1);
		close(fd);
		must(result, setting);
	}
}

COMMAND(pin_xdp)
{
	static const struct bpf_insn pass[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = XDP_PASS },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr load, pin;
	int result;

	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_XDP;
	load.insns = (__u64)pass;
	load.insn_cnt = ARRAY_SIZE(pass);
	load.license = (__u64)"GPL";
	snprintf(load.prog_name, sizeof(load.prog_name), "%s", word());

	memset(&pin, 0, sizeof(pin));
	pin.pathname = (__u64)word();
	pin.bpf_fd = must(syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load)), "load");
	result = syscall(SYS_bpf, BPF_OBJ_PIN, &pin, sizeof(pin));
	close(pin.bpf_fd);
	must(result, "pin");
}

COMMAND(unload)
{
	long deadline = now_ms() + patience;

	while (syscall(SYS_delete_module, "ringlb", O_NONBLOCK)) {
		if (errno != EAGAIN || now_ms() > deadline)
			must(-1, "delete_module");
		usleep(1000);
	}
}

COMMAND(fail_nth)
{
	unsigned long nth = number();
	int fd = must(open("/proc/thread-self/fail-nth", O_RDWR), "fail-nth");
	char left = '?';
	bool done;

	must(dprintf(fd, "%lu", nth), "fail-nth");
	done = execute_rest();
	must(pread(fd, &left, 1, 0), "fail-nth");
	must(write(fd, "0", 1), "fail-nth");
	close(fd);
	say("%s %s", done ? "done" : "failed", left == '0' ? "injected" : "not-reached");
}
