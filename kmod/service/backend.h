/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_BACKEND_H
#define _RINGLB_BACKEND_H

#include <net/dst_cache.h>

#include "core/stats.h"
#include "service/service.h"

struct ringlb_trunk;

enum ringlb_dir {
	RINGLB_REQUEST,
	RINGLB_REPLY,
};

/* The first two pairs are indexed by direction. */
enum ringlb_backend_stat {
	RINGLB_STAT_PACKETS,
	RINGLB_STAT_REPLY_PACKETS,
	RINGLB_STAT_BYTES,
	RINGLB_STAT_REPLY_BYTES,
	RINGLB_STAT_PLACED,
	RINGLB_STAT_RETRIED,

	/* See flow/evidence.h. The first three are in the order of enum ringlb_failure. */
	RINGLB_STAT_REFUSED,
	RINGLB_STAT_UNANSWERED,
	RINGLB_STAT_UNSENT,
	RINGLB_STAT_HANDSHAKE_TIME,
	RINGLB_STAT_ANSWERED_AT,	/* no count, but jiffies */
	RINGLB_STAT_HANDSHAKES,		/* the first bucket */
	__RINGLB_STAT_COUNT = RINGLB_STAT_HANDSHAKES + RINGLB_HANDSHAKE_BUCKETS
};

/* A backend's last flow that failed. Without a lock, so the fields may be of two such flows. */
struct ringlb_setback {
	u64 when;	/* jiffies */
	int ifindex;
	u8 failure;	/* enum ringlb_failure */
	u8 protocol;
};

/* What a backend does for the flows that it already has. */
enum ringlb_phase {
	RINGLB_PHASE_ABSENT,	/* staged, or deleted */
	RINGLB_PHASE_SERVING,
	RINGLB_PHASE_ENDING,	/* serving until its deadline */
	RINGLB_PHASE_RESET,	/* by 'on-down reset': it serves only its health checks */
};

struct ringlb_backend {
	/* Set before any packet can see the backend, and never changed. */
	struct ringlb_service *service;
	struct ringlb_stats __percpu *stats;
	struct ringlb_addr addr;

	/*
	 * Written under the net's lock, and read by packets with READ_ONCE().
	 * One write takes no lock: any reader clears warming once the time is up.
	 */
	enum ringlb_phase phase;
	unsigned long deadline;
	unsigned long warm_since;
	enum ringlb_mode direct_mode;	/* its last mode other than NAT */
	bool warming;
	bool draining;
	bool down;			/* and its checks are believed */
	bool out;			/* down, or a backup that is not needed */
	u16 port;			/* changes only between 0 and the service's port */

	struct ringlb_trunk __rcu *trunk;	/* replaced by packets */
	struct dst_cache route;		/* per CPU; only once it has had a direct mode */
	struct hlist_node host_node;	/* RCU; written under the net's lock */

	/* Packets change these as flows come and go. */
	atomic_t open ____cacheline_aligned_in_smp;
	atomic_t ties;			/* see flow/tie.h */
	refcount_t refs;
	struct ringlb_setback setback;

	struct ringlb_host *host;	/* never changed */
	struct ringlb_stats_batch *batch;	/* likewise; it holds the stats */
	struct list_head routed_node;	/* under hosts_lock; only with a route cache */

	/* Under the net's lock. */
	struct rb_node node;
	struct list_head drain_node;
	u64 drained;				/* jiffies: when it was last reported so */
	char *reason;				/* for its health; may be NULL */
	const struct ringlb_member *member;	/* in the running lineup */
	const struct ringlb_member *next;	/* in the change being prepared */
};

struct ringlb_backend *ringlb_backend_find(const struct ringlb_service *service,
					   const struct ringlb_addr *addr, u16 port);
bool ringlb_has_backend_at(const struct ringlb_lineup *lineup, const __be32 *addr,
			   unsigned int words);
const struct ringlb_lineup *ringlb_backend_exclusive(const struct ringlb_net *rn,
						     const struct ringlb_tuple *t,
						     struct ringlb_backend **found);
int ringlb_backends_take_settings(struct ringlb_lineup *lineup,
				  const struct ringlb_service *from);
int ringlb_backends_stage(struct ringlb_lineup *lineup, bool take_settings);
void ringlb_backend_unstage(struct ringlb_backend *backend);
void ringlb_backend_update(const struct ringlb_lineup *lineup,
			   const struct ringlb_member *member, bool warm_up);
bool ringlb_backend_settle(const struct ringlb_lineup *lineup, const struct ringlb_member *member);
void ringlb_backend_delete(struct ringlb_backend *backend);
void ringlb_backend_put(struct ringlb_backend *backend);
void ringlb_backend_close(struct ringlb_backend *backend);
void ringlb_backend_untie(struct ringlb_backend *backend);
u32 ringlb_backend_warmth(const struct ringlb_lineup *lineup,
			  struct ringlb_backend *backend);

/* Has the drain work look for backends that have become empty. */
static inline void ringlb_drains_review(struct ringlb_net *rn)
{
	mod_delayed_work(system_dfl_wq, &rn->drain_work, 0);
}

/* Of a lineup that has been replaced: its backend has not moved on to the new one. */
static inline bool ringlb_member_is_left_behind(const struct ringlb_member *member)
{
	return member->backend->member == member;
}

/* Its service's options once the change being prepared is published; NULL if it is deleted. */
static inline const struct ringlb_options *
ringlb_backend_next_options(const struct ringlb_backend *backend)
{
	const struct ringlb_service *service = backend->service;

	if (!service->named)
		return &ringlb_service_lineup(service)->opts;
	return backend->next ? &service->next->opts : NULL;
}

static inline u16 ringlb_backend_next_port(const struct ringlb_backend *backend)
{
	return backend->next ? backend->next->port : backend->port;
}

static inline void ringlb_backend_get(struct ringlb_backend *backend)
{
	refcount_inc(&backend->refs);
}

static inline void ringlb_backend_open(struct ringlb_backend *backend)
{
	atomic_inc(&backend->open);
	ringlb_gauge_add(&backend->service->open, 1);
}

/* Its service's lineup, or NULL if it is deleted, reset or past its deadline. */
static inline const struct ringlb_lineup *
ringlb_backend_lineup(const struct ringlb_backend *backend)
{
	/* Pairs with ringlb_backend_update(): the deadline is set first. */
	enum ringlb_phase phase = smp_load_acquire(&backend->phase);

	if (unlikely(phase != RINGLB_PHASE_SERVING) &&
	    (phase != RINGLB_PHASE_ENDING ||
	     time_after_eq(jiffies, READ_ONCE(backend->deadline))))
		return NULL;
	return rcu_dereference(backend->service->lineup);
}

/* For a health check, which is the one flow that a backend that is reset still serves. */
static inline const struct ringlb_lineup *
ringlb_backend_check_lineup(const struct ringlb_backend *backend)
{
	if (READ_ONCE(backend->phase) == RINGLB_PHASE_RESET)
		return rcu_dereference(backend->service->lineup);
	return ringlb_backend_lineup(backend);
}

static inline void ringlb_backend_account(struct ringlb_backend *backend,
					  enum ringlb_dir dir, u32 packets, u32 bytes)
{
	struct ringlb_stats *stats = this_cpu_ptr(backend->stats);

	u64_stats_update_begin(&stats->sync);
	u64_stats_add(&stats->value[RINGLB_STAT_PACKETS + dir], packets);
	u64_stats_add(&stats->value[RINGLB_STAT_BYTES + dir], bytes);
	u64_stats_update_end(&stats->sync);
}

#endif /* _RINGLB_BACKEND_H */
