/* SPDX-License-Identifier: GPL-2.0 */
/* The links that this host dials, one to each peer: records go out, and digests come back. */
#ifndef RINGD_PEER_OUTBOUND_H
#define RINGD_PEER_OUTBOUND_H

#include "model/record.h"
#include "peer/tally.h"

/* It keeps @standings up to date. */
void outbound_init(struct standing *standings, size_t count);
/* Dials, pings, and goes on with copies. */
void outbound_tend(void);
/* Sends a record to every peer that is up. */
void outbound_send(const struct record *record, void *unused);
void outbound_copy_afresh(void);

#endif
