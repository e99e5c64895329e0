// SPDX-License-Identifier: GPL-2.0
#include <linux/netfilter_ipv4.h>

#include "packet/loopback.h"
#include "packet/route.h"

/* For a request from another host, now rewritten. Its source must have been validated. */
bool ringlb_loopback_route_in(struct ringlb_packet *pkt)
{
	struct sk_buff *skb = pkt->skb;

	skb_dst_drop(skb);
	if (ringlb_is_ipv4(pkt->tuple.words)) {
		/* Or the batch's next packet gets this route too, if it names the same address. */
		IPCB(skb)->flags |= IPSKB_MULTIPATH;
		ringlb_route_to_self(pkt);
	} else {
		skb_dst_set(skb, ringlb_route_to(pkt, ipv6_hdr(skb)->daddr.s6_addr32, NULL));
	}
	return skb_dst(skb) && ringlb_route_is_local(skb_dst(skb));
}

/* For an IPv4 reply that has its client's address again, and the backend's until the late hook. */
bool ringlb_loopback_route_out(struct ringlb_packet *pkt)
{
	/* With a source of this type, the route goes by the destination alone. */
	return !ip_route_me_harder(pkt->state->net, pkt->state->sk, pkt->skb, RTN_NAT);
}
