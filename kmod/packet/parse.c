// SPDX-License-Identifier: GPL-2.0
/* Reading packets: what is too rare to be inline in parse.h. */
#include <linux/icmp.h>
#include <linux/icmpv6.h>
#include <net/ipv6_frag.h>
#include <net/ndisc.h>
#include <net/netfilter/ipv6/nf_defrag_ipv6.h>

#include "packet/parse.h"
#include "packet/sctp.h"

#define ND_OPTION_UNIT	8	/* bytes */

static bool parse_ports(struct ringlb_packet *pkt, enum ringlb_side first)
{
	const __be16 *ports;
	__be16 buffer[2];

	ports = skb_header_pointer(pkt->skb, pkt->thoff, sizeof(buffer), buffer);
	if (!ports)
		return false;
	pkt->tuple.port[RINGLB_SRC] = ports[first];
	pkt->tuple.port[RINGLB_DST] = ports[first ^ 1];
	return true;
}

bool ringlb_parse_malformed(struct ringlb_packet *pkt)
{
	pkt->malformed = true;
	return parse_ports(pkt, RINGLB_SRC);
}

bool ringlb_parse_sctp(struct ringlb_packet *pkt)
{
	if (!ringlb_sctp_read(&pkt->tcp, pkt->skb, pkt->thoff))
		return ringlb_parse_malformed(pkt);
	return parse_ports(pkt, RINGLB_SRC);
}

static enum ringlb_error icmp4_error(const struct icmphdr *icmp)
{
	switch (icmp->type) {
	case ICMP_DEST_UNREACH:
		return icmp->code == ICMP_FRAG_NEEDED ? RINGLB_ERROR_TOO_BIG :
							RINGLB_ERROR_OTHER;
	case ICMP_TIME_EXCEEDED:
	case ICMP_PARAMETERPROB:
		return RINGLB_ERROR_OTHER;
	case ICMP_REDIRECT:
		return RINGLB_ERROR_REDIRECT;
	default:
		return RINGLB_ERROR_NONE;
	}
}

static enum ringlb_error icmp6_error(u8 type)
{
	if (type == ICMPV6_PKT_TOOBIG)
		return RINGLB_ERROR_TOO_BIG;
	if (type == NDISC_REDIRECT)
		return RINGLB_ERROR_REDIRECT;
	return icmpv6_is_err(type) ? RINGLB_ERROR_OTHER : RINGLB_ERROR_NONE;
}

/* The offset of the packet that an error quotes, or the end of the skb. */
static u32 find_quote(const struct ringlb_packet *pkt, unsigned int words)
{
	u32 offset = pkt->icmp_offset + sizeof(struct rd_msg);
	struct nd_opt_hdr option;

	if (ringlb_is_ipv4(words) || pkt->error != RINGLB_ERROR_REDIRECT)
		return pkt->icmp_offset + sizeof(struct icmphdr);

	while (!skb_copy_bits(pkt->skb, offset, &option, sizeof(option)) && option.nd_opt_len) {
		if (option.nd_opt_type == ND_OPT_REDIRECT_HDR)
			return offset + ND_OPTION_UNIT;
		offset += option.nd_opt_len * ND_OPTION_UNIT;
	}
	return pkt->skb->len;
}

bool ringlb_parse_error(struct ringlb_packet *pkt, unsigned int words)
{
	struct ringlb_tuple *t = &pkt->tuple;
	struct icmphdr icmp;	/* ICMPv6 starts alike */
	struct ipv6hdr quote;	/* or an IPv4 header */
	u32 offset;
	int thoff;

	if (t->protocol != (ringlb_is_ipv4(words) ? IPPROTO_ICMP : IPPROTO_ICMPV6) ||
	    skb_copy_bits(pkt->skb, pkt->thoff, &icmp, sizeof(icmp)))
		return false;
	pkt->error = ringlb_is_ipv4(words) ? icmp4_error(&icmp) : icmp6_error(icmp.type);
	if (!pkt->error)
		return false;

	pkt->icmp_offset = pkt->thoff;
	offset = find_quote(pkt, words);
	if (skb_copy_bits(pkt->skb, offset, &quote, ringlb_ip_hlen(words)))
		return false;
	thoff = ringlb_parse_ip(pkt->skb, &quote, offset, words, t, RINGLB_DST);
	if (thoff < 0)
		return false;
	pkt->thoff = thoff;

	/* An error goes to the sender of what it quotes, or it is forged. */
	return ringlb_words_equal(ringlb_tuple_addr(t, RINGLB_DST),
				  ringlb_skb_addr(pkt->skb, words, RINGLB_DST), words) &&
	       parse_ports(pkt, RINGLB_DST);
}

/* Fills a zeroed @pkt from its skb. False if that can belong to no flow. */
bool ringlb_parse(struct ringlb_packet *pkt, unsigned int words)
{
	return ringlb_is_ipv4(words) ? __ringlb_parse(pkt, RINGLB_IPV4_WORDS) :
				       __ringlb_parse(pkt, RINGLB_IPV6_WORDS);
}

/* NF_ACCEPT once the packet is whole. The stack splits it again on output. */
unsigned int ringlb_reassemble(struct ringlb_packet *pkt, unsigned int words)
{
	struct sk_buff *skb = pkt->skb;
	int err;

	if (ringlb_is_ipv4(words)) {
		if (!ip_is_fragment(ip_hdr(skb)))
			return NF_ACCEPT;
		if (ip_defrag(pkt->rn->net, skb, IP_DEFRAG_VS_IN))
			return NF_STOLEN;
		skb->ignore_df = 1;
		return NF_ACCEPT;
	}

	err = nf_ct_frag6_gather(pkt->rn->net, skb, IP6_DEFRAG_CONNTRACK_IN);
	if (err == -EINPROGRESS)
		return NF_STOLEN;
	return err ? NF_DROP : NF_ACCEPT;
}
