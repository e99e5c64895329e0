// SPDX-License-Identifier: GPL-2.0
#include <linux/netfilter_ipv4.h>

#include "datapath/auto.h"
#include "shared/mode.h"

unsigned int ringlb_harmless_postrouting[2] __ro_after_init;

/* A hook of the kernel's own, and so no chain or BPF program. IPv6 has the same priorities. */
const struct nf_hook_entry *ringlb_kernel_hook(const struct net *net, unsigned int words,
					       enum nf_inet_hooks hook, int priority)
{
	const struct nf_hook_entries *entries = ringlb_hooks_at(net, words, hook);
	unsigned int i;

	for (i = 0; entries && i < entries->num_hook_entries; i++) {
		const struct nf_hook_ops *ops = READ_ONCE(nf_hook_entries_get_hook_ops(entries)[i]);

		if (ops->priority == priority && ops->hook_ops_type == NF_HOOK_OP_UNDEFINED)
			return &entries->hooks[i];
	}
	return NULL;
}

/*
 * AppArmor has a hook in every namespace from boot on, which looks only at what local
 * sockets send. SELinux's hooks have other places, and do judge forwarded packets.
 */
static unsigned int count_harmless(unsigned int words)
{
	return 1 + !!ringlb_kernel_hook(&init_net, words, NF_INET_POST_ROUTING,
					NF_IP_PRI_SELINUX_FIRST);
}

void ringlb_auto_init(void)
{
	rcu_read_lock();
	ringlb_harmless_postrouting[false] = count_harmless(RINGLB_IPV6_WORDS);
	ringlb_harmless_postrouting[true] = count_harmless(RINGLB_IPV4_WORDS);
	rcu_read_unlock();
}

static enum ringlb_obstacle obstacle_after(const struct net *net, unsigned int words,
					   enum nf_inet_hooks first)
{
	if (ringlb_kernel_hook(net, words, first, NF_IP_PRI_CONNTRACK))
		return RINGLB_OBSTACLE_CONNTRACK;
	if (!ringlb_hooks_are_ours(net, words, first))
		return RINGLB_OBSTACLE_FIREWALL;
	return ringlb_iprule_selects(net, words) ? RINGLB_OBSTACLE_RULE : RINGLB_OBSTACLE_NONE;
}

static enum ringlb_obstacle tunnel_obstacle(const struct net *net,
					    const struct ringlb_lineup *lineup, unsigned int words)
{
	enum ringlb_obstacle obstacle = obstacle_after(net, words, NF_INET_LOCAL_OUT);
	const struct ringlb_member *member;

	if (obstacle)
		ringlb_for_each_member(member, lineup)
			if (member->addr.words == words)
				return obstacle;
	return RINGLB_OBSTACLE_NONE;
}

/* For the operator: what keeps this service's packets on the ordinary path just now. */
enum ringlb_obstacle ringlb_auto_obstacle(const struct ringlb_lineup *lineup)
{
	const struct net *net = lineup->service->rn->net;
	enum ringlb_obstacle obstacle;

	if (lineup->opts.fastpath == RINGLB_FASTPATH_OFF)
		return RINGLB_OBSTACLE_NONE;
	if (ringlb_ipsec_any(net))
		return RINGLB_OBSTACLE_IPSEC;
	if (lineup->opts.fastpath == RINGLB_FASTPATH_ON)
		return RINGLB_OBSTACLE_NONE;

	rcu_read_lock();
	obstacle = obstacle_after(net, lineup->opts.match.addr.words, NF_INET_PRE_ROUTING);
	if (!obstacle && ringlb_mode_is_tunnel(lineup->opts.mode))
		obstacle = tunnel_obstacle(net, lineup, RINGLB_IPV4_WORDS) ?:
			   tunnel_obstacle(net, lineup, RINGLB_IPV6_WORDS);
	rcu_read_unlock();
	return obstacle;
}
