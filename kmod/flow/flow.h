/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flow table. A flow has one key for each tuple that its packets can bear
 * (see packet/key.h), and all keys are unique.
 *
 * Packets read the table under RCU. The lock of a flow's shard, taken with BH
 * off, guards its keys' presence in the table, its flags and its place on a
 * list. A flow gets a shard of the CPU that opens it. What every packet updates has
 * no lock, and says so.
 */
#ifndef _RINGLB_FLOW_H
#define _RINGLB_FLOW_H

#include "flow/shortcut.h"
#include "packet/key.h"
#include "service/backend.h"

#define RINGLB_MAX_SHARDS	256
#define RINGLB_SHARDS_PER_CPU	4
#define RINGLB_UNSENT_BITS	10

/* Only flow/ reads or sets these; state.h has the questions and the transitions. */
enum ringlb_flow_flag {
	RINGLB_OPEN		= BIT(0),	/* counted on its backend */
	RINGLB_UNSENT		= BIT(1),	/* the host has let no request of it through yet */
	RINGLB_ANSWERED		= BIT(2),
	RINGLB_CONFIRMED	= BIT(3),	/* the client has heard the answer */
	RINGLB_CLIENT_FIN	= BIT(4),
	RINGLB_BACKEND_FIN	= BIT(5),
	RINGLB_CLOSED		= BIT(6),
	RINGLB_CUT		= BIT(7),	/* its packets are refused */
	RINGLB_SEVERED		= BIT(8),	/* cut while it was a live connection */
	RINGLB_STALLED		= BIT(9),	/* idle, and half closed or its backend is down */
	RINGLB_DORMANT		= BIT(10),	/* idle for long */
	RINGLB_DETACHED		= BIT(11),	/* its REQUEST key is not in the table */
	RINGLB_CANDIDATE	= BIT(12),	/* of "adopt probe" */
	RINGLB_PINNED		= BIT(13),	/* a health check */
	RINGLB_TRACKED		= BIT(14),	/* conntrack knows it too */
	RINGLB_REMOVED		= BIT(15),

	/* See retry.h. */
	RINGLB_MAY_MOVE		= BIT(16),	/* it began with a SYN, under "retry" */
	RINGLB_REFUSED		= BIT(17),	/* and the client has not been told */
	RINGLB_CARRIED_DATA	= BIT(18),	/* a SYN of it did */
	RINGLB_SILENCE_BEFORE	= BIT(19),	/* an earlier backend did not refuse */

	/* See record.h and sharing.h. */
	RINGLB_HINT		= BIT(20),	/* a peer's record that no packet has used here */
	RINGLB_UNSYNCED		= BIT(21),	/* from a record: its numbers are not known yet */
	RINGLB_HALF_CLOSED	= BIT(22),	/* from a record, which does not say by whom */
	RINGLB_SHARED		= BIT(23),	/* peers have been told of it */

	RINGLB_TIE		= BIT(24),	/* see tie.h */
	RINGLB_ONE_PACKET	= BIT(25),	/* see datagram.h */

	/* See evidence.h. */
	RINGLB_ON_TRIAL		= BIT(27),	/* it began here, and waits for an answer */
	RINGLB_WAITED		= BIT(28),	/* a sweep has seen it wait */
	RINGLB_REJECTED		= BIT(29),	/* by a reset or an ICMP error */
	RINGLB_FAILED		= BIT(30),	/* counted as a failure */
};

/* With any of these, its REQUEST key is not in the table. */
#define RINGLB_UNKEYED	(RINGLB_DETACHED | RINGLB_TIE | RINGLB_ONE_PACKET)
#define RINGLB_CLOSING	(RINGLB_CLIENT_FIN | RINGLB_BACKEND_FIN | RINGLB_HALF_CLOSED)

/* The order in which flows give way in a full table; the last never does. */
enum ringlb_rank {
	RINGLB_RANK_CUT,
	RINGLB_RANK_HINT,
	RINGLB_RANK_UNANSWERED,
	RINGLB_RANK_ANSWERED,
	RINGLB_RANK_ACTIVE,
	RINGLB_RANK_STALLED,
	RINGLB_RANK_DORMANT,
	RINGLB_RANK_PROTECTED,
};

struct ringlb_shard {
	spinlock_t lock;	/* the lists, and their flows as told above */
	atomic_t credit;	/* entries that are counted already, for flows still to come */
	u32 count[RINGLB_RANK_PROTECTED];
	struct list_head oldest[RINGLB_RANK_PROTECTED];
} ____cacheline_aligned_in_smp;

struct ringlb_key {
	struct ringlb_key __rcu *next;
	struct ringlb_tuple tuple;
};

/*
 * One TCP sender; for SCTP see association.c. Updated without a lock. If two CPUs
 * race, the values are stale until a later segment brings them up to date.
 */
struct ringlb_sender {
	u32 end;	/* the next sequence number that it will send */
	u32 ack;
};

/*
 * The connection that had a direct flow's tuple before it. No backend's answer
 * shows here whether a SYN was real, so the two are served side by side.
 */
struct ringlb_former {
	struct ringlb_backend *backend;	/* held; NULL if there was none */
	struct ringlb_sender client;
};

/* What a direct flow has in place of shortcuts. Updated without a lock. */
struct ringlb_direct {
	u32 epoch;		/* the state of the host's routes in which its source was valid */
	u16 doubted_since;	/* the moment of a SYN that the client has not belied */
	u16 former_used;	/* a moment too */
	struct ringlb_former former;
};

struct ringlb_flow {
	union {
		struct list_head rank_node;
		struct rcu_head rcu;
	};
	struct ringlb_backend *backend;
	u32 used;	/* jiffies and RINGLB_REFERENCED; no lock */
	u32 flags;
	int ifindex;	/* see ringlb_flow_ifindex(); negated if a direct flow stays here */
	u8 strays;	/* the tracker's; no lock */

	/* These never change. */
	u8 shard;
	u8 moves;		/* how often "retry" has given its client another backend */
	u8 nr_keys : 2;
	u8 is_direct : 1;	/* nothing is rewritten, and no reply is seen */
	u8 is_connection : 1;
	u8 is_local : 1;	/* its client is on this host */
	u8 is_adopted : 1;	/* it was first seen in mid-stream */

	union {
		struct ringlb_sender sender[2];
		u32 awaited;	/* under "one-packet": answers still to come; under the lock */
	};
	union {
		struct ringlb_shortcuts shortcuts;
		struct ringlb_direct direct;
	};
	u8 keys[] __aligned(sizeof(void *));
};

/* A coarse time in 16 bits. It counts about half seconds, and wraps after some hours. */
#define RINGLB_MOMENT	(HZ >= 512 ? 512 : HZ >= 128 ? 128 : 32)

static inline u16 ringlb_moment(void)
{
	return jiffies / RINGLB_MOMENT;
}

/* In jiffies. */
static inline u32 ringlb_since(u16 moment)
{
	return (u16)(ringlb_moment() - moment) * RINGLB_MOMENT;
}

/* A packet sets this bit of "used", and eviction clears it: a second chance. */
#define RINGLB_REFERENCED	1U

#define RINGLB_KEY_SIZE(words)							\
	(ALIGN(offsetof(struct ringlb_key, tuple.addr), sizeof(void *)) +	\
	 2 * (words) * sizeof(__be32))

/* The commonest flow, NAT over IPv4, is one slab object on cache lines of its own. */
static_assert(sizeof(struct ringlb_flow) + 2 * RINGLB_KEY_SIZE(RINGLB_IPV4_WORDS) <= 128);

int ringlb_flows_init(struct ringlb_net *rn);
void ringlb_flows_free(struct ringlb_net *rn);
struct ringlb_key *ringlb_key_find(struct ringlb_net *rn, const struct ringlb_tuple *t);
void ringlb_flow_free(struct ringlb_flow *flow);

/* @words is the flow's family, for a caller that knows it. */
static __always_inline struct ringlb_key *
__ringlb_flow_key(const struct ringlb_flow *flow, enum ringlb_kind kind, unsigned int words)
{
	return (void *)flow->keys + kind * RINGLB_KEY_SIZE(words);
}

static inline struct ringlb_key *ringlb_flow_key(const struct ringlb_flow *flow,
						 enum ringlb_kind kind)
{
	return __ringlb_flow_key(flow, kind, ((struct ringlb_key *)flow->keys)->tuple.words);
}

static inline struct ringlb_tuple *ringlb_flow_tuple(const struct ringlb_flow *flow,
						     enum ringlb_kind kind)
{
	return &ringlb_flow_key(flow, kind)->tuple;
}

static inline bool ringlb_flow_is_sctp(const struct ringlb_flow *flow)
{
	return unlikely(ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST)->protocol == IPPROTO_SCTP);
}

static inline struct ringlb_flow *ringlb_key_flow(const struct ringlb_key *key)
{
	return (void *)key - key->tuple.kind * RINGLB_KEY_SIZE(key->tuple.words) -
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

static inline u32 ringlb_flow_flags(const struct ringlb_flow *flow)
{
	return READ_ONCE(flow->flags);
}

static inline bool ringlb_flow_is_tie(const struct ringlb_flow *flow)
{
	return ringlb_flow_flags(flow) & RINGLB_TIE;
}

static inline void ringlb_flow_touch(struct ringlb_flow *flow)
{
	u32 now = (u32)jiffies | RINGLB_REFERENCED;

	/* Most packets then leave the cache line clean. */
	if (READ_ONCE(flow->used) != now)
		WRITE_ONCE(flow->used, now);
}

static inline u32 ringlb_flow_idle(const struct ringlb_flow *flow)
{
	/* Another CPU may have seen a later jiffy. */
	return max_t(s32, (u32)jiffies - READ_ONCE(flow->used), 0);
}

/* The lineup that serves the flow, or NULL if it has lost its backend. */
static inline const struct ringlb_lineup *ringlb_flow_lineup(const struct ringlb_flow *flow)
{
	u32 flags = ringlb_flow_flags(flow);

	if (unlikely(flags & (RINGLB_CUT | RINGLB_PINNED)))
		return flags & RINGLB_CUT ? NULL : ringlb_backend_check_lineup(flow->backend);
	return ringlb_backend_lineup(flow->backend);
}

/* The same for all flows with this tuple, whichever CPU opens them. */
static inline u32 ringlb_shard_of_tuple(const struct ringlb_net *rn,
					const struct ringlb_tuple *request)
{
	u32 key = (__force u32)request->addr[request->words - 1] ^
		  (__force u32)request->port[RINGLB_SRC];

	return hash_32(key, BITS_PER_BYTE) & rn->shard_mask;
}

static inline struct ringlb_shard *ringlb_flow_shard(const struct ringlb_net *rn,
						     const struct ringlb_flow *flow)
{
	return &rn->shards[flow->shard];
}

/*
 * How many flows of this client, and of those that hash like it, are unsent. It
 * is nearly always 0, and then the hooks need not look for any.
 */
static __always_inline atomic_t *ringlb_unsent(const struct ringlb_net *rn, const __be32 *client,
					       unsigned int words)
{
	return &rn->unsent[hash_32((__force u32)client[words - 1], RINGLB_UNSENT_BITS)];
}

/* Where a request with this tuple is answered from, if its source is kept. */
static __always_inline void ringlb_reply_tuple(struct ringlb_tuple *reply,
					       const struct ringlb_tuple *request,
					       const struct ringlb_backend *backend,
					       unsigned int words)
{
	ringlb_tuple_make(reply, request->protocol, words, backend->addr.word,
			  htons(READ_ONCE(backend->port)) ?: request->port[RINGLB_DST],
			  request->addr, request->port[RINGLB_SRC]);
}

/* Its service's idle-timeout, whose default goes by the flow's protocol; or a tie's "persist". */
static inline u32 ringlb_flow_idle_limit(const struct ringlb_flow *flow,
					 const struct ringlb_lineup *lineup)
{
	return ringlb_flow_is_tie(flow) ? lineup->persist : lineup->idle[flow->is_connection];
}

#endif /* _RINGLB_FLOW_H */
