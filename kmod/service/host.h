/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The addresses that the configuration names, as VIPs or as backends. A packet
 * between two other addresses leaves a hook after two lookups in this table.
 * The prefixes and marks of services have hosts too; see wide.h.
 */
#ifndef _RINGLB_HOST_H
#define _RINGLB_HOST_H

#include <linux/hash.h>
#include <linux/rculist.h>

#include "core/net.h"
#include "shared/match.h"

#define RINGLB_HOST_BITS	15

/* A host's scope is 0 for one address, the host bits of a prefix, or this. */
#define RINGLB_SCOPE_MARK	129
#define RINGLB_SCOPE_SHIFT	8

struct ringlb_backend;
struct ringlb_service;

/* Roles are only ever added: flows outlive the options that opened them. */
enum ringlb_role {
	RINGLB_ROLE_VIP		= BIT(0),
	RINGLB_ROLE_DIRECT_VIP	= BIT(1),
	RINGLB_ROLE_BACKEND	= BIT(2),
	/* Both hooks must see both directions: snat, mark, "fastpath on" or loopback. */
	RINGLB_ROLE_WATCHED	= BIT(3),
	RINGLB_ROLE_TUNNEL	= BIT(4),
	RINGLB_ROLE_FAST	= BIT(5),	/* a NAT backend of a service with a fast path */
};

struct ringlb_listener {
	struct ringlb_span span;
	union {
		struct ringlb_service *service;		/* in a host's ports */
		struct ringlb_backend *backend;		/* in its exclusive ports */
	};
};

/* Who has which ports of one address. Sorted, and never changed once published. */
struct ringlb_ports {
	struct rcu_head rcu;
	u32 count;
	struct ringlb_listener listener[];
};

/* The scopes other than 0 that the hosts of one family have. Written under hosts_lock. */
struct ringlb_scopes {
	DECLARE_BITMAP(used, RINGLB_SCOPE_MARK + 1);
	u32 hosts[RINGLB_SCOPE_MARK + 1];
};

struct ringlb_host {
	struct hlist_node node;
	__be32 word[RINGLB_IPV6_WORDS];	/* an address, or a mark and zeros */
	u32 shape;			/* its words, and above them its scope */
	u32 roles;
	struct ringlb_ports __rcu *ports;	/* of services; NULL if there is none */
	struct ringlb_ports __rcu *exclusive;	/* of exclusive backends, likewise */
	struct hlist_head backends;	/* RCU; written under the net's lock */

	struct hlist_head services;	/* that run; under the net's lock */
	struct ringlb_net *rn;
	u32 users;			/* under hosts_lock */
	struct rcu_head rcu;

	/* While a change is prepared. */
	struct list_head touched;
	struct ringlb_ports *next_ports;
	struct ringlb_service *arrivals;	/* staged services that have this VIP */
	struct list_head exclusive_touched;
	struct ringlb_ports *next_exclusive;
};

int ringlb_hosts_init(struct ringlb_net *rn);
void ringlb_hosts_free(struct ringlb_net *rn);
struct ringlb_host *ringlb_host_get(struct ringlb_net *rn,
				    const struct ringlb_addr *addr);
struct ringlb_host *ringlb_host_get_site(struct ringlb_net *rn, const struct ringlb_match *match);
void ringlb_host_hold(struct ringlb_host *host);
void ringlb_host_put(struct ringlb_host *host);

struct ringlb_ports *ringlb_ports_alloc(u32 room);
void ringlb_ports_sort(struct ringlb_ports *ports);
struct ringlb_service *ringlb_ports_find(const struct ringlb_ports *ports,
					 struct ringlb_span span);
struct ringlb_backend *ringlb_ports_find_backend(const struct ringlb_ports *ports,
						 struct ringlb_span span);
void ringlb_ports_publish(struct ringlb_host *host, struct ringlb_ports __rcu **slot,
			  struct ringlb_ports **next);
void ringlb_host_clear(struct ringlb_host *host);

static inline struct ringlb_ports *ringlb_host_ports(const struct ringlb_host *host)
{
	return rcu_dereference_check(host->ports, lockdep_is_held(&host->rn->lock));
}

static inline unsigned int ringlb_host_scope(const struct ringlb_host *host)
{
	return host->shape >> RINGLB_SCOPE_SHIFT;
}

static inline void ringlb_host_add_roles(struct ringlb_host *host, u32 roles)
{
	WRITE_ONCE(host->roles, host->roles | roles);
}

/* Only the operator chooses the keys, so the hash need not be secret. */
static __always_inline struct hlist_head *
ringlb_host_bucket(const struct ringlb_net *rn, const __be32 *addr,
		   unsigned int words)
{
	u32 i, key = (__force u32)addr[0];

	/* In network order, the last bytes of several words would fall on the same few bits. */
	for (i = 1; i < words; i++)
		key = __hash_32(key) + ntohl(addr[i]);
	return &rn->hosts[hash_32(key, RINGLB_HOST_BITS)];
}

static __always_inline struct ringlb_host *
__ringlb_host_find(const struct ringlb_net *rn, const __be32 *addr, unsigned int words,
		   unsigned int scope)
{
	struct ringlb_host *host;

	hlist_for_each_entry_rcu(host, ringlb_host_bucket(rn, addr, words), node,
				 lockdep_is_held(&rn->hosts_lock))
		if (ringlb_words_equal(host->word, addr, words) &&
		    host->shape == (words | scope << RINGLB_SCOPE_SHIFT))
			return host;
	return NULL;
}

static __always_inline struct ringlb_host *
ringlb_host_find(const struct ringlb_net *rn, const __be32 *addr, unsigned int words)
{
	return __ringlb_host_find(rn, addr, words, 0);
}

static __always_inline bool ringlb_host_is(const struct ringlb_net *rn,
					   const __be32 *addr,
					   unsigned int words, u32 roles)
{
	const struct ringlb_host *host = ringlb_host_find(rn, addr, words);

	return host && READ_ONCE(host->roles) & roles;
}

#endif /* _RINGLB_HOST_H */
