/* SPDX-License-Identifier: GPL-2.0 */
/* Sockets whose packets go to a backend the way that its clients' do. */
#ifndef RINGD_PATH_H
#define RINGD_PATH_H

#include "model/config.h"

struct client;

/*
 * Returns a socket for the service's check, to be connected to @to. EHOSTUNREACH
 * means that the backend has no route; any other failure is this host's own.
 * IPPROTO_ICMP stands for ICMPv6 too.
 */
int path_open(struct client *client, const struct service *service, const struct backend *backend,
	      u8 protocol, struct endpoint *to, struct error *err);
/* The backend's port that the check is about. */
u16 path_port(const struct service *service, const struct backend *backend);
/* Whether the check has a connection that is not to end with a reset. */
bool path_closes_cleanly(const struct service *service);

int socket_connect(int descriptor, const struct endpoint *to);
/* Whether this errno means that this host has run out of something. */
bool is_shortage(int number);

#endif
