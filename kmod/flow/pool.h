/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a key a source address and port that no other flow has. */
#ifndef _RINGLB_POOL_H
#define _RINGLB_POOL_H

#include "flow/flow.h"

/* The addresses that a key's source may be chosen from. */
struct ringlb_pool {
	__be32 first[RINGLB_IPV6_WORDS];
	u32 addrs;
	bool may_be_foreign;		/* they need not be this host's */
	const struct net_device *dev;	/* towards the backend, which says in which VRF */
};

struct ringlb_key *ringlb_key_take(struct ringlb_net *rn, struct ringlb_shard *shard,
				   struct ringlb_key *key, bool from_unsent);
int ringlb_pool_allot(struct ringlb_net *rn, struct ringlb_shard *shard, struct ringlb_key *key,
		      const struct ringlb_pool *pool);

#endif /* _RINGLB_POOL_H */
