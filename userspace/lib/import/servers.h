/* SPDX-License-Identifier: GPL-2.0 */
/* Turns real servers into the mode and the backends of a service. */
#ifndef RINGLB_SERVERS_H
#define RINGLB_SERVERS_H

#include "import/virtual.h"

/* The service's scheduling must have been carried over already. */
void carry_servers(struct import *import, const struct ipvs_virtual *virtual,
		   struct service *service);
/* Whether a sorry server is among those that are carried over. */
bool servers_have_sorry(const struct ipvs_virtual *virtual);

#endif
