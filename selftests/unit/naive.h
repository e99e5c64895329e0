/* SPDX-License-Identifier: GPL-2.0 */
/* The mapping of docs/ring.md in the slowest, plainest way, and services to try it on. */
#ifndef RINGLB_NAIVE_H
#define RINGLB_NAIVE_H

#include "model/config.h"

struct mark {
	u32 position;
	const struct backend *backend;
};

/* Every vnode of every backend, in no order. It lasts until the test ends. */
struct naive {
	const struct service *service;
	struct mark *marks;
	size_t count;
};

struct naive naive_make(const struct service *service);
/* The nearest backend clockwise that takes new flows, or NULL. */
const struct backend *naive_owner(const struct naive *naive, u32 point);
/* How many points, up to and including its own, lie after the vnode before @mark. */
u64 naive_arc(const struct naive *naive, const struct mark *mark);

struct config *equal_backends(u32 count, u32 vnodes);
/* One service, with both families, ids, weights and some backends out. */
struct config *random_config(void);
void add_random_backend(struct service *service);

#endif
