// SPDX-License-Identifier: GPL-2.0
#include "datapath/snat.h"
#include "packet/iprule.h"

/* This host's own route to the backend, unless a rule forwards the client by another device. */
static bool find_way(const struct ringlb_packet *pkt, const struct ringlb_backend *backend,
		     struct ringlb_way *way)
{
	__be16 port = htons(READ_ONCE(backend->port)) ?: pkt->tuple.port[RINGLB_DST];
	struct ringlb_way forwarded;

	way->dst = ringlb_route_to(pkt, backend->addr.word, way->saddr);
	way->has_gateway = way->dst && ringlb_route_has_gateway(way->dst);
	if (!pkt->in || !ringlb_iprule_any(pkt->rn->net, pkt->tuple.words) ||
	    ringlb_iprule_forward(pkt, backend->addr.word, port, &forwarded))
		return way->dst;

	if (!way->dst || way->dst->dev != forwarded.dst->dev)
		swap(*way, forwarded);
	dst_release(forwarded.dst);
	return true;
}

/* Would the backend answer this client directly, and not through this host? */
static bool is_hairpin(const struct ringlb_packet *pkt, const struct ringlb_way *to_backend)
{
	const struct ringlb_tuple *t = &pkt->tuple;
	struct dst_entry *to_client = ringlb_route_to(pkt, t->addr, NULL);
	bool hairpin;

	if (!to_client)
		return false;
	hairpin = to_client->dev == to_backend->dst->dev &&
		  (ringlb_host_is(pkt->rn, t->addr, t->words, RINGLB_ROLE_BACKEND) ||
		   (!ringlb_route_has_gateway(to_client) && !to_backend->has_gateway));
	dst_release(to_client);
	return hairpin;
}

/* Opens a flow with a new source. It leaves by @dev, where this host's address is @saddr. */
struct ringlb_flow *ringlb_snat_open_by(struct ringlb_net *rn, struct ringlb_opening *o,
					const struct net_device *dev, const __be32 *saddr)
{
	struct ringlb_pool pool = { .addrs = 1, .dev = dev };
	struct ringlb_flow *flow;

	if (o->lineup->opts.snat == RINGLB_SNAT_RANGE)
		ringlb_pool_of_range(&pool, &o->lineup->opts, dev);
	else
		ringlb_words_copy(pool.first, saddr, o->request->words);
	o->snat = &pool;
	flow = ringlb_flow_open(rn, o);
	o->snat = NULL;
	return flow;
}

/* The packet must have the service's mark already, since it is routed by it. */
struct ringlb_flow *ringlb_snat_open(const struct ringlb_packet *pkt, struct ringlb_opening *o)
{
	const struct ringlb_options *opts = &o->lineup->opts;
	struct ringlb_flow *flow;
	struct ringlb_way way;

	if (!find_way(pkt, o->backend, &way))
		return ringlb_opening_fail(o, RINGLB_COUNT_DROP_NO_ROUTE);

	/* The replies of a backend on this host pass the hooks anyway. */
	if (!ringlb_route_is_local(way.dst) &&
	    (opts->snat != RINGLB_SNAT_HAIRPIN || is_hairpin(pkt, &way)))
		flow = ringlb_snat_open_by(pkt->rn, o, way.dst->dev, way.saddr);
	else
		flow = ringlb_flow_open(pkt->rn, o);
	dst_release(way.dst);
	return flow;
}

/* For a backend in 127.0.0.0/8, whatever the service's snat; see packet/loopback.h. */
struct ringlb_flow *ringlb_snat_open_loopback(const struct ringlb_packet *pkt,
					      struct ringlb_opening *o)
{
	struct ringlb_pool pool = { .first = { RINGLB_LOOPBACK_CLIENT }, .addrs = 1 };
	struct ringlb_flow *flow;

	if (pkt->in && !ringlb_mode_is_direct(o->lineup->opts.mode))
		o->snat = &pool;
	flow = ringlb_flow_open(pkt->rn, o);
	o->snat = NULL;
	return flow;
}
