// SPDX-License-Identifier: GPL-2.0
/* Rewriting ICMP errors and SCTP, which are too rare to be inline in rewrite.h. */
#include <linux/icmp.h>
#include <net/ip6_checksum.h>

#include "packet/rewrite.h"
#include "packet/sctp.h"

/* Over the whole message, so it is 0 if the checksum in it is right. */
static __sum16 error_checksum(const struct ringlb_packet *pkt)
{
	const struct sk_buff *skb = pkt->skb;
	u32 len = skb->len - pkt->icmp_offset;
	__wsum sum = skb_checksum(skb, pkt->icmp_offset, len, 0);

	if (ringlb_is_ipv4(pkt->tuple.words))
		return csum_fold(sum);
	return csum_ipv6_magic(&ipv6_hdr(skb)->saddr, &ipv6_hdr(skb)->daddr, len,
			       IPPROTO_ICMPV6, sum);
}

/* Ask before rewriting an error: the new checksum would make a damaged one look whole. */
bool ringlb_error_is_intact(const struct ringlb_packet *pkt)
{
	return skb_csum_unnecessary(pkt->skb) || !error_checksum(pkt);
}

/*
 * A router's own address stays on its error, for traceroute. But a backend that
 * needs snat may have no route to that address, and would discard the error.
 */
void ringlb_rewrite_error(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			  enum ringlb_side first)
{
	const __be32 *saddr = ringlb_tuple_addr(to, first);
	const __be32 *daddr = ringlb_tuple_addr(to, first ^ 1);
	unsigned int check = pkt->thoff + ringlb_checksum_offset(to->protocol);
	const __be32 *sender = ringlb_skb_addr(pkt->skb, to->words, RINGLB_SRC);
	u8 *data = pkt->skb->data;
	struct icmphdr *icmp = (void *)data + pkt->icmp_offset;
	__wsum diff;

	diff = ringlb_rewrite_ip(icmp + 1, daddr, saddr, to->words);
	diff = csum_add(diff, ringlb_rewrite_ports(data + pkt->thoff, to, first ^ 1));
	/* A CRC cannot be mended in part of a packet, and nobody checks a quoted one. */
	if (!ringlb_is_sctp(pkt) && check + sizeof(__sum16) <= pkt->skb->len)
		ringlb_adjust_checksum((__sum16 *)(data + check), to->protocol, diff);

	if (to->kind == RINGLB_KEY_RETURN ||
	    ringlb_words_equal(sender, pkt->tuple.addr, to->words))
		sender = saddr;
	ringlb_rewrite_ip(data, sender, daddr, to->words);

	icmp->checksum = 0;
	icmp->checksum = error_checksum(pkt);
	pkt->skb->ip_summed = CHECKSUM_NONE;
}

/* As ringlb_rewrite(). */
bool ringlb_rewrite_sctp(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			 enum ringlb_side first)
{
	if (!ringlb_sctp_hide_addresses(pkt) ||
	    !ringlb_sctp_set_ports(pkt, to->port[first], to->port[first ^ 1]))
		return false;
	skb_forward_csum(pkt->skb);
	ringlb_rewrite_ip(pkt->skb->data, ringlb_tuple_addr(to, first),
			  ringlb_tuple_addr(to, first ^ 1), to->words);
	return true;
}
