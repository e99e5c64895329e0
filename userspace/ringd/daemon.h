/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps ringd and the module in step: configuration in, health out. */
#ifndef RINGD_DAEMON_H
#define RINGD_DAEMON_H

struct client;
struct service;

void daemon_start(void);
/* Open for as long as any target exists. */
struct client *daemon_client(void);
/* Asks for the service's health and route to be brought up to date soon. */
void daemon_health_changed(const struct service *service);

#endif
