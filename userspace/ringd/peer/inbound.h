/* SPDX-License-Identifier: GPL-2.0 */
/* The links that peers dial: their records come in, and this host's digests go out. */
#ifndef RINGD_PEER_INBOUND_H
#define RINGD_PEER_INBOUND_H

#include <event2/event.h>

#include "model/message.h"

/* At most @limit links are kept, those that are still in their handshake included. */
int inbound_listen(struct event_base *base, const struct endpoint *at, size_t limit,
		   struct error *err);
/* @seen is what module_poll() has returned. */
void inbound_tend(unsigned int seen);
void inbound_tell_all(const struct message *message, void *unused);

#endif
