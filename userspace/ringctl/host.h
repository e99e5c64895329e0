/* SPDX-License-Identifier: GPL-2.0 */
/* Settings of this host that hamper a service. They are read in the caller's namespace. */
#ifndef RINGCTL_HOST_H
#define RINGCTL_HOST_H

#include "model/config.h"

/* Warns of the settings that hamper the services of @config, and says how to mend them. */
void host_examine(const struct config *config);

#endif
