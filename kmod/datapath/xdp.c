// SPDX-License-Identifier: GPL-2.0
/* The frame core's caller in XDP: a function for the small program that ringctl attaches. */
#include <linux/btf.h>
#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/module.h>
#include <net/ip6_checksum.h>
#include <net/xdp.h>

#include "datapath/frame.h"
#include "datapath/ingress.h"
#include "datapath/xdp.h"
#include "packet/encap.h"

#ifdef RINGLB_HAVE_KFUNCS

#define MAX_OVERHEAD	(sizeof(struct ipv6hdr) + RINGLB_GUE_HLEN)

/* If the device takes tags off, a VLAN's frames look like its own. */
static bool may_hide_tags(const struct net_device *dev)
{
	if (!(dev->features & (NETIF_F_HW_VLAN_CTAG_RX | NETIF_F_HW_VLAN_STAG_RX)))
		return false;
	if (!list_empty(&dev->adj_list.upper))
		return true;
	/* A card on a trunk must keep out the VLANs that this host is not in. */
	return !dev->rtnl_link_ops &&
	       (dev->flags & IFF_PROMISC || !(dev->features & NETIF_F_HW_VLAN_CTAG_FILTER));
}

/*
 * The namespace's state, if our ingress hook would be the first thing to see this
 * device's frames: XDP must not get round the operator's filters. That hook is there
 * only while the tables are, so it keeps them for XDP too.
 */
static struct ringlb_net *state_behind(const struct net_device *dev)
{
	const struct nf_hook_entries *entries = rcu_dereference(dev->nf_hooks_ingress);

	if (!entries || entries->num_hook_entries != 1 || entries->hooks[0].hook != ringlb_ingress)
		return NULL;
	if (rcu_access_pointer(dev->tcx_ingress) || rcu_access_pointer(dev->rx_handler) ||
	    may_hide_tags(dev))
		return NULL;
	return entries->hooks[0].priv;
}

static bool has_egress_filter(const struct net_device *dev)
{
#ifdef CONFIG_NETFILTER_EGRESS
	if (rcu_access_pointer(dev->nf_hooks_egress))
		return true;
#endif
	return rcu_access_pointer(dev->tcx_egress);
}

/* Where these do not hold, the frame would be lost without a trace. */
static bool can_send(const struct net_device *in, const struct net_device *out)
{
	bool takes_frames = READ_ONCE(out->xdp_features) & NETDEV_XDP_ACT_NDO_XMIT;

	if (out->type != ARPHRD_ETHER || has_egress_filter(out))
		return false;
	/* A veth sends back as it takes a redirect: only if its peer is ready for it. */
	if (out == in)
		return takes_frames || !out->netdev_ops->ndo_xdp_xmit;
	return takes_frames && READ_ONCE(in->xdp_features) & NETDEV_XDP_ACT_REDIRECT;
}

/*
 * A sender on this machine may have left the checksum to a device. A veth or a tap
 * does not tell XDP, and forgets it if the frame is sent on. Such a checksum is the
 * sum of the pseudo-header; if a finished one happens to be that, ingress will do.
 */
static __always_inline bool looks_unfinished(const struct ringlb_frame *f, unsigned int words)
{
	const struct ringlb_tuple *t = f->tuple;
	u32 len = f->len - ringlb_ip_hlen(words);
	const __sum16 *check = f->ip + ringlb_ip_hlen(words) + ringlb_checksum_offset(t->protocol);
	__wsum start = ~csum_unfold(*check);

	if (!*check)
		return false;
	if (ringlb_is_ipv4(words))
		return ringlb_sum_is_zero(csum_tcpudp_nofold(t->addr[0], t->addr[1], len,
							     t->protocol, start));
	return !csum_ipv6_magic(ringlb_in6(t->addr), ringlb_in6(t->addr + words), len, t->protocol,
				start);
}

static __always_inline bool ready(struct ringlb_transit *t, unsigned int words)
{
	/* A packet through the stack is what has a stale neighbour probed. */
	return !(READ_ONCE(t->neigh->nud_state) & NUD_STALE) && can_send(t->in, t->dst->dev) &&
	       !looks_unfinished(&t->frame, words);
}

static noinline void sum_gue(struct ipv6hdr *ip6)
{
	struct udphdr *uh = (struct udphdr *)(ip6 + 1);
	u32 len = ntohs(uh->len);

	uh->check = csum_ipv6_magic(&ip6->saddr, &ip6->daddr, len, IPPROTO_UDP,
				    csum_partial(uh, len, 0)) ?: CSUM_MANGLED_0;
}

/* Returns the outer header. */
static __always_inline void *wrap(const struct ringlb_transit *t, unsigned int words)
{
	const struct ringlb_hop *hop = &t->tunnel->hop;
	const struct ringlb_inner inner = {
		.ip = t->frame.ip,
		.tuple = t->frame.tuple,
		.len = t->frame.len,
		.segments = 1,
		.may_fragment = !ringlb_forbids_fragments(t->frame.ip, words),
	};
	void *outer = inner.ip - t->tunnel->overhead;

	ringlb_encap(t->net, hop, &inner, words);
	if (ringlb_tunnel_has_checksum(hop))
		sum_gue(outer);
	return outer;
}

static __always_inline int send(const struct ringlb_transit *t, struct xdp_buff *xdp,
				unsigned int words)
{
	const struct net_device *out = t->dst->dev;
	const struct ringlb_trunk *tunnel = t->tunnel;
	const struct neighbour *neigh = t->neigh;
	struct ethhdr *eth = t->frame.ip;
	unsigned int seq;

	if (tunnel) {
		unsigned int outer_words = tunnel->hop.addr->words;

		eth = wrap(t, words);
		words = outer_words;
	}
	eth--;
	do {
		seq = read_seqbegin(&neigh->ha_lock);
		ether_addr_copy(eth->h_dest, neigh->ha);
	} while (read_seqretry(&neigh->ha_lock, seq));
	ether_addr_copy(eth->h_source, out->dev_addr);
	eth->h_proto = ringlb_ethertype(words);

	xdp->data_meta += (void *)eth - xdp->data;
	xdp->data = eth;
	xdp->data_end = t->frame.ip + t->frame.len;
	ringlb_count(t->rn, RINGLB_COUNT_XDP);
	return out == t->in ? XDP_TX : -out->ifindex;
}

static __always_inline int examine(struct ringlb_net *rn, struct xdp_buff *xdp, unsigned int words)
{
	struct ringlb_transit transit __uninitialized;
	struct ringlb_transit *t = &transit;
	struct ringlb_reading reading __uninitialized;

	ringlb_transit_init(t, rn, xdp->rxq->dev, &reading);
	t->only_on = true;
	t->frame.ip = xdp->data + ETH_HLEN;
	t->frame.len = xdp->data_end - t->frame.ip;
	t->frame.segments = 1;
	t->frame.segment_size = 0;
	if (t->frame.len < ringlb_ip_hlen(words) ||
	    !ringlb_core_wants(rn, t->frame.ip, words, &t->to))
		return XDP_PASS;
	return ringlb_core_forward(t, words, ready) ? send(t, xdp, words) : XDP_PASS;
}

/* Flattened, since GCC stops inlining the kernel's small helpers this deep. */
static noinline __flatten int examine_ipv4(struct ringlb_net *rn, struct xdp_buff *xdp)
{
	return examine(rn, xdp, RINGLB_IPV4_WORDS);
}

static noinline __flatten int examine_ipv6(struct ringlb_net *rn, struct xdp_buff *xdp)
{
	return examine(rn, xdp, RINGLB_IPV6_WORDS);
}

static int filter(struct xdp_buff *xdp)
{
	const struct net_device *dev = xdp->rxq->dev;
	struct ringlb_net *rn = state_behind(dev);
	const struct ethhdr *eth = xdp->data;

	/* Metadata in front of the frame is another program's, and meant for the stack. */
	if (!rn || xdp_buff_has_frags(xdp) || xdp->data_meta < xdp->data ||
	    xdp->data + ETH_HLEN > xdp->data_end || !ether_addr_equal(eth->h_dest, dev->dev_addr))
		return XDP_PASS;
	/* Drivers leave more room than this, for any tunnel and for the kernel's own record. */
	if (xdp->data - xdp->data_hard_start < sizeof(struct xdp_frame) + MAX_OVERHEAD)
		return XDP_PASS;
	if (eth->h_proto == htons(ETH_P_IP))
		return examine_ipv4(rn, xdp);
	return eth->h_proto == htons(ETH_P_IPV6) ? examine_ipv6(rn, xdp) : XDP_PASS;
}

/**
 * bpf_ringlb_xdp - balance a frame, if it is for a service with "fastpath on"
 * @ctx: the frame
 *
 * Return: XDP_PASS, with the frame as it came; XDP_TX; or minus the index of a device,
 * to which the program must bpf_redirect() it.
 */
__bpf_kfunc int bpf_ringlb_xdp(struct xdp_md *ctx)
{
	int action;

	/* XDP runs with BH off, which makes it a reader for RCU. Only lockdep needs telling. */
	if (IS_ENABLED(CONFIG_PROVE_RCU))
		rcu_read_lock();
	action = filter((struct xdp_buff *)ctx);
	if (IS_ENABLED(CONFIG_PROVE_RCU))
		rcu_read_unlock();
	return action;
}

BTF_KFUNCS_START(kfunc_ids)
BTF_ID_FLAGS(func, bpf_ringlb_xdp)
BTF_KFUNCS_END(kfunc_ids)

static const struct btf_kfunc_id_set kfuncs = { .owner = THIS_MODULE, .set = &kfunc_ids };

/* Without it, only the program fails to load. The set goes with the module's BTF. */
void ringlb_xdp_init(void)
{
	int err;

	if (!THIS_MODULE->btf_data_size)
		return;
	err = register_btf_kfunc_id_set(BPF_PROG_TYPE_XDP, &kfuncs);
	if (err)
		pr_warn("ringlb: XDP is not available: error %d\n", err);
}

#endif /* RINGLB_HAVE_KFUNCS */
