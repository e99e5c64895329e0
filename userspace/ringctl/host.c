// SPDX-License-Identifier: GPL-2.0
#include "host.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"
#include "client/routing.h"
#include "output/human.h"
#include "shared/mode.h"
#include "syntax/value.h"

#define FIRST_SNAT_PORT	1024
#define PORTS		65536
#define SMALL_POOL	4096

static bool has_lro(int descriptor, const char *device)
{
	struct ethtool_value flags = { .cmd = ETHTOOL_GFLAGS };
	struct ifreq request = {};

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", device);
	if (ioctl(descriptor, SIOCGIFFLAGS, &request) || !(request.ifr_flags & IFF_UP))
		return false;
	request.ifr_data = (void *)&flags;
	return !ioctl(descriptor, SIOCETHTOOL, &request) && flags.data & ETH_FLAG_LRO;
}

/* The kernel turns LRO off only where forwarding is on, which the direct modes do not need. */
static void examine_devices(const struct service *direct)
{
	int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct if_nameindex *devices = if_nameindex();

	for (const struct if_nameindex *device = devices; device && device->if_name; device++)
		if (has_lro(descriptor, device->if_name))
			warning("device '%s' has LRO on, and service '%s' cannot forward the packets that it merges; run 'ethtool -K %s lro off'",
				device->if_name, direct->name, device->if_name);
	if (devices)
		if_freenameindex(devices);
	if (descriptor >= 0)
		close(descriptor);
}

/* Sets the ports that a sysctl lists, as "A<tab>B" or "A,B-C", to @value. */
static void mark_ports(bool usable[PORTS], const char *path, bool value)
{
	FILE *in = fopen(path, "re");
	const char *next = NULL;
	char *line = NULL;
	u64 first, last;
	size_t size = 0;

	if (in && getline(&line, &size, in) > 0)
		next = line;
	while (next && (next = scan_digits(next, &first))) {
		last = first;
		if (*next == '-' || *next == '\t')
			next = scan_digits(next + 1, &last);
		for (u64 port = first; port <= last && port < PORTS; port++)
			usable[port] = value;
		next = next && *next == ',' ? next + 1 : NULL;
	}
	free(line);
	if (in)
		fclose(in);
}

/* How many ports snat can take on an address of this host without a clash. IPv6 shares these. */
static u32 count_spare_ports(void)
{
	static bool usable[PORTS];
	u32 count = 0;

	memset(usable, true, sizeof(usable));
	mark_ports(usable, "/proc/sys/net/ipv4/ip_local_port_range", false);
	mark_ports(usable, "/proc/sys/net/ipv4/ip_local_reserved_ports", true);
	for (u32 port = FIRST_SNAT_PORT; port < PORTS; port++)
		count += usable[port];
	return count;
}

/* The source ports that a service has for each backend, or 0 if they can clash. */
static u64 pool_size(const struct routing *routing, const struct options *options, u32 spare)
{
	struct address source = options->snat_first;
	__be32 *low;
	u64 size = 0;

	if (options->snat != RINGLB_SNAT_RANGE)
		return spare;
	low = &source.word[source.words - 1];
	for (u64 left = address_distance(&source, &options->snat_last) + 1; left; left--) {
		u32 ports = routing_owns(routing, &source) ? spare : PORTS - FIRST_SNAT_PORT;

		if (!ports)
			return 0;
		size += ports;
		if (spare && size >= SMALL_POOL)
			break;
		*low = htonl(ntohl(*low) + 1);
	}
	return size;
}

static void report_pool(const struct service *service, u64 size, size_t others)
{
	static const char mend[] = "narrow net.ipv4.ip_local_port_range, list more in net.ipv4.ip_local_reserved_ports, or give 'snat' an address that this host does not own";
	struct text also = others ? text_of(" (and %s)", count_of(others, "other").s) : text_of("%s", "");

	if (size)
		warning("service '%s'%s has a small snat pool: only %s for each backend; %s",
			service->name, also.s, count_of(size, "source port").s, mend);
	else
		warning("service '%s'%s has no snat ports of its own, so its flows may clash with this host's connections; %s",
			service->name, also.s, mend);
}

static void examine_pools(const struct config *config)
{
	const struct service *worst = NULL;
	u32 spare = count_spare_ports();
	struct routing routing = {};
	u64 least = SMALL_POOL;
	size_t small = 0;
	struct error err;

	if (spare >= SMALL_POOL || routing_read(&routing, &err))
		return;
	for_each_service(service, config) {
		u64 size = service->options.snat == RINGLB_SNAT_OFF ? SMALL_POOL :
			   pool_size(&routing, &service->options, spare);

		small += size < SMALL_POOL;
		if (size < least) {
			least = size;
			worst = service;
		}
	}
	if (worst)
		report_pool(worst, least, small - 1);
	routing_free(&routing);
}

void host_examine(const struct config *config)
{
	const struct service *direct = NULL;
	bool snat = false;

	for_each_service(service, config) {
		if (!direct && ringlb_mode_is_direct(service->options.mode))
			direct = service;
		snat |= service->options.snat != RINGLB_SNAT_OFF;
	}
	if (direct)
		examine_devices(direct);
	if (snat)
		examine_pools(config);
}
