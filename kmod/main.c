// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <net/genetlink.h>

#include "control/netlink.h"
#include "datapath/auto.h"
#include "datapath/devices.h"
#include "datapath/xdp.h"
#include "netns.h"

static int __init ringlb_init(void)
{
	int err;

	ringlb_auto_init();
	err = ringlb_netns_register();
	if (err)
		return err;
	err = ringlb_devices_init();
	if (err)
		goto unregister_netns;
	err = ringlb_netlink_init();
	if (err)
		goto exit_devices;
	ringlb_xdp_init();
	return 0;

exit_devices:
	ringlb_devices_exit();
unregister_netns:
	ringlb_netns_unregister();
	return err;
}

static void __exit ringlb_exit(void)
{
	ringlb_netlink_exit();
	ringlb_devices_exit();
	ringlb_netns_unregister();
}

module_init(ringlb_init);
module_exit(ringlb_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("TCP, UDP and SCTP load balancing by consistent hashing");
/* For ringlb-reload, which must know what a module can take before it loads it. */
MODULE_INFO(protocol, __stringify(RINGLB_GENL_VERSION));
MODULE_ALIAS_GENL_FAMILY(RINGLB_GENL_NAME);
