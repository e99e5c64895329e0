/* SPDX-License-Identifier: GPL-2.0 */
/* ringd's copy of the services, with a target for each backend that has a check. */
#ifndef RINGD_WATCH_H
#define RINGD_WATCH_H

#include "client/client.h"

/*
 * Takes @changes over, and visits only the services in it. Backends that were
 * there before keep their schedule and counts.
 */
void watch_update(struct changes *changes);
/* Has the next report look at this service. */
void watch_touch(const char *name);
/* An event has @told the health of a backend. Returns whether that calls for watch_reread(). */
bool watch_doubt(const char *name, const struct backend *told);
/* Reads again the services whose health someone else may have set. */
int watch_reread(struct client *client, struct error *err);
/* Sends the health that the kernel does not have yet, a service at a time. */
int watch_report(struct client *client, struct error *err);
/* Whether a service wants another route than at the last watch_announce(). */
bool watch_routes_are_stale(void);
/* Makes the routes agree with the services' health. */
int watch_announce(struct error *err);

#endif
