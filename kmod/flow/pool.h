/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a key a source address and port that no other flow has. */
#ifndef _RINGLB_POOL_H
#define _RINGLB_POOL_H

#include "flow/flow.h"

/* The addresses that a key's source may be chosen from. */
struct ringlb_pool {
	__be32 first[RINGLB_IPV6_WORDS];
	u32 addrs;
	u16 port;			/* the only one that will do; 0 if any */
	bool may_be_foreign;		/* they need not be this host's */
	const struct net_device *dev;	/* towards the backend, which says in which VRF */
};

/* The addresses of "snat ADDR". */
static inline void ringlb_pool_of_range(struct ringlb_pool *pool, const struct ringlb_options *opts,
					const struct net_device *dev)
{
	u32 low = opts->snat_first.words - 1;

	*pool = (struct ringlb_pool){ .may_be_foreign = true, .dev = dev };
	memcpy(pool->first, opts->snat_first.word, sizeof(pool->first));
	pool->addrs = 1 + ntohl(opts->snat_last.word[low]) - ntohl(pool->first[low]);
}

bool ringlb_flow_displace_locked(struct ringlb_net *rn, struct ringlb_flow *holder, u32 spared);
int ringlb_pool_allot(struct ringlb_net *rn, struct ringlb_shard *shard, struct ringlb_key *key,
		      const struct ringlb_pool *pool, u32 spared);

#endif /* _RINGLB_POOL_H */
