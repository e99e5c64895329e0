// SPDX-License-Identifier: GPL-2.0
/* Follows devices: notes their addresses, and keeps the fast path's hook on each. */
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>

#include "datapath/devices.h"
#include "datapath/ingress.h"
#include "packet/source.h"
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
		.hook = ringlb_ingress,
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

static void note_addresses(struct ringlb_net *rn, const struct net_device *dev)
{
	const struct in_device *in_dev = __in_dev_get_rtnl(dev);
	const struct in_ifaddr *ifa;

	if (in_dev)
		in_dev_for_each_ifa_rtnl(ifa, in_dev)
			ringlb_source_note_address(rn, ifa);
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
			note_addresses(rn, dev);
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

static int address_event(struct notifier_block *nb, unsigned long event, void *ptr)
{
	const struct in_ifaddr *ifa = ptr;

	if (event == NETDEV_UP)
		ringlb_source_note_address(ringlb_pernet(dev_net(ifa->ifa_dev->dev)), ifa);
	return NOTIFY_DONE;
}

static struct notifier_block address_notifier = {
	.notifier_call = address_event,
	.priority = 1,	/* before its routes come, which has open flows checked again */
};

int ringlb_devices_init(void)
{
	int err = register_inetaddr_notifier(&address_notifier);

	if (err)
		return err;
	err = register_netdevice_notifier(&device_notifier);
	if (err)
		unregister_inetaddr_notifier(&address_notifier);
	return err;
}

/* This replays NETDEV_UNREGISTER, and so detaches from every device. */
void ringlb_devices_exit(void)
{
	unregister_netdevice_notifier(&device_notifier);
	unregister_inetaddr_notifier(&address_notifier);
}
