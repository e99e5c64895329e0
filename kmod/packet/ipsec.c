// SPDX-License-Identifier: GPL-2.0
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "packet/ipsec.h"

/* Which policies the stack applies to an incoming packet for @daddr. */
int ringlb_ipsec_direction(const struct ringlb_packet *pkt, const __be32 *daddr)
{
	if (pkt->state->hook == NF_INET_LOCAL_IN ||
	    ringlb_addr_is_local(pkt->rn->net, pkt->in, daddr, pkt->tuple.words))
		return XFRM_POLICY_IN;
	return XFRM_POLICY_FWD;
}

/*
 * A VIP is both this host's address and a way to other hosts, so cleartext must
 * satisfy both kinds of policy. A decrypted packet fails wherever no policy
 * names it, so it is checked for where it is addressed now, and again for where
 * it is sent.
 */
bool __ringlb_ipsec_admits(struct ringlb_packet *pkt)
{
	const __be32 *daddr = ringlb_skb_addr(pkt->skb, pkt->tuple.words, RINGLB_DST);

	pkt->ipsec = true;
	if (pkt->state->hook == NF_INET_LOCAL_IN)
		return ringlb_ipsec_check(pkt, XFRM_POLICY_IN);
	if (pkt->state->hook != NF_INET_PRE_ROUTING)
		return true;
	if (secpath_exists(pkt->skb))
		return ringlb_ipsec_check(pkt, ringlb_ipsec_direction(pkt, daddr));
	return ringlb_ipsec_check(pkt, XFRM_POLICY_IN) && ringlb_ipsec_check(pkt, XFRM_POLICY_FWD);
}

#ifdef CONFIG_XFRM
/* The disable_policy sysctl, which the stack looks at only once it routes. */
static bool is_exempt(const struct ringlb_packet *pkt)
{
	const struct inet6_dev *in6;
	struct in_device *in4;

	if (!pkt->in)
		return false;
	if (ringlb_is_ipv4(pkt->tuple.words)) {
		in4 = __in_dev_get_rcu(pkt->in);
		return in4 && IN_DEV_ORCONF(in4, NOPOLICY);
	}
	in6 = __in6_dev_get(pkt->in);
	return READ_ONCE(pkt->rn->net->ipv6.devconf_all->disable_policy) ||
	       (in6 && READ_ONCE(in6->cnf.disable_policy));
}

bool ringlb_ipsec_check(struct ringlb_packet *pkt, int dir)
{
	return is_exempt(pkt) ||
	       xfrm_policy_check(NULL, dir, pkt->skb, ringlb_af(pkt->tuple.words));
}

/* A check whose failure is no fault, and so must not show in /proc/net/xfrm_stat. */
static bool try_check(struct ringlb_packet *pkt, int dir)
{
#ifdef CONFIG_XFRM_STATISTICS
	unsigned long *mibs = this_cpu_ptr(pkt->rn->net->mib.xfrm_statistics)->mibs;
	unsigned long no_policy = mibs[LINUX_MIB_XFRMINNOPOLS];
	unsigned long mismatch = mibs[LINUX_MIB_XFRMINSTATEMISMATCH];
	bool passed = ringlb_ipsec_check(pkt, dir);

	/* BH is off, so nothing else has counted on this CPU meanwhile. */
	mibs[LINUX_MIB_XFRMINNOPOLS] = no_policy;
	mibs[LINUX_MIB_XFRMINSTATEMISMATCH] = mismatch;
	return passed;
#else
	return ringlb_ipsec_check(pkt, dir);
#endif
}

/*
 * For a decrypted packet that has passed its check and been rewritten. The stack
 * would drop it if no policy names the new tuple, so then it goes on as
 * cleartext. A policy that forbids the new tuple still stops it.
 */
void ringlb_ipsec_hand_over(struct ringlb_packet *pkt, int dir)
{
	if (!try_check(pkt, dir))
		secpath_reset(pkt->skb);
}

/* @dst without its transformations. */
static struct dst_entry *bare_route(struct dst_entry *dst)
{
	return dst_xfrm(dst) ? container_of(dst, struct xfrm_dst, u.dst)->route : dst;
}

/* Looks the outbound policy up again, for a routed packet whose source has changed. */
bool ringlb_ipsec_route_again(struct ringlb_packet *pkt)
{
	struct dst_entry *dst = bare_route(skb_dst(pkt->skb));
	struct sock *sk = pkt->state->sk;
	struct net *net = pkt->rn->net;
	struct flowi fl;

	if (ringlb_decode_session(net, pkt->skb, &fl, ringlb_af(pkt->tuple.words)) ||
	    !dst_hold_safe(dst))
		return false;
	/* A packet from a container still has the socket that sent it there. */
	dst = xfrm_lookup(net, dst, &fl, sk && net_eq(sock_net(sk), net) ? sk : NULL, 0);
	if (IS_ERR(dst))
		return false;
	skb_dst_drop(pkt->skb);
	skb_dst_set(pkt->skb, dst);
	return true;
}

/*
 * For a packet that will not meet the stack's outbound check: would a packet
 * with the tuple @t be let out by @route? @encrypted says how it will travel.
 */
bool ringlb_ipsec_lets_out(const struct ringlb_packet *pkt, const struct ringlb_tuple *t,
			   struct dst_entry *route, bool encrypted)
{
	struct dst_entry *dst;
	struct flowi fl;

	ringlb_flowi(&fl, t, pkt->skb->mark);
	fl.flowi_oif = bare_route(route)->dev->ifindex;
	dst = xfrm_lookup(pkt->rn->net, dst_clone(bare_route(route)), &fl, NULL, 0);
	if (IS_ERR(dst))
		return false;
	encrypted |= !dst_xfrm(dst);
	dst_release(dst);
	return encrypted;
}
#endif
