// SPDX-License-Identifier: GPL-2.0
#include <net/ip_fib.h>
#include <net/xfrm.h>

#include "packet/source.h"

#define RP_FILTER_STRICT	1

/* Does rp_filter pass a packet from @in, whose source has this route? */
static bool is_way_back(const struct fib_result *result, const struct in_device *in_dev,
			int rp_filter)
{
	/* On a device with no address, the kernel treats loose as strict. */
	return fib_info_nh_uses_dev(result->fi, in_dev->dev) ||
	       (rp_filter != RP_FILTER_STRICT && rcu_access_pointer(in_dev->ifa_list));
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

	if (!in_dev || ringlb_is_martian(ip->saddr, in_dev))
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
	return is_way_back(&result, in_dev, rp_filter);
}

/* IPv6 has no rp_filter. */
bool ringlb_source_is_valid6(const struct ipv6hdr *ip6)
{
	int type = ipv6_addr_type(&ip6->saddr);

	return type != IPV6_ADDR_ANY &&
	       !(type & (IPV6_ADDR_MULTICAST | IPV6_ADDR_LOOPBACK | IPV6_ADDR_LINKLOCAL));
}

/* Would the stack forward a packet from this source? */
bool ringlb_source_is_valid(const struct ringlb_packet *pkt)
{
	if (!pkt->in)
		return true;
	return ringlb_is_ipv4(pkt->tuple.words) ? is_valid4(pkt) :
						  ringlb_source_is_valid6(ipv6_hdr(pkt->skb));
}

bool ringlb_source_has_sound_route(struct net *net, const struct in_device *in_dev,
				   const struct iphdr *ip, int rp_filter)
{
	struct flowi4 fl = { .daddr = ip->saddr, .flowi4_iif = LOOPBACK_IFINDEX };
	struct fib_result result;

	ringlb_flowi4_set_tos(&fl, ip->tos);
	if (fib_lookup(net, &fl, &result, 0))
		return !rp_filter;
	return result.type == RTN_UNICAST &&
	       (!rp_filter || is_way_back(&result, in_dev, rp_filter));
}

/* Under RTNL, for each IPv4 address of the host. Nothing is forgotten: a mark only costs time. */
void ringlb_source_note_address(struct ringlb_net *rn, const struct in_ifaddr *ifa)
{
	unsigned int octet;

	set_bit(ringlb_first_octet(ifa->ifa_local), rn->near_octets);
	set_bit(ringlb_first_octet(ifa->ifa_broadcast), rn->near_octets);
	for (octet = ringlb_first_octet(ifa->ifa_address & ifa->ifa_mask);
	     octet <= ringlb_first_octet(ifa->ifa_address | ~ifa->ifa_mask); octet++)
		set_bit(octet, rn->near_octets);
}
