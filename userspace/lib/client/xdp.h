/* SPDX-License-Identifier: GPL-2.0 */
/* The module's XDP program, on the devices of the caller's network namespace. */
#ifndef RINGLB_XDP_H
#define RINGLB_XDP_H

#include <net/if.h>

#include "util/base.h"

struct xdp_device {
	char name[IF_NAMESIZE];
};

/* The devices that run it. The caller frees @devices. */
int xdp_list(struct xdp_device **devices, size_t *count, struct error *err);

/*
 * Neither touches another program, and neither minds if its work is already done.
 * The module must be loaded, and cannot be unloaded while a device runs the program.
 */
int xdp_attach(const char *device, bool dry_run, struct error *err);
int xdp_detach(const char *device, bool dry_run, struct error *err);

#endif
