/* SPDX-License-Identifier: GPL-2.0 */
/* ringd's copy of the services, with a target for each backend that has a check. */
#ifndef RINGD_WATCH_H
#define RINGD_WATCH_H

#include "model/config.h"

struct client;

/* Takes @config over. Backends that were there before keep their schedule and counts. */
void watch_replace(struct config *config);
/* Sends the health that the kernel does not have yet, a service at a time. */
int watch_report(struct client *client, struct error *err);
/* Makes the routes agree with the services' health. */
int watch_announce(struct error *err);

#endif
