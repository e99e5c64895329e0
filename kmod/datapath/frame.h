/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frame core: it forwards the plain case, and opens its flows, on bytes alone. It
 * decides before it changes anything, so what it declines can take the ordinary path.
 * ingress.c and xdp.c each compile it once for each family. RCU is held, and BH is off.
 */
#ifndef _RINGLB_FRAME_H
#define _RINGLB_FRAME_H

#include "datapath/auto.h"
#include "datapath/colocated.h"
#include "datapath/conntrack.h"
#include "datapath/direct.h"
#include "datapath/shortcut.h"
#include "datapath/snat.h"
#include "flow/former.h"
#include "flow/table.h"
#include "packet/frame.h"
#include "packet/rewrite.h"
#include "service/place.h"
#include "service/trunk.h"

/* What the caller knows of the host; see auto.h. */
enum ringlb_neutrality {
	RINGLB_NOT_NEUTRAL,
	RINGLB_NEUTRAL,
	RINGLB_NEUTRALITY_UNKNOWN,
};

/* A frame on its way through the core. */
struct ringlb_transit {
	/* Set by the caller. */
	struct ringlb_net *rn;
	struct net *net;
	struct net_device *in;
	const struct ringlb_host *to;	/* as ringlb_core_wants() found it */
	u32 mark;
	enum ringlb_neutrality host;
	bool only_on;		/* "fastpath auto" is not served */
	bool unfinished;	/* see ringlb_is_unfinished() */
	struct ringlb_frame frame;

	/* Where it is to go. */
	const struct ringlb_lineup *lineup;
	const struct ringlb_trunk *tunnel;	/* if the caller is to wrap it */
	struct dst_entry *dst;			/* not held */
	struct neighbour *neigh;		/* likewise */

	/* Its direct flow, if it was declined because a rule or a VRF steers it off the trunk. */
	struct ringlb_flow *steered;
};

/* The rest is written before it is read, and clearing it would cost each packet. */
static __always_inline void ringlb_transit_init(struct ringlb_transit *t, struct ringlb_net *rn,
						struct net_device *in,
						struct ringlb_reading *reading)
{
	t->rn = rn;
	t->net = rn->net;
	t->in = in;
	t->mark = 0;
	t->host = RINGLB_NEUTRALITY_UNKNOWN;
	t->only_on = false;
	t->unfinished = false;
	t->frame.tuple = &reading->tuple;
	t->frame.tcp = &reading->tcp;
	t->tunnel = NULL;
	t->steered = NULL;
}

/*
 * The caller's part in the decision, once the way is known: can it write this frame,
 * and send it there? It may move the frame, and say so in frame.ip.
 */
typedef bool ringlb_ready_fn(struct ringlb_transit *t, unsigned int words);

/* What IP's receive path asks of the device. The direct modes need no forwarding. */
static __always_inline bool ringlb_core_may_enter(const struct ringlb_transit *t, bool direct,
						  unsigned int words)
{
	const struct inet6_dev *in6;
	struct in_device *in4;

	if (ringlb_is_ipv4(words)) {
		in4 = __in_dev_get_rcu(t->in);
		return in4 && (direct || IN_DEV_FORWARD(in4));
	}
	in6 = __in6_dev_get(t->in);
	return in6 && !READ_ONCE(in6->cnf.disable_ipv6) &&
	       (direct || READ_ONCE(t->net->ipv6.devconf_all->forwarding));
}

static __always_inline bool ringlb_core_is_neutral(const struct ringlb_transit *t,
						   unsigned int words)
{
	return t->host == RINGLB_NEUTRAL ||
	       (t->host == RINGLB_NEUTRALITY_UNKNOWN && ringlb_is_neutral(t->net, words));
}

/* Then a tunnel's outer packet has to be asked about too. */
static __always_inline bool ringlb_core_is_neutral_beyond(const struct ringlb_transit *t,
							  const struct ringlb_backend *backend,
							  bool direct)
{
	return !direct || !ringlb_mode_is_tunnel(t->lineup->opts.mode) ||
	       ringlb_is_neutral_to_tunnel(t->net, backend->addr.words);
}

/* On a neutral host. */
static __always_inline bool ringlb_core_serves(const struct ringlb_transit *t)
{
	enum ringlb_fastpath fastpath = t->lineup->opts.fastpath;

	return fastpath == RINGLB_FASTPATH_ON || (fastpath == RINGLB_FASTPATH_AUTO && !t->only_on);
}

/* The ordinary path waits for neighbours, and deals with what is too big. */
static __always_inline bool ringlb_core_go_by(struct ringlb_transit *t, struct dst_entry *dst,
					      struct ringlb_next_hop next)
{
	t->dst = dst;
	t->neigh = ringlb_neighbour(dst->dev, next);
	return t->neigh && READ_ONCE(t->neigh->nud_state) & NUD_VALID;
}

/* Under NAT a backend has the frame's family, which is a constant. */
static __always_inline const struct ringlb_trunk *
ringlb_core_trunk(const struct ringlb_transit *t, struct ringlb_backend *backend, bool direct,
		  unsigned int words)
{
	return ringlb_trunk_of(t->net, backend, t->lineup, direct ? backend->addr.words : words);
}

static __always_inline bool ringlb_core_go_by_trunk(struct ringlb_transit *t,
						    const struct ringlb_trunk *trunk, bool direct)
{
	/* Flows outlive a change of mode. */
	if (unlikely(direct != ringlb_mode_is_direct(trunk->hop.mode)))
		return false;
	t->tunnel = direct && trunk->overhead ? trunk : NULL;
	return ringlb_trunk_fits(trunk, t->frame.largest) &&
	       ringlb_core_go_by(t, trunk->hop.dst, trunk->next);
}

/* What a flow keeps to show that its requests, as they come now, may take the trunk. */
static __always_inline u32 ringlb_core_pass(const struct ringlb_transit *t, bool direct,
					    unsigned int words)
{
	if (direct)
		return ringlb_direct_epoch(t->net, t->in, t->lineup->request_mark ?: t->mark,
					   words);
	return ringlb_shortcut_trunk_cookie(t->net, t->in, t->frame.ip, words);
}

static __always_inline bool ringlb_core_has_pass(const struct ringlb_transit *t,
						 const struct ringlb_flow *flow, bool direct,
						 u32 pass)
{
	if (direct)
		return READ_ONCE(flow->direct.epoch) == pass &&
		       READ_ONCE(flow->ifindex) == t->in->ifindex;
	return READ_ONCE(flow->shortcuts.cookie[RINGLB_REQUEST]) == pass;
}

static __always_inline void ringlb_core_give_pass(const struct ringlb_transit *t,
						  struct ringlb_flow *flow, bool direct, u32 pass)
{
	if (direct)
		WRITE_ONCE(flow->direct.epoch, pass);
	else
		WRITE_ONCE(flow->shortcuts.cookie[RINGLB_REQUEST], pass);
	WRITE_ONCE(flow->ifindex, t->in->ifindex);
}

/*
 * On a neutral host, mostly only the source is in question. But NAT may have routes by DSCP.
 * The direct modes route each flow's first packet wherever there has been a rule, and
 * ask who sent it if this host is a backend too.
 */
static __always_inline bool ringlb_core_earns_pass(const struct ringlb_transit *t, bool direct,
						   unsigned int words)
{
	if (!direct && ringlb_dscp(t->frame.ip, words))
		return false;
	if (direct &&
	    (ringlb_iprule_any(t->net, words) || ringlb_may_be_colocated(t->lineup, t->in)))
		return false;
	return ringlb_source_is_sound(t->rn, t->in, t->frame.ip, words);
}

static __always_inline bool ringlb_core_go_as_learned(struct ringlb_transit *t,
						      const struct ringlb_flow *flow,
						      enum ringlb_dir dir, const __be32 *daddr,
						      unsigned int words)
{
	struct dst_entry *dst;

	dst = ringlb_shortcut_recall(t->net, flow, dir, t->in, t->frame.ip, words);
	return dst && t->frame.largest <= ringlb_route_mtu(dst, true, words) &&
	       ringlb_core_go_by(t, dst, ringlb_next_hop(dst, daddr, words));
}

static __always_inline bool ringlb_core_route_request(struct ringlb_transit *t,
						      struct ringlb_flow *flow, bool direct,
						      unsigned int words)
{
	/* Taken first: if routes change while the source is checked, the pass is out of date. */
	u32 pass = ringlb_core_pass(t, direct, words);
	const struct ringlb_trunk *trunk;

	if (likely(ringlb_core_has_pass(t, flow, direct, pass))) {
		trunk = ringlb_core_trunk(t, flow->backend, direct, words);
		return trunk && ringlb_core_go_by_trunk(t, trunk, direct);
	}
	if (direct && ringlb_core_has_pass(t, flow, direct, ~pass)) {
		t->steered = flow;
		return false;
	}
	if (!direct &&
	    ringlb_core_go_as_learned(t, flow, RINGLB_REQUEST, flow->backend->addr.word, words))
		return true;

	if (!ringlb_core_is_neutral(t, words) ||
	    !ringlb_core_is_neutral_beyond(t, flow->backend, direct))
		return false;
	trunk = ringlb_core_trunk(t, flow->backend, direct, words);
	if (!trunk || !ringlb_core_go_by_trunk(t, trunk, direct) ||
	    !ringlb_core_earns_pass(t, direct, words))
		return false;
	ringlb_core_give_pass(t, flow, direct, pass);
	return true;
}

/* Under "fastpath on", a firewall still sees flows open and close, and conntrack a sample. */
static __always_inline bool ringlb_core_may_skip_firewall(const struct ringlb_flow *flow)
{
	return ringlb_flow_is_steady(flow) &&
	       (!ringlb_flow_is_in_conntrack(flow) ||
		((u32)jiffies ^ READ_ONCE(flow->used)) < RINGLB_CT_REFRESH);
}

static __always_inline bool ringlb_core_may_take(const struct ringlb_transit *t,
						 const struct ringlb_flow *flow, bool direct,
						 unsigned int words)
{
	if (t->lineup->opts.fastpath == RINGLB_FASTPATH_ON && ringlb_core_may_skip_firewall(flow))
		return true;
	return ringlb_core_serves(t) && ringlb_flow_is_under_way(flow) &&
	       ringlb_core_is_neutral(t, words) &&
	       ringlb_core_is_neutral_beyond(t, flow->backend, direct);
}

/* Does the frame only continue its flow? */
static __always_inline bool ringlb_core_is_routine(const struct ringlb_transit *t,
						   struct ringlb_flow *flow)
{
	const struct ringlb_segment *seg = t->frame.tcp;

	if (t->frame.tuple->protocol != IPPROTO_TCP)
		return !ringlb_session_is_over(flow, t->lineup);
	return !ringlb_segment_is_control(seg) && !ringlb_former_owns(flow, seg);
}

/* Unless it is direct, the frame gets the key that the far end's packets have, reversed. */
static __always_inline void ringlb_core_finish(struct ringlb_transit *t,
					       const struct ringlb_flow *flow, enum ringlb_dir dir,
					       bool direct, unsigned int words)
{
	enum ringlb_kind kind = dir == RINGLB_REPLY ? RINGLB_KEY_REQUEST : ringlb_flow_last(flow);
	void *ip = t->frame.ip;

	ringlb_count(t->rn, RINGLB_COUNT_FASTPATH);
	ringlb_ttl_decrease(ip, words);
	if (!direct)
		ringlb_rewrite_headers(ip, ip + ringlb_ip_hlen(words),
				       &__ringlb_flow_key(flow, kind, words)->tuple, RINGLB_DST,
				       t->unfinished, words);
}

static __always_inline bool ringlb_core_known(struct ringlb_transit *t, struct ringlb_flow *flow,
					      enum ringlb_dir dir, bool direct, unsigned int words,
					      ringlb_ready_fn *ready)
{
	const struct ringlb_tuple *request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);
	bool routed;

	t->lineup = ringlb_flow_lineup(flow);
	if (unlikely(!t->lineup || !ringlb_core_may_take(t, flow, direct, words) ||
		     !ringlb_core_is_routine(t, flow) || !ringlb_core_may_enter(t, direct, words)))
		return false;
	if (dir == RINGLB_REQUEST)
		routed = ringlb_core_route_request(t, flow, direct, words);
	else
		routed = ringlb_core_go_as_learned(t, flow, dir, request->addr, words);
	if (unlikely(!routed || !ready(t, words)))
		return false;

	ringlb_track(t->rn, flow, t->frame.tcp, dir, t->frame.segments, t->frame.len);
	ringlb_core_finish(t, flow, dir, direct, words);
	return true;
}

/* Whatever needs more than the ring and the trunk to begin is left to the ordinary path. */
static __always_inline bool ringlb_core_may_open(const struct ringlb_transit *t, unsigned int words)
{
	const u8 flags = TCPHDR_SYN | TCPHDR_ACK | TCPHDR_FIN | TCPHDR_RST;
	const struct ringlb_options *opts = &t->lineup->opts;

	if (t->frame.tuple->protocol == IPPROTO_TCP && (t->frame.tcp->flags & flags) != TCPHDR_SYN)
		return false;
	/* A trunk's own address can be deprecated with no change of routes. */
	if (!ringlb_is_ipv4(words) && opts->snat == RINGLB_SNAT_MASQUERADE)
		return false;
	/* A bound counts overflows, which cannot be taken back, and a tie is a second entry. */
	return ringlb_core_serves(t) && t->lineup->opens_plainly &&
	       opts->snat != RINGLB_SNAT_HAIRPIN && ringlb_core_is_neutral(t, words);
}

/* The backend has counted the flow. Unless this returns one, that is undone. */
static __always_inline struct ringlb_flow *
ringlb_core_open_on(struct ringlb_transit *t, struct ringlb_backend *backend,
		    const struct ringlb_trunk *trunk)
{
	struct ringlb_opening o = {
		.lineup = t->lineup,
		.backend = backend,
		.request = t->frame.tuple,
		.seg = t->frame.tcp,
		.origin = RINGLB_ORIGIN_PLACED,
		.ifindex = t->in->ifindex,
		.sent = true,
	};

	if (o.lineup->opts.snat != RINGLB_SNAT_OFF)
		return ringlb_snat_open_by(t->rn, &o, t->dst->dev, trunk->hop.saddr);
	return ringlb_flow_open(t->rn, &o);
}

static __always_inline bool ringlb_core_new(struct ringlb_transit *t, unsigned int words,
					    ringlb_ready_fn *ready)
{
	const struct ringlb_lineup *lineup = ringlb_service_match_at(t->rn, t->to, t->frame.tuple);
	const struct ringlb_trunk *trunk = NULL;
	struct ringlb_backend *backend;
	struct ringlb_flow *flow;
	bool direct;
	u32 pass;

	if (unlikely(!lineup))
		return false;
	t->lineup = lineup;
	direct = ringlb_mode_is_direct(lineup->opts.mode);
	pass = ringlb_core_pass(t, direct, words);
	if (unlikely(!ringlb_core_may_open(t, words) || !ringlb_core_may_enter(t, direct, words) ||
		     !ringlb_core_earns_pass(t, direct, words)))
		return false;

	backend = ringlb_place(lineup, ringlb_point(lineup, t->frame.tuple));
	if (unlikely(!backend))
		return false;
	if (ringlb_core_is_neutral_beyond(t, backend, direct))
		trunk = ringlb_core_trunk(t, backend, direct, words);
	if (unlikely(!trunk || !ringlb_core_go_by_trunk(t, trunk, direct) || !ready(t, words))) {
		ringlb_backend_close(backend);
		return false;
	}
	/* If another CPU was first with this tuple, the flow is the one that it made. */
	flow = ringlb_core_open_on(t, backend, trunk);
	if (unlikely(!flow || flow->backend != backend || flow->is_direct != direct))
		return false;

	ringlb_core_give_pass(t, flow, direct, pass);
	ringlb_backend_account(backend, RINGLB_REQUEST, t->frame.segments, t->frame.len);
	ringlb_core_finish(t, flow, RINGLB_REQUEST, direct, words);
	return true;
}

/* The filter that other traffic pays. @header is a whole IP header. */
static __always_inline bool ringlb_core_wants(const struct ringlb_net *rn, void *header,
					      unsigned int words, const struct ringlb_host **to)
{
	const __be32 *addrs = ringlb_ip_addrs(header, words);

	*to = ringlb_host_find(rn, addrs + words, words);
	return (*to && READ_ONCE((*to)->roles) & RINGLB_ROLE_VIP) ||
	       ringlb_host_is(rn, addrs, words, RINGLB_ROLE_FAST) ||
	       ringlb_wide_is(rn, addrs + words, words, RINGLB_ROLE_VIP);
}

/**
 * ringlb_core_forward - take a frame as far as its link header
 * @t: the frame, and where it came from
 * @words: its family
 * @ready: the caller's last word
 *
 * Return: true if the frame is counted, translated and one hop older. The caller must
 * then wrap it if @t has a tunnel, and send it. False if it is as it came.
 */
static __always_inline bool ringlb_core_forward(struct ringlb_transit *t, unsigned int words,
						ringlb_ready_fn *ready)
{
	const struct ringlb_key *key;
	struct ringlb_flow *flow;

	/* IPsec policy needs the stack, and any policy might name this packet. */
	if (unlikely(ringlb_ipsec_any(t->net) || !ringlb_frame_parse(&t->frame, words)))
		return false;
	key = __ringlb_key_find(t->rn, t->frame.tuple, words);
	if (!key)
		return ringlb_core_new(t, words, ready);

	if (key->tuple.kind != RINGLB_KEY_REQUEST) {
		flow = ringlb_key_flow(key);
		return key->tuple.kind == ringlb_flow_last(flow) &&
		       ringlb_core_known(t, flow, RINGLB_REPLY, false, words, ready);
	}
	flow = ringlb_key_flow(key);
	if (!flow->is_direct)
		return ringlb_core_known(t, flow, RINGLB_REQUEST, false, words, ready);
	return !flow->is_local && ringlb_core_known(t, flow, RINGLB_REQUEST, true, words, ready);
}

#endif /* _RINGLB_FRAME_H */
