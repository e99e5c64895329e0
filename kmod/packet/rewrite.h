/* SPDX-License-Identifier: GPL-2.0 */
/* Changing addresses and ports, and the checksums with them. */
#ifndef _RINGLB_REWRITE_H
#define _RINGLB_REWRITE_H

#include "packet/packet.h"

bool ringlb_error_is_intact(const struct ringlb_packet *pkt);
void ringlb_rewrite_error(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			  enum ringlb_side first);
bool ringlb_rewrite_sctp(struct ringlb_packet *pkt, const struct ringlb_tuple *to,
			 enum ringlb_side first);

static __always_inline __wsum ringlb_sum_words(const __be32 *field, unsigned int words)
{
	__wsum sum = (__force __wsum)field[0];
	unsigned int i;

	for (i = 1; i < words; i++)
		sum = csum_add(sum, (__force __wsum)field[i]);
	return sum;
}

/* Returns by how much the sum of the field has grown. */
static __always_inline __wsum ringlb_replace_words(__be32 *field, const __be32 *to,
						   unsigned int words)
{
	__wsum diff = ~ringlb_sum_words(field, words);

	ringlb_words_copy(field, to, words);
	return csum_add(diff, ringlb_sum_words(to, words));
}

static __always_inline __wsum ringlb_rewrite_ip(void *header, const __be32 *saddr,
						const __be32 *daddr, unsigned int words)
{
	__be32 *addrs = ringlb_ip_addrs(header, words);
	__wsum diff = csum_add(ringlb_replace_words(addrs, saddr, words),
			       ringlb_replace_words(addrs + words, daddr, words));

	if (ringlb_is_ipv4(words))
		csum_replace_by_diff(&((struct iphdr *)header)->check, diff);
	return diff;
}

/* It gets the ports of @to, swapped if @first is RINGLB_DST. */
static __always_inline __wsum ringlb_rewrite_ports(void *header, const struct ringlb_tuple *to,
						   enum ringlb_side first)
{
	__be32 both = (__force __be32)ror32(to->raw[0], 16 * first);

	return ringlb_replace_words(header, &both, 1);
}

static inline unsigned int ringlb_checksum_offset(u8 protocol)
{
	return protocol == IPPROTO_TCP ? offsetof(struct tcphdr, check) :
					 offsetof(struct udphdr, check);
}

static __always_inline void ringlb_adjust_checksum(__sum16 *check, u8 protocol, __wsum diff)
{
	if (unlikely(!*check) && protocol == IPPROTO_UDP)
		return;
	csum_replace_by_diff(check, diff);
	if (unlikely(!*check) && protocol == IPPROTO_UDP)
		*check = CSUM_MANGLED_0;
}

/*
 * Is the checksum field still only the sum of the pseudo-header? Not if what is
 * left to do is the checksum of a packet tunnelled inside this one.
 */
static inline bool ringlb_is_unfinished(const struct sk_buff *skb, unsigned int thoff)
{
	return skb->ip_summed == CHECKSUM_PARTIAL &&
	       (skb_is_gso(skb) || skb_checksum_start_offset(skb) == thoff);
}

static __always_inline void ringlb_rewrite_headers(void *header, void *transport,
						   const struct ringlb_tuple *to,
						   enum ringlb_side first, bool unfinished,
						   unsigned int words)
{
	u8 protocol = to->protocol;
	__sum16 *check = transport + ringlb_checksum_offset(protocol);
	__wsum addrs, ports;

	addrs = ringlb_rewrite_ip(header, to->addr + first * words,
				  to->addr + (first ^ 1) * words, words);
	ports = ringlb_rewrite_ports(transport, to, first);

	if (!unfinished)
		ringlb_adjust_checksum(check, protocol, csum_add(addrs, ports));
	else if (*check)
		*check = ~csum_fold(csum_add(csum_unfold(*check), addrs));
}

/*
 * Gives the packet the tuple @to: as it stands if @first is RINGLB_SRC, and
 * reversed if it is RINGLB_DST. pkt->tuple is left as it was. Returns false,
 * with the packet unchanged, if it cannot be made writable.
 */
static __always_inline bool ringlb_rewrite(struct ringlb_packet *pkt,
					   const struct ringlb_tuple *to,
					   enum ringlb_side first, unsigned int words)
{
	unsigned int len = pkt->thoff + ringlb_checksum_offset(pkt->tuple.protocol) +
			   sizeof(__sum16);

	if (ringlb_is_sctp(pkt) && !pkt->error)
		return ringlb_rewrite_sctp(pkt, to, first);
	if (ringlb_make_writable(pkt->skb, unlikely(pkt->error) ? pkt->skb->len : len))
		return false;
	/* The device's sum is of the old bytes; forwarding discards it anyway. */
	skb_forward_csum(pkt->skb);

	if (unlikely(pkt->error))
		ringlb_rewrite_error(pkt, to, first);
	else
		ringlb_rewrite_headers(pkt->skb->data, pkt->skb->data + pkt->thoff, to, first,
				       ringlb_is_unfinished(pkt->skb, pkt->thoff), words);
	return true;
}

#endif /* _RINGLB_REWRITE_H */
