/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A service and its backends last from change to change, and hold the counters.
 * Everything that the operator sets is in a lineup: the options, the members and
 * the ring. A lineup is never changed once published; a change swaps in a new one.
 *
 * References: lineup -> backends -> service, and flow -> backend.
 * Lineups and flows drop theirs only after a grace period, so whatever
 * a packet can reach through either is alive.
 */
#ifndef _RINGLB_SERVICE_H
#define _RINGLB_SERVICE_H

#include <linux/refcount.h>

#include "service/gauge.h"
#include "service/wide.h"
#include "shared/options.h"
#include "shared/tier.h"

/* Clients of an earlier revision know nothing of backups, checking or leaving. */
#define RINGLB_REVISION_TIERS	3
/* And nothing of a backend's max-flows. */
#define RINGLB_REVISION_CAPS	4

struct ringlb_backend;

/* A backend, as one lineup has it. */
struct ringlb_member {
	struct ringlb_backend *backend;
	struct ringlb_claim claim;
	u16 weight;
	u16 port;
	bool draining;
	bool leaving;		/* is deleted once it has drained */
	bool backup;
	bool usable;		/* takes new flows, warm-up and load aside */
	bool has_id;
	bool deleted;		/* in a partial put, it only names a backend to delete */
	bool is_heir;		/* its vnodes can be copied from the previous ring */
	bool state_given;	/* the change set draining; otherwise it is inherited */
	bool deadline_given;	/* likewise */
	bool health_given;	/* likewise */
	enum ringlb_health health;
	u32 epoch;		/* not 0 just while it is checking */
	u32 max_flows;		/* 0 for no limit */
	u64 deadline;		/* jiffies; 0 if it has none */
	struct ringlb_addr addr;
	char identity[RINGLB_ID_SIZE];
};

/* Bytes that are kept for the checker. */
struct ringlb_words {
	u8 *bytes;
	u16 length;
};

struct ringlb_lineup {
	struct ringlb_service *service;
	struct ringlb_ring *ring;
	struct ringlb_ring *spare;	/* of the usable backends, if they are few */
	struct ringlb_member *members;	/* by identity; the ring's owners */
	u32 generation;			/* of the change that last named the service */
	u32 count;
	u32 claimants;			/* members that have vnodes */
	u32 usable_weight;
	u32 idle[2];			/* jiffies: for datagrams, and for connections */
	u32 request_mark;		/* the option, or else the mark that it matches */
	u32 slow_start;			/* jiffies */
	u32 persist;			/* jiffies */
	u32 session;			/* jiffies: a UDP flow this idle is placed afresh */
	bool by_source;			/* a point comes from the client's address alone */
	bool regroups;			/* "persist" or "one-packet": not each flow is placed */
	bool opens_plainly;		/* the ring alone places a new flow */
	struct ringlb_tier tier;	/* that takes new flows */
	struct ringlb_options opts;
	struct ringlb_words check;
	struct ringlb_words check_more;	/* what older clients cannot read */
	bool leaving;			/* is deleted with its last backend */
	bool heeds_load;		/* it has a bound, or a member with max_flows */

	bool partial;			/* staged: running backends that it lacks stay */
	u8 revision;			/* of the client that staged it */
	u64 unspoken;			/* options too new for that client, by attribute */
	u32 room;			/* in members */
	u32 vnodes;
	bool owns_ring;			/* a successor may have taken it over */
	struct rcu_head rcu;
};

struct ringlb_service {
	struct ringlb_lineup __rcu *lineup;	/* NULL once deleted */
	struct ringlb_net *rn;
	u32 fwmark;			/* that it matches, for all its life */
	u32 id;				/* no other has it; see flow/tie.h */
	bool shares_all;		/* see flow/sharing.h */

	struct ringlb_gauge open ____cacheline_aligned_in_smp;
	spinlock_t bound_lock;		/* makes "check, then count" one step */
	u64 overflows;			/* under bound_lock */
	refcount_t refs;

	/* Under the net's lock. */
	struct ringlb_host *vip;	/* its site */
	struct hlist_node vip_node;
	struct rb_node node;
	struct list_head leaving_node;
	struct rb_root backends;	/* by address and port */
	bool named;			/* by the change being prepared */
	struct ringlb_lineup *next;	/* from that change; NULL deletes it */
	struct ringlb_host *wider_vip;	/* from that change, if it gets another site */
	struct ringlb_service *next_arrival;	/* at that site */
};

struct ringlb_service *ringlb_service_alloc(struct ringlb_net *rn,
					    const struct ringlb_match *match);
void ringlb_service_put(struct ringlb_service *service);
struct ringlb_service *ringlb_service_from(struct ringlb_net *rn, const char *name);
struct ringlb_service *ringlb_service_named(struct ringlb_net *rn, const char *name);
void ringlb_service_list(struct ringlb_net *rn, struct ringlb_service *service);
void ringlb_service_unlist(struct ringlb_net *rn, struct ringlb_service *service);
void ringlb_service_publish(struct ringlb_lineup *lineup);
void ringlb_lineup_retire(struct ringlb_lineup *old);
void ringlb_service_delete(struct ringlb_service *service);
void ringlb_services_flush(struct ringlb_net *rn);

static inline struct ringlb_member *ringlb_member_at(const struct ringlb_lineup *lineup, u32 i)
{
	return i < lineup->count ? &lineup->members[i] : NULL;
}

static inline struct ringlb_standing ringlb_member_standing(const struct ringlb_member *member)
{
	return (struct ringlb_standing){
		{ member->backup, member->health }, member->weight, member->draining
	};
}

/* Whether it is down, or a backup that is not needed. */
static inline bool ringlb_member_is_out(const struct ringlb_lineup *lineup,
					const struct ringlb_member *member)
{
	return ringlb_is_out(ringlb_member_standing(member).tier, lineup->tier);
}

#define ringlb_for_each_member(member, lineup) \
	for (u32 __i = 0; ((member) = ringlb_member_at(lineup, __i)); __i++)

static inline struct ringlb_lineup *
ringlb_service_lineup(const struct ringlb_service *service)
{
	return rcu_dereference_check(service->lineup,
				     lockdep_is_held(&service->rn->lock));
}

/* The service that has the request's protocol and port at @vip, which may be NULL. */
static __always_inline const struct ringlb_lineup *
ringlb_host_match(const struct ringlb_host *vip, const struct ringlb_tuple *t)
{
	u16 port = ntohs(t->port[RINGLB_DST]);
	const struct ringlb_service *service;

	if (!vip)
		return NULL;
	service = ringlb_ports_find(rcu_dereference(vip->ports),
				    ringlb_span(t->protocol, port, port));
	return service ? rcu_dereference(service->lineup) : NULL;
}

/* As ringlb_service_match(), for a caller that has looked up the destination already. */
static __always_inline const struct ringlb_lineup *
ringlb_service_match_at(const struct ringlb_net *rn, const struct ringlb_host *vip,
			const struct ringlb_tuple *t)
{
	const struct ringlb_lineup *lineup = ringlb_host_match(vip, t);

	return !lineup && ringlb_has_wide(rn) ? ringlb_prefix_match(rn, t) : lineup;
}

/* The running service that a request with this tuple is for, marks aside. */
static inline const struct ringlb_lineup *
ringlb_service_match(const struct ringlb_net *rn, const struct ringlb_tuple *t)
{
	return ringlb_service_match_at(rn, ringlb_host_find(rn, t->addr + t->words, t->words), t);
}

/* That of a record, whose @fwmark is 0 unless its service is that of a mark. */
static inline const struct ringlb_lineup *
ringlb_service_for(const struct ringlb_net *rn, const struct ringlb_tuple *t, u32 fwmark)
{
	return fwmark ? ringlb_mark_match(rn, fwmark, t) : ringlb_service_match(rn, t);
}

#endif /* _RINGLB_SERVICE_H */
