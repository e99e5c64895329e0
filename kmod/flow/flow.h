/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flow table. A flow has one key for each tuple that its packets can bear,
 * and all keys are unique:
 *
 *	REQUEST	client -> VIP
 *	REPLY	backend -> client, as a firewall here sees it; only in NAT mode
 *	RETURN	backend -> the rewritten source; only with snat
 *
 * Rewriting a packet is giving it another key of its flow, or that key reversed.
 *
 * Packets read the table under RCU. A flow's membership, flags and shortcuts are
 * written under the lock of its shard, with BH off. The shard comes from the
 * client's address and port, so flows that compete for a key share it.
 */
#ifndef _RINGLB_FLOW_H
#define _RINGLB_FLOW_H

#include <linux/rhashtable.h>

#include "service/backend.h"

#define RINGLB_SHARD_BITS	6
#define RINGLB_WALK_BATCH	256	/* flows, between chances to yield the CPU */

enum ringlb_kind {
	RINGLB_KEY_REQUEST,
	RINGLB_KEY_REPLY,
	RINGLB_KEY_RETURN,
};

enum ringlb_flow_flag {
	RINGLB_OPEN		= BIT(0),	/* counted on its backend */
	RINGLB_ANSWERED		= BIT(1),
	RINGLB_CONFIRMED	= BIT(2),	/* the client has heard the answer */
	RINGLB_CLIENT_FIN	= BIT(3),
	RINGLB_BACKEND_FIN	= BIT(4),
	RINGLB_CLOSED		= BIT(5),
	RINGLB_CUT		= BIT(6),	/* its packets are refused */
	RINGLB_DETACHED		= BIT(7),	/* its REQUEST key is not in the table */
	RINGLB_CANDIDATE	= BIT(8),	/* of "adopt probe" */
	RINGLB_PINNED		= BIT(9),	/* a health check */
	RINGLB_TRACKED		= BIT(10),	/* conntrack knows it too */
	RINGLB_LOCAL		= BIT(11),	/* its client is on this host */
	RINGLB_REMOVED		= BIT(12),
};

/* The order in which flows give way; the last never does. */
enum ringlb_rank {
	RINGLB_RANK_UNANSWERED,
	RINGLB_RANK_ANSWERED,
	RINGLB_RANK_ACTIVE,
	RINGLB_RANK_PROTECTED,
};

struct ringlb_shard {
	spinlock_t lock;	/* the lists, and their flows as told above */
	u32 count[RINGLB_RANK_PROTECTED];
	struct list_head oldest[RINGLB_RANK_PROTECTED];
} ____cacheline_aligned_in_smp;

struct ringlb_key {
	struct rhash_head node;
	struct ringlb_tuple tuple;
};

/* One TCP sender. Written with no lock: a lost update heals as a stray does. */
struct ringlb_sender {
	u32 end;
	u32 ack;
};

/* What the fast path has learned of one direction. */
struct ringlb_shortcut {
	struct dst_entry __rcu *dst;
	u32 cookie;
	int iif;
};

/* 128 bytes with two IPv4 keys: one slab object, on cache lines of its own. */
struct ringlb_flow {
	union {
		struct list_head rank_node;
		struct rcu_head rcu;
	};
	struct ringlb_backend *backend;
	u32 used;	/* jiffies */
	u16 flags;
	u8 nr_keys;
	u8 strays;
	struct ringlb_sender sender[2];
	struct ringlb_shortcut shortcut[2];
	u8 keys[] __aligned(sizeof(void *));
};

/* A flow to be opened. With RINGLB_OPEN, the backend has counted it already. */
struct ringlb_opening {
	const struct ringlb_lineup *lineup;
	struct ringlb_backend *backend;
	const struct ringlb_tuple *request;
	struct ringlb_sender sender[2];
	u16 flags;
	bool midstream;			/* so its source cannot be rewritten */
	enum ringlb_counter failure;	/* set if it is not opened */
};

/* flow.c */
int ringlb_flows_init(struct ringlb_net *rn);
void ringlb_flows_free(struct ringlb_net *rn);
struct ringlb_key *ringlb_key_find(struct ringlb_net *rn, const struct ringlb_tuple *t);
struct ringlb_key *ringlb_key_insert(struct ringlb_net *rn, struct ringlb_key *key);
void ringlb_key_remove(struct ringlb_net *rn, struct ringlb_key *key);
void ringlb_flow_enlist(struct ringlb_shard *shard, struct ringlb_flow *flow);
void ringlb_flow_release(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_remove_locked(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_remove(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_mark(struct ringlb_net *rn, struct ringlb_flow *flow, u16 flags);
void ringlb_flow_retire(struct ringlb_net *rn, struct ringlb_flow *flow);
bool ringlb_flow_promote(struct ringlb_net *rn, struct ringlb_flow *flow);
void ringlb_flow_walk_start(struct rhashtable_iter *iter) __acquires(RCU);
struct ringlb_flow *ringlb_flow_walk(struct rhashtable_iter *iter);

/* open.c */
struct ringlb_flow *ringlb_flow_open(struct ringlb_net *rn, struct ringlb_opening *o);

static inline size_t ringlb_key_size(unsigned int words)
{
	return ALIGN(offsetof(struct ringlb_key, tuple.addr), sizeof(void *)) +
	       2 * words * sizeof(__be32);
}

static inline struct ringlb_key *ringlb_flow_key(const struct ringlb_flow *flow,
						 enum ringlb_kind kind)
{
	struct ringlb_key *first = (struct ringlb_key *)flow->keys;

	return (void *)first + kind * ringlb_key_size(first->tuple.words);
}

static inline struct ringlb_tuple *ringlb_flow_tuple(const struct ringlb_flow *flow,
						     enum ringlb_kind kind)
{
	return &ringlb_flow_key(flow, kind)->tuple;
}

static inline struct ringlb_flow *ringlb_key_flow(const struct ringlb_key *key)
{
	return (void *)key - key->tuple.kind * ringlb_key_size(key->tuple.words) -
	       offsetof(struct ringlb_flow, keys);
}

/* The flow that has @t as its key of this kind. */
static inline struct ringlb_flow *ringlb_flow_find(struct ringlb_net *rn,
						   const struct ringlb_tuple *t,
						   enum ringlb_kind kind)
{
	const struct ringlb_key *key = ringlb_key_find(rn, t);

	return key && key->tuple.kind == kind ? ringlb_key_flow(key) : NULL;
}

/* The kind of key that the backend's packets arrive with. */
static inline enum ringlb_kind ringlb_flow_last(const struct ringlb_flow *flow)
{
	return flow->nr_keys - 1;
}

/* Direct return or a tunnel: nothing is rewritten, and no reply is seen. */
static inline bool ringlb_flow_is_direct(const struct ringlb_flow *flow)
{
	return ringlb_flow_last(flow) == RINGLB_KEY_REQUEST;
}

static inline bool ringlb_flow_is_tcp(const struct ringlb_flow *flow)
{
	return ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST)->protocol == IPPROTO_TCP;
}

static inline u16 ringlb_flow_flags(const struct ringlb_flow *flow)
{
	return READ_ONCE(flow->flags);
}

/* Neither opening nor closing, which a firewall must see. */
static inline bool ringlb_flow_is_steady(const struct ringlb_flow *flow)
{
	const u16 ending = RINGLB_CLIENT_FIN | RINGLB_BACKEND_FIN;
	u16 needed = RINGLB_OPEN | (ringlb_flow_is_tcp(flow) ? RINGLB_CONFIRMED : 0);

	return (ringlb_flow_flags(flow) & (needed | ending)) == needed;
}

static inline u32 ringlb_flow_idle(const struct ringlb_flow *flow)
{
	/* Another CPU may have seen a later jiffy. */
	return max_t(s32, (u32)jiffies - READ_ONCE(flow->used), 0);
}

/* The lineup that serves the flow, or NULL if it has lost its backend. */
static inline const struct ringlb_lineup *ringlb_flow_lineup(const struct ringlb_flow *flow)
{
	if (unlikely(ringlb_flow_flags(flow) & RINGLB_CUT))
		return NULL;
	return ringlb_backend_lineup(flow->backend);
}

static inline u32 ringlb_shard_index(const struct ringlb_net *rn,
				     const struct ringlb_tuple *request)
{
	u32 key = (__force u32)request->addr[request->words - 1] ^
		  (__force u32)request->port[RINGLB_SRC];

	return hash_32(key, RINGLB_SHARD_BITS) & rn->shard_mask;
}

static inline struct ringlb_shard *ringlb_flow_shard(const struct ringlb_net *rn,
						     const struct ringlb_flow *flow)
{
	return &rn->shards[ringlb_shard_index(rn, ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST))];
}

/* Where a request with this tuple is answered from, if its source is kept. */
static __always_inline void ringlb_reply_tuple(struct ringlb_tuple *reply,
					       const struct ringlb_tuple *request,
					       const struct ringlb_backend *backend,
					       unsigned int words)
{
	ringlb_tuple_make(reply, request->protocol, words, backend->addr.word,
			  htons(backend->port) ?: request->port[RINGLB_DST],
			  request->addr, request->port[RINGLB_SRC]);
}

#endif /* _RINGLB_FLOW_H */
