/* SPDX-License-Identifier: GPL-2.0 */
/* The module, as a long-lived process must treat it. */
#ifndef RINGD_KERNEL_H
#define RINGD_KERNEL_H

#include "client/client.h"

/* As client_open(), but it never loads a module that the operator has unloaded. */
struct client *kernel_open(struct error *err);
/* Reads a subscribed client's events. True if the services must be read again. */
bool kernel_has_changed(struct client *events);

#endif
