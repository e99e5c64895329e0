// SPDX-License-Identifier: GPL-2.0
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/arp.h>
#include <net/ndisc.h>

#include "datapath/colocated.h"

static bool has_backend_ipv4(const struct ringlb_lineup *lineup, const struct net_device *dev)
{
	const struct in_device *in_dev = __in_dev_get_rcu(dev);
	const struct in_ifaddr *ifa;

	if (in_dev)
		in_dev_for_each_ifa_rcu(ifa, in_dev)
			if (ringlb_has_backend_at(lineup, &ifa->ifa_local, RINGLB_IPV4_WORDS))
				return true;
	return false;
}

static bool has_backend_ipv6(const struct ringlb_lineup *lineup, const struct net_device *dev)
{
	const struct inet6_dev *idev = __in6_dev_get(dev);
	const struct inet6_ifaddr *ifa;

	if (idev)
		list_for_each_entry_rcu(ifa, &idev->addr_list, if_list)
			if (ringlb_has_backend_at(lineup, ifa->addr.s6_addr32, RINGLB_IPV6_WORDS))
				return true;
	return false;
}

bool __ringlb_may_be_colocated(const struct ringlb_lineup *lineup, const struct net_device *in)
{
	const struct net_device *dev;

	if (!ringlb_mode_is_tunnel(lineup->opts.mode))
		return ringlb_is_ipv4(lineup->opts.match.addr.words) ?
		       has_backend_ipv4(lineup, in) : has_backend_ipv6(lineup, in);
	for_each_netdev_rcu(dev_net(in), dev)
		if (has_backend_ipv4(lineup, dev) || has_backend_ipv6(lineup, dev))
			return true;
	return false;
}

static const struct neighbour *resolved(const struct ringlb_addr *addr, struct net_device *dev)
{
	const struct neighbour *neigh = ringlb_is_ipv4(addr->words) ?
		__ipv4_neigh_lookup_noref(dev, (__force u32)addr->word[0]) :
		__ipv6_neigh_lookup_noref(dev, addr->word);

	return neigh && READ_ONCE(neigh->nud_state) & NUD_VALID ? neigh : NULL;
}

static bool has_mac(const struct ringlb_addr *addr, struct net_device *dev, const u8 *mac)
{
	const struct neighbour *neigh = resolved(addr, dev);
	u8 known[MAX_ADDR_LEN];

	if (!neigh)
		return false;
	neigh_ha_snapshot(known, neigh, dev);
	return ether_addr_equal_unaligned(known, mac);
}

static const u8 *sender_mac(const struct ringlb_packet *pkt)
{
	const struct sk_buff *skb = pkt->skb;

	if (!pkt->in || pkt->in->type != ARPHRD_ETHER || !skb_mac_header_was_set(skb) ||
	    skb_mac_header_len(skb) < ETH_HLEN)
		return NULL;
	return eth_hdr(skb)->h_source;
}

/* A backend has the VIP itself, so it sends a frame for the VIP only as a balancer. */
static bool comes_from_backend(const struct ringlb_packet *pkt, const struct ringlb_lineup *lineup)
{
	const struct ringlb_member *member;
	const u8 *mac = sender_mac(pkt);

	ringlb_for_each_member(member, lineup)
		if (mac && has_mac(&member->addr, pkt->in, mac))
			return true;
	return false;
}

/* Then the packet is for this host's own server, and needs no flow. */
bool ringlb_is_balanced_already(const struct ringlb_packet *pkt,
				const struct ringlb_lineup *lineup)
{
	return pkt->in && ringlb_may_be_colocated(lineup, pkt->in) &&
	       (ringlb_mode_is_tunnel(lineup->opts.mode) || comes_from_backend(pkt, lineup));
}

static u32 sender_hash(const struct ringlb_packet *pkt)
{
	const u8 *mac = sender_mac(pkt);

	return mac ? jhash(mac, ETH_ALEN, 0) : 0;
}

/*
 * The packet may have come from the flow's own backend, if that one's link address is not
 * known yet. Then it goes back there and comes again. So the flow keeps who sent it in place
 * of an epoch, which also has its next packet examined afresh.
 */
void ringlb_note_doubtful_sender(const struct ringlb_packet *pkt, struct ringlb_flow *flow,
				 const struct ringlb_lineup *lineup)
{
	if (lineup->opts.mode == RINGLB_MODE_DR && !resolved(&flow->backend->addr, pkt->in) &&
	    ringlb_may_be_colocated(lineup, pkt->in))
		WRITE_ONCE(flow->direct.epoch, sender_hash(pkt));
}

/* As ringlb_is_balanced_already(), for a packet that has a direct flow and is not vetted. */
bool ringlb_flow_was_balanced_already(const struct ringlb_packet *pkt, struct ringlb_flow *flow,
				      const struct ringlb_lineup *lineup)
{
	if (!ringlb_is_balanced_already(pkt, lineup))
		return false;
	/* The other host's record is for the day when that host fails. */
	if (ringlb_flow_is_hint(flow))
		return true;
	if (READ_ONCE(flow->direct.epoch) != sender_hash(pkt))
		return false;
	ringlb_flow_remove(pkt->rn, flow);
	return true;
}
