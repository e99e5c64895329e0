/* SPDX-License-Identifier: GPL-2.0 */
/* How the flow table hashes, for the two lookups that every packet makes inline. */
#ifndef _RINGLB_TABLE_H
#define _RINGLB_TABLE_H

#include "flow/flow.h"

/* 256 KiB, and the table need not grow until it has 12,000 flows. */
#define RINGLB_MIN_BUCKETS	32768

static __always_inline u32 ringlb_key_hash(const void *data, u32 len, u32 seed)
{
	const struct ringlb_tuple *t = data;

	if (ringlb_is_ipv4(t->words))
		return jhash_3words(t->raw[0], t->raw[1], t->raw[2], seed);
	return jhash2(t->raw, ARRAY_SIZE(t->raw), seed);
}

static __always_inline u32 ringlb_object_hash(const void *obj, u32 len, u32 seed)
{
	const struct ringlb_key *key = obj;

	return ringlb_key_hash(&key->tuple, len, seed);
}

static __always_inline int ringlb_key_cmp(struct rhashtable_compare_arg *arg, const void *obj)
{
	const struct ringlb_key *key = obj;

	return !ringlb_tuple_equal(arg->key, &key->tuple);
}

/* The table draws its own secret seed, apart from any ring's. */
static const struct rhashtable_params ringlb_key_params = {
	.head_offset		= offsetof(struct ringlb_key, node),
	.key_len		= sizeof(struct ringlb_tuple),
	.hashfn			= ringlb_key_hash,
	.obj_hashfn		= ringlb_object_hash,
	.obj_cmpfn		= ringlb_key_cmp,
	.min_size		= RINGLB_MIN_BUCKETS,
	.automatic_shrinking	= true,
};

static __always_inline struct ringlb_key *__ringlb_key_find(struct ringlb_net *rn,
							    const struct ringlb_tuple *t)
{
	return rhashtable_lookup(&rn->flows, t, ringlb_key_params);
}

#endif /* _RINGLB_TABLE_H */
