// SPDX-License-Identifier: GPL-2.0
#include "doctor/host.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/if.h>
#include <linux/ip.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "client/rtnetlink.h"
#include "syntax/value.h"

u64 host_setting(const char *path)
{
	FILE *in = fopen(text_of("/proc/sys/net/%s", path).s, "re");
	char line[32];
	u64 value = 0;

	if (!in)
		return 0;
	if (fgets(line, sizeof(line), in))
		scan_digits(line, &value);
	fclose(in);
	return value;
}

bool host_has_module(const char *name)
{
	return !access(text_of("/sys/module/%s", name).s, F_OK);
}

/* The device's IPv4 sysctls come as an array, which leaves out the first, unused number. */
static u32 ipv4_setting(const struct nlattr *all_families, unsigned int number)
{
	const struct nlattr *settings = rtnetlink_in_nest(rtnetlink_in_nest(all_families, AF_INET),
							  IFLA_INET_CONF);

	return settings ? ((const u32 *)mnl_attr_get_payload(settings))[number - 1] : 0;
}

static int read_device(const struct nlmsghdr *reply, void *context)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(reply);
	const struct nlattr *families = rtnetlink_in_message(reply, sizeof(*link), IFLA_AF_SPEC);
	struct host *host = context;
	struct device *device;

	host->devices = grow(host->devices, host->count, sizeof(*device));
	device = &host->devices[host->count++];
	*device = (struct device){
		.index = link->ifi_index,
		.mtu = mnl_attr_get_u32(rtnetlink_in_message(reply, sizeof(*link), IFLA_MTU)),
		.up = link->ifi_flags & IFF_UP,
		.loopback = link->ifi_flags & IFF_LOOPBACK,
		.carrier = link->ifi_flags & IFF_LOWER_UP,
		.forwards_ipv4 = ipv4_setting(families, IPV4_DEVCONF_FORWARDING),
		.rp_filter = ipv4_setting(families, IPV4_DEVCONF_RP_FILTER),
	};
	snprintf(device->name, sizeof(device->name), "%s",
		 mnl_attr_get_str(rtnetlink_in_message(reply, sizeof(*link), IFLA_IFNAME)));
	return MNL_CB_OK;
}

static int compare_devices(const void *a, const void *b)
{
	return COMPARE(((const struct device *)a)->index, ((const struct device *)b)->index);
}

int host_read(struct host *host, struct error *err)
{
	enum rp_filter everywhere = host_setting("ipv4/conf/all/rp_filter");
	struct nlmsghdr *request;

	*host = (struct host){
		.forwards_ipv4 = host_setting("ipv4/ip_forward"),
		.forwards_ipv6 = host_setting("ipv6/conf/all/forwarding"),
	};
	if (routing_read(&host->routing, err))
		return -1;
	request = rtnetlink_start(RTM_GETLINK, NLM_F_DUMP, sizeof(struct ifinfomsg));
	mnl_attr_put_u32(request, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	if (rtnetlink_talk(request, read_device, host)) {
		error_set(err, STATUS_FAILED, errno, "cannot list the devices: %s", strerror(errno));
		host_free(host);
		return -1;
	}
	for_each_of(struct device, device, host->devices, host->count)
		device->rp_filter = MAX(device->rp_filter, everywhere);
	sort(host->devices, host->count, sizeof(struct device), compare_devices);
	return 0;
}

void host_free(struct host *host)
{
	routing_free(&host->routing);
	free(host->devices);
}

const struct device *host_device(const struct host *host, u32 index)
{
	return search(&(struct device){ .index = index }, host->devices, host->count,
		      sizeof(struct device), compare_devices);
}

bool device_has_lro(const struct device *device)
{
	int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ethtool_value flags = { .cmd = ETHTOOL_GFLAGS };
	struct ifreq request = { .ifr_data = (void *)&flags };
	bool lro;

	if (descriptor < 0)
		return false;
	memcpy(request.ifr_name, device->name, sizeof(request.ifr_name));
	lro = !ioctl(descriptor, SIOCETHTOOL, &request) && flags.data & ETH_FLAG_LRO;
	close(descriptor);
	return lro;
}
