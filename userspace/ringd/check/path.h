/* SPDX-License-Identifier: GPL-2.0 */
/* Sockets whose packets go to a backend the way that its clients' do. */
#ifndef RINGD_PATH_H
#define RINGD_PATH_H

#include "model/config.h"

struct client;

/*
 * Returns a socket for the service's check, to be connected to @to. EHOSTUNREACH
 * means that the backend has no route; any other failure is this host's own.
 */
int path_open(struct client *client, const struct service *service, const struct backend *backend,
	      u8 protocol, struct endpoint *to, struct error *err);

int socket_connect(int descriptor, const struct endpoint *to);
/* Whether this errno means that this host has run out of something. */
bool is_shortage(int number);

#endif
