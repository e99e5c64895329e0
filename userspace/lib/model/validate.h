/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules that a configuration must keep. The kernel enforces them too; here
 * a breach is named by its line, and needs no kernel. An error has its line set.
 */
#ifndef RINGLB_VALIDATE_H
#define RINGLB_VALIDATE_H

#include "model/config.h"

int config_has_room(const struct config *config, struct error *err);
int service_has_room(const struct service *service, struct error *err);

/* Its address and options, without its backends. */
int service_validate(const struct service *service, struct error *err);
int backend_validate(const struct service *service, const struct backend *backend,
		     struct error *err);
/* Sorts it, and applies every rule. */
int config_validate(struct config *config, struct error *err);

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
/* NAT backends that are themselves services. There must be no overlap. */
int config_find_loops(const struct config *config, conflict_fn *found, void *context);
/* Backend ports of 'exclusive-backends' that are reached in another way too. */
int config_find_sharing(const struct config *config, conflict_fn *found, void *context);

#endif
