/* SPDX-License-Identifier: GPL-2.0 */
/* Rules that explain why a backend's new flows fail, from the module's evidence. */
#ifndef RINGCTL_TRAFFIC_H
#define RINGCTL_TRAFFIC_H

#include "doctor/exam.h"
#include "doctor/firewall.h"

/* The evidence of a service's backends, taken together. */
struct outlook {
	bool answers_datagrams;	/* it is known to have */
	bool has_sound;	/* a backend takes new flows, and they do not fail */
	size_t failing;	/* backends whose last flow failed, but for datagrams that may need no answer */
};

/* A backend whose last flow failed, though this host has a way to it. */
struct failing {
	const struct service *service;
	const struct backend *backend;
	const struct way *way;
	const struct address *client;	/* of such a flow; may be NULL */
	const struct firewall *firewall;
	struct outlook outlook;
};

struct outlook service_outlook(const struct service *service);
void examine_failure(struct exam *exam, const struct failing *failing);

#endif
