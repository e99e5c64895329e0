// SPDX-License-Identifier: GPL-2.0
#include "doctor/ports.h"

#include <netinet/in.h>

#include "output/human.h"
#include "syntax/value.h"

#define FIRST_SNAT_PORT	1024
#define PORTS		65536
#define SMALL_POOL	4096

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

static void report_small(struct exam *exam, enum cause cause, const struct service *service, u64 size)
{
	if (size)
		found(&exam->findings, cause, service, NULL,
		      "service '%s' has a small snat pool: only %s for each backend%s", service->name,
		      count_of(size, "source port").s,
		      cause == CAUSE_PORTS_EXHAUSTED ? ", and they have run out" : "");
	else
		found(&exam->findings, cause, service, NULL,
		      "service '%s' has no snat ports of its own, so its flows may clash with this host's connections",
		      service->name);
	mend(&exam->findings, "sysctl -w net.ipv4.ip_local_port_range=\"32768 60999\"");
}

/* The counter is the host's, but only a backend that has had a pool's worth of flows can run out. */
static bool has_run_out(const struct exam *exam, const struct service *service, u64 size)
{
	if (!is_dropping(exam, RINGLB_COUNT_DROP_NO_PORT))
		return false;
	for_each_backend(backend, service)
		if (backend->status.placed >= (size ?: SMALL_POOL) / 2)
			return true;
	return false;
}

void examine_ports(struct exam *exam)
{
	bool counted = false;
	u32 spare = 0;

	for_each_service(service, exam->config) {
		u64 size = SMALL_POOL;

		if (service->options.snat == RINGLB_SNAT_OFF)
			continue;
		if (!counted)
			spare = count_spare_ports();
		counted = true;
		if (spare < SMALL_POOL)
			size = pool_size(&exam->host.routing, &service->options, spare);

		if (size < SMALL_POOL) {
			report_small(exam, has_run_out(exam, service, size) ? CAUSE_PORTS_EXHAUSTED :
					   CAUSE_FEW_PORTS, service, size);
		} else if (has_run_out(exam, service, SMALL_POOL)) {
			found(&exam->findings, CAUSE_PORTS_EXHAUSTED, service, NULL,
			      "new flows find no free source port, so 'snat' needs more addresses");
			mend(&exam->findings, "ringctl service set %s snat FIRST-LAST",
			     quoted(service->name).s);
		}
	}
}
