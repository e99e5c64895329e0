/* SPDX-License-Identifier: GPL-2.0 */
/* Rules about the way from this host to a backend: routes, forwarding and devices. */
#ifndef RINGCTL_WAYS_H
#define RINGCTL_WAYS_H

#include "doctor/exam.h"

/* Those that return a bool return true if they found a fault. */

/* Is there a @way to @backend, and does this host forward its replies? */
bool examine_way(struct exam *exam, const struct service *service, const struct backend *backend,
		 const struct way *way);
/* Does this host forward the service's packets that come in by @device? That may be NULL. */
bool examine_forwarding(struct exam *exam, const struct service *service,
			const struct backend *backend, const struct device *device);
/* Has the way's device a link, and the next hop an address on it? */
bool examine_link(struct exam *exam, const struct service *service, const struct backend *backend,
		  const struct way *way);
void examine_mtu(struct exam *exam, const struct service *service, const struct backend *backend,
		 const struct way *way);
void examine_lro(struct exam *exam);

/* "ip" or "ip -6" */
const char *ip_command(const struct address *address);

#endif
