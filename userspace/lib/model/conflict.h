/* SPDX-License-Identifier: GPL-2.0 */
/* The rules between services. Each sorts and sweeps, so a large file stays quick. */
#ifndef RINGLB_CONFLICT_H
#define RINGLB_CONFLICT_H

#include "model/config.h"

/* @service, or its @backend if there is one, cannot stand beside @other. */
struct conflict {
	struct service *service;
	struct backend *backend;
	struct service *other;
	struct error error;
};

/* Returns nonzero to end the search, which then returns the same. */
typedef int conflict_fn(const struct conflict *conflict, void *context);

int config_find_overlaps(const struct config *config, conflict_fn *found, void *context);
/* Services that are leaving, and would keep packets from an @other that stays. */
int config_find_shadows(const struct config *config, conflict_fn *found, void *context);
/* Backends that are themselves services. There must be no overlap. */
int config_find_loops(const struct config *config, conflict_fn *found, void *context);
/* Backend ports of 'exclusive-backends' that are reached in another way too. */
int config_find_sharing(const struct config *config, conflict_fn *found, void *context);

#endif
