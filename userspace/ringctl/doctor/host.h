/* SPDX-License-Identifier: GPL-2.0 */
/* This host's devices and settings, read once, in the caller's network namespace. */
#ifndef RINGCTL_HOST_H
#define RINGCTL_HOST_H

#include <net/if.h>

#include "client/routing.h"

enum rp_filter {
	RP_FILTER_OFF,
	RP_FILTER_STRICT,
	RP_FILTER_LOOSE,
};

struct device {
	u32 index;
	char name[IF_NAMESIZE];
	u32 mtu;
	bool up;
	bool loopback;
	bool carrier;
	bool forwards_ipv4;		/* what comes in by it */
	enum rp_filter rp_filter;	/* in force */
};

struct host {
	struct routing routing;
	struct device *devices;		/* by index */
	size_t count;
	bool forwards_ipv4;
	bool forwards_ipv6;
};

int host_read(struct host *host, struct error *err);
void host_free(struct host *host);
/* NULL if there is none. */
const struct device *host_device(const struct host *host, u32 index);
bool device_has_lro(const struct device *device);

/* @path is under /proc/sys/net. 0 if there is no such setting. */
u64 host_setting(const char *path);
/* Whether a module is loaded. Asking its netlink interface would load it. */
bool host_has_module(const char *name);

#endif
