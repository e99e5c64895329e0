// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "service/trunk.h"

static bool is_usable(struct net *net, const struct ringlb_hop *hop,
		      const struct ringlb_lineup *lineup)
{
	if (!ringlb_route_is_simple(hop->dst))
		return false;
	/* The ordinary path has one route for each backend of a direct mode too. */
	if (!ringlb_mode_is_direct(hop->mode))
		return ringlb_route_is_sole(net, hop->dst, hop->addr->word);
	return ringlb_mode_is_tunnel(hop->mode) ||
	       (!ringlb_route_has_gateway(hop->dst) &&
		hop->addr->words == lineup->opts.match.addr.words);
}

static bool find_route(struct net *net, struct ringlb_trunk *trunk,
		       const struct ringlb_backend *backend, const struct ringlb_lineup *lineup)
{
	struct ringlb_traffic traffic = { .mark = lineup->request_mark };
	struct ringlb_hop *hop = &trunk->hop;

	hop->addr = &backend->addr;
	hop->mode = lineup->opts.mode;
	hop->gue_port = lineup->opts.gue_port;
	if (ringlb_mode_is_tunnel(hop->mode))
		ringlb_tunnel_traffic(&traffic, hop, lineup->opts.match.addr.words);
	hop->dst = ringlb_route(net, hop->addr->word, hop->addr->words, &traffic, hop->saddr);
	if (!hop->dst)
		return false;
	/* A policy has just come. Its routes are of another type than the one expected here. */
	if (dst_xfrm(hop->dst)) {
		dst_release(hop->dst);
		return false;
	}

	trunk->next = ringlb_next_hop(hop->dst, hop->addr->word, hop->addr->words);
	trunk->cookie = ringlb_route_cookie(hop->dst);
	trunk->generation = lineup->generation;
	trunk->overhead = ringlb_tunnel_overhead(hop);
	/* A device's new MTU outdates all IPv4 routes. IPv6's change in place, and get none. */
	if (ringlb_is_ipv4(hop->addr->words))
		trunk->room = max_t(int, ringlb_route_plain_mtu(hop->dst) - trunk->overhead, 0);
	trunk->is_usable = is_usable(net, hop, lineup);
	return true;
}

/* If CPUs race, each frees the trunk that it has displaced. A route outlasts readers too. */
static void replace(struct ringlb_backend *backend, struct ringlb_trunk *trunk)
{
	struct ringlb_trunk *old = unrcu_pointer(xchg(&backend->trunk, RCU_INITIALIZER(trunk)));

	if (!old)
		return;
	dst_release(old->hop.dst);
	kfree_rcu(old, rcu);
}

/* Returns as ringlb_trunk_of() does. */
const struct ringlb_trunk *ringlb_trunk_renew(struct ringlb_backend *backend,
					      const struct ringlb_lineup *lineup)
{
	struct ringlb_trunk *trunk = kzalloc(sizeof(*trunk), GFP_ATOMIC | __GFP_NOWARN);

	if (!trunk || !find_route(backend->host->rn->net, trunk, backend, lineup)) {
		kfree(trunk);
		return NULL;
	}
	replace(backend, trunk);
	return trunk->is_usable ? trunk : NULL;
}

/* Once no packet can reach the backend. */
void ringlb_trunk_free(struct ringlb_backend *backend)
{
	replace(backend, NULL);
}
