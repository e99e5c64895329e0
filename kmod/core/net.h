/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_NET_H
#define _RINGLB_NET_H

#include <linux/mutex.h>
#include <linux/netfilter.h>
#include <linux/ratelimit.h>
#include <linux/rbtree.h>
#include <linux/rhashtable-types.h>
#include <linux/workqueue.h>
#include <net/netns/generic.h>

#define RINGLB_HOOKS	8

struct ringlb_shard;
struct ringlb_stats;

/*
 * Lock order: lock, then RTNL. Under those, at most one of these spinlocks: a
 * service's bound_lock, a flow shard's lock, hosts_lock. Only with trylock is a
 * second shard taken.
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
	struct rhashtable flows;

	/* Written by packets that open, close or are refused. */
	atomic_t entries ____cacheline_aligned_in_smp;
	struct ratelimit_state refusal_limit;
	struct ratelimit_state error_limit;
	struct ratelimit_state probe_limit;

	struct mutex lock;		/* the configuration, from here on */
	bool ready;			/* the tables exist */
	bool hooked;
	bool closing;			/* no further change may be made */
	u32 generation;
	struct rb_root services;	/* by name */
	u32 service_count;
	u32 fastpath_count;
	u32 flow_limit;			/* as configured; 0 is automatic */
	u64 ring_limit;			/* likewise */
	u64 ring_memory;
	u64 heartbeat;			/* jiffies; 0 if there was none */
	struct list_head draining;	/* backends not yet reported empty */
	struct list_head leaving;	/* services that are, or have a backend that is */
	struct nf_hook_ops hooks[RINGLB_HOOKS];

	struct delayed_work drain_work;
	struct work_struct routes_work;
	struct delayed_work expire_work;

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
