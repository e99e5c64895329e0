/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Applies shared/rules.h to a configuration, with no kernel. An error names the
 * line and the mend.
 */
#ifndef RINGLB_VALIDATE_H
#define RINGLB_VALIDATE_H

#include "model/conflict.h"

int config_has_room(const struct config *config, struct error *err);
int service_has_room(const struct service *service, struct error *err);

/* Its address and options, without its backends. */
int service_validate(const struct service *service, struct error *err);
int backend_validate(const struct service *service, const struct backend *backend,
		     struct error *err);
/* Sorts it, and applies every rule. */
int config_validate(struct config *config, struct error *err);

#endif
