/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Could anything else in the namespace have an opinion on a forwarded packet? If
 * not, the host is "neutral", and skipping its IP stack changes nothing. Nobody
 * announces a new hook or policy, so each packet asks.
 */
#ifndef _RINGLB_AUTO_H
#define _RINGLB_AUTO_H

#include "packet/iprule.h"
#include "packet/ipsec.h"
#include "service/service.h"

/* By family, IPv6 first: ours, and one of AppArmor's if it is active. */
extern unsigned int ringlb_harmless_postrouting[2];

void ringlb_auto_init(void);
const struct nf_hook_entry *ringlb_kernel_hook(const struct net *net, unsigned int words,
					       enum nf_inet_hooks hook, int priority);
enum ringlb_obstacle ringlb_auto_obstacle(const struct ringlb_lineup *lineup);

static __always_inline const struct nf_hook_entries *
ringlb_hooks_at(const struct net *net, unsigned int words, enum nf_inet_hooks hook)
{
	return ringlb_is_ipv4(words) ? rcu_dereference(net->nf.hooks_ipv4[hook]) :
				       rcu_dereference(net->nf.hooks_ipv6[hook]);
}

/* Has a packet that is routed after @first only our hooks ahead of it? */
static __always_inline bool ringlb_hooks_are_ours(const struct net *net, unsigned int words,
						  enum nf_inet_hooks first)
{
	const struct nf_hook_entries *early = ringlb_hooks_at(net, words, first);
	const struct nf_hook_entries *late = ringlb_hooks_at(net, words, NF_INET_POST_ROUTING);

	if (first == NF_INET_PRE_ROUTING && ringlb_hooks_at(net, words, NF_INET_FORWARD))
		return false;
	return early && early->num_hook_entries == 1 && late &&
	       late->num_hook_entries == ringlb_harmless_postrouting[ringlb_is_ipv4(words)];
}

/* IPsec is asked about apart, since it stops "fastpath on" too. */
static __always_inline bool ringlb_is_neutral(const struct net *net, unsigned int words)
{
	return ringlb_hooks_are_ours(net, words, NF_INET_PRE_ROUTING) &&
	       !ringlb_iprule_selects(net, words);
}

/* The same for a tunnel's outer packet, which is this host's own. */
static __always_inline bool ringlb_is_neutral_to_tunnel(const struct net *net, unsigned int words)
{
	return ringlb_hooks_are_ours(net, words, NF_INET_LOCAL_OUT) &&
	       !ringlb_iprule_selects(net, words);
}

#endif /* _RINGLB_AUTO_H */
