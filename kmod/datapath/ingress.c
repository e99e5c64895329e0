// SPDX-License-Identifier: GPL-2.0
/* Follows devices: keeps the fast path's hook on each, while a service asks for it. */
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>

#include "datapath/fastpath.h"
#include "datapath/ingress.h"
#include "service/routes.h"

struct ingress_hook {
	struct list_head node;
	struct nf_hook_ops ops;
	struct rcu_head rcu;
};

/* If this fails, the device's packets take the ordinary path. */
static void attach(struct ringlb_net *rn, struct net_device *dev)
{
	struct ingress_hook *hook;

	if (dev->flags & IFF_LOOPBACK)
		return;
	hook = kzalloc(sizeof(*hook), GFP_KERNEL);
	if (!hook)
		return;
	hook->ops = (struct nf_hook_ops){
		.hook = ringlb_fastpath,
		.dev = dev,
		.priv = rn,
		.pf = NFPROTO_NETDEV,
		.hooknum = NF_NETDEV_INGRESS,
		.priority = INT_MAX,	/* after the operator's ingress chains */
	};
	if (nf_register_net_hook(rn->net, &hook->ops))
		kfree(hook);
	else
		list_add(&hook->node, &rn->ingress_hooks);
}

/* From @dev, or from every device if it is NULL. */
static void detach(struct ringlb_net *rn, const struct net_device *dev)
{
	struct ingress_hook *hook, *next;

	list_for_each_entry_safe(hook, next, &rn->ingress_hooks, node) {
		if (dev && hook->ops.dev != dev)
			continue;
		nf_unregister_net_hook(rn->net, &hook->ops);
		list_del(&hook->node);
		kfree_rcu(hook, rcu);
	}
}

/* Only this writes ingress_on, with both locks, so either lock can read it. */
void ringlb_ingress_set(struct ringlb_net *rn, bool on)
{
	struct net_device *dev;

	lockdep_assert_held(&rn->lock);
	if (rn->ingress_on == on)
		return;

	rtnl_lock();
	rn->ingress_on = on;
	if (on) {
		for_each_netdev(rn->net, dev)
			attach(rn, dev);
	} else {
		detach(rn, NULL);
	}
	rtnl_unlock();
}

static int device_event(struct notifier_block *nb, unsigned long event, void *ptr)
{
	struct net_device *dev = netdev_notifier_info_to_dev(ptr);
	struct ringlb_net *rn = ringlb_pernet(dev_net(dev));

	/* A new namespace has its first devices before it has our state. */
	if (!rn || !READ_ONCE(rn->ready))
		return NOTIFY_DONE;

	if (event == NETDEV_UNREGISTER) {
		detach(rn, dev);
		ringlb_routes_prune(rn);
	} else if (event == NETDEV_REGISTER && rn->ingress_on) {
		attach(rn, dev);
	}
	return NOTIFY_DONE;
}

static struct notifier_block device_notifier = {
	.notifier_call = device_event,
};

int ringlb_ingress_init(void)
{
	return register_netdevice_notifier(&device_notifier);
}

/* This replays NETDEV_UNREGISTER, and so detaches from every device. */
void ringlb_ingress_exit(void)
{
	unregister_netdevice_notifier(&device_notifier);
}
