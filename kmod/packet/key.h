/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_KEY_H
#define _RINGLB_KEY_H

#include "shared/addr.h"

/*
 * The tuples that the packets of one flow can bear. Rewriting a packet is giving
 * it another tuple of its flow, or that tuple reversed.
 */
enum ringlb_kind {
	RINGLB_KEY_REQUEST,	/* client to VIP */
	RINGLB_KEY_REPLY,	/* backend to client, as a firewall here sees it */
	RINGLB_KEY_RETURN,	/* backend to the source that snat gave the client */
};

static __always_inline void ringlb_tuple_reverse(struct ringlb_tuple *reversed,
						 const struct ringlb_tuple *t)
{
	ringlb_tuple_make(reversed, t->protocol, t->words, t->addr + t->words,
			  t->port[RINGLB_DST], t->addr, t->port[RINGLB_SRC]);
}

#endif /* _RINGLB_KEY_H */
