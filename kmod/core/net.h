/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_NET_H
#define _RINGLB_NET_H

#include <linux/mutex.h>
#include <linux/netfilter.h>
#include <linux/ratelimit.h>
#include <linux/rbtree.h>
#include <linux/workqueue.h>
#include <net/netns/generic.h>

#include "core/compat.h"

#define RINGLB_HOOKS		8
#define RINGLB_MARK_HOOKS	4

struct ringlb_scopes;
struct ringlb_shard;
struct ringlb_stats;
struct ringlb_table;

/* Records that wait for the daemon, oldest first. */
struct ringlb_news {
	spinlock_t lock;	/* all of this */
	u32 count;
	struct list_head items;
};

/*
 * Lock order: lock, then RTNL or resize_lock. Under those, at most one of these
 * spinlocks: a service's bound_lock, a flow shard's lock, hosts_lock. Only with
 * trylock is a second shard taken. Last comes the news, or a bucket of the table.
 */
struct ringlb_net {
	/* Read by packets. The tables come with the first change. */
	struct net *net;
	struct hlist_head *hosts;
	struct ringlb_stats __percpu *stats;
	struct ringlb_shard *shards;
	atomic_t *unsent;
	u32 shard_mask;
	u32 max_flows;
	bool wide_hosts;		/* there is a host of a prefix or a mark */
	bool sharing;			/* a daemon takes the news; see flow/sharing.h */
	struct ringlb_table __rcu *table;
	DECLARE_BITMAP(near_octets, 256);	/* the /8s in which the host has IPv4 networks */
	u32 fastpath_on_count;		/* services; written under the lock */
	struct ringlb_scopes *scopes;	/* by family, IPv6 first */

	/* Written by packets that open, close or are refused. */
	atomic_t entries ____cacheline_aligned_in_smp;	/* and the shards' credit */
	bool credit_given;
	int reseed;			/* the table has a suspiciously long chain */
	atomic_t shared;		/* flows that peers have been told of */
	struct ringlb_news news;
	struct ratelimit_state refusal_limit;
	struct ratelimit_state error_limit;
	struct ratelimit_state probe_limit;

	struct mutex lock;		/* the configuration, from here on */
	bool ready;			/* the tables exist */
	bool hooked;
	bool marks_hooked;
	bool closing;			/* no further change may be made */
	u32 generation;
	struct rb_root services;	/* by name */
	u32 service_count;
	u32 mark_count;			/* services of a firewall mark */
	u32 fastpath_count;		/* services that have it on or auto */
	u32 flow_limit;			/* as configured; 0 is automatic */
	u64 ring_limit;			/* likewise */
	u64 ring_memory;
	u64 heartbeat;			/* jiffies; 0 if there was none */
	struct list_head draining;	/* backends not yet reported empty */
	struct list_head leaving;	/* services that are, or have a backend that is */
	struct nf_hook_ops hooks[RINGLB_HOOKS];
	struct nf_hook_ops mark_hooks[RINGLB_MARK_HOOKS];

	struct delayed_work drain_work;
	struct work_struct routes_work;
	struct delayed_work expire_work;
	u64 sweep_began[2];		/* jiffies: this sweep, and the one before */
	u64 tie_flushed;		/* jiffies: when the operator last ended a tie */
	u32 reviewed;			/* the generation for which a sweep was last asked */
	struct work_struct resize_work;
	struct mutex resize_lock;	/* keeps the table still for a batch of a walk */

	spinlock_t hosts_lock;		/* writers of hosts, and their counts */
	struct list_head routed;	/* also this: the backends that cache routes */

	bool ingress_on;		/* under RTNL, as is the list */
	struct list_head ingress_hooks;
};

extern unsigned int ringlb_net_id;

static inline struct ringlb_net *ringlb_pernet(const struct net *net)
{
	return net_generic(net, ringlb_net_id);
}

u32 ringlb_max_flows(u32 configured);
u64 ringlb_max_ring_memory(u64 configured);

#endif /* _RINGLB_NET_H */
