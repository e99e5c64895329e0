// SPDX-License-Identifier: GPL-2.0
#include <net/ip_fib.h>
#include <net/xfrm.h>

#include "packet/source.h"

#define RP_FILTER_STRICT	1

static bool is_martian(__be32 saddr, struct in_device *in_dev)
{
	return ipv4_is_multicast(saddr) || ipv4_is_lbcast(saddr) || ipv4_is_zeronet(saddr) ||
	       (ipv4_is_loopback(saddr) && !IN_DEV_ROUTE_LOCALNET(in_dev));
}

/*
 * The kernel's own check comes only with an input route, and there is none to a
 * backend while forwarding is off. So look up the way back, from the VIP.
 */
static bool is_valid4(const struct ringlb_packet *pkt)
{
	struct net_device *in = pkt->in;
	struct in_device *in_dev = __in_dev_get_rcu(in);
	const struct iphdr *ip = ip_hdr(pkt->skb);
	struct fib_result result;
	struct ringlb_tuple back;
	struct flowi fl;
	int rp_filter;

	if (!in_dev || is_martian(ip->saddr, in_dev))
		return false;
	rp_filter = secpath_exists(pkt->skb) ? 0 : IN_DEV_RPFILTER(in_dev);

	ringlb_tuple_make(&back, pkt->tuple.protocol, RINGLB_IPV4_WORDS, &ip->daddr,
			  pkt->tuple.port[RINGLB_DST], &ip->saddr, pkt->tuple.port[RINGLB_SRC]);
	ringlb_flowi(&fl, &back, IN_DEV_SRC_VMARK(in_dev) ? pkt->skb->mark : 0);
	ringlb_flowi4_set_tos(&fl.u.ip4, ip->tos);
	fl.flowi_iif = LOOPBACK_IFINDEX;
	fl.flowi_l3mdev = l3mdev_master_ifindex_rcu(in);

	if (fib_lookup(pkt->rn->net, &fl.u.ip4, &result, 0))
		return !rp_filter;
	if (result.type == RTN_LOCAL && !IN_DEV_ACCEPT_LOCAL(in_dev))
		return false;
	if (!rp_filter)
		return true;
	if (result.type != RTN_UNICAST && result.type != RTN_LOCAL)
		return false;
	/* On a device with no address, the kernel treats loose as strict. */
	return fib_info_nh_uses_dev(result.fi, in) ||
	       (rp_filter != RP_FILTER_STRICT && rcu_access_pointer(in_dev->ifa_list));
}

/* Would the stack forward a packet from this source? IPv6 has no rp_filter. */
bool ringlb_source_is_valid(const struct ringlb_packet *pkt)
{
	int type;

	if (!pkt->in)
		return true;
	if (ringlb_is_ipv4(pkt->tuple.words))
		return is_valid4(pkt);
	type = ipv6_addr_type(&ipv6_hdr(pkt->skb)->saddr);
	return type != IPV6_ADDR_ANY &&
	       !(type & (IPV6_ADDR_MULTICAST | IPV6_ADDR_LOOPBACK | IPV6_ADDR_LINKLOCAL));
}
