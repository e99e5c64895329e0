// SPDX-License-Identifier: GPL-2.0
#include "doctor/ways.h"

#include <linux/if_ether.h>
#include <sys/param.h>

#include "shared/mode.h"

#define IPV4_HEADER	20
#define IPV6_HEADER	40
#define GUE_HEADERS	12

static bool is_ipv4(const struct address *address)
{
	return address_family(address) == AF_INET;
}

const char *ip_command(const struct address *address)
{
	return is_ipv4(address) ? "ip" : "ip -6";
}

static bool forwards(const struct host *host, const struct device *device, bool ipv4)
{
	if (ipv4)
		return device ? device->forwards_ipv4 : host->forwards_ipv4;
	return host->forwards_ipv6 ||
	       (device && host_setting(text_of("ipv6/conf/%s/force_forwarding", device->name).s));
}

bool examine_forwarding(struct exam *exam, const struct service *service,
			const struct backend *backend, const struct device *device)
{
	bool ipv4 = is_ipv4(&backend->at.address);
	struct findings *findings = &exam->findings;

	if (ringlb_mode_is_direct(service->options.mode) || forwards(&exam->host, device, ipv4))
		return false;
	if (has_found(findings, CAUSE_FORWARDING_OFF, service))
		return true;
	if (ipv4 && device && exam->host.forwards_ipv4) {
		found(findings, CAUSE_FORWARDING_OFF, service, NULL,
		      "IPv4 forwarding is off for device '%s', so what comes in by it is dropped",
		      device->name);
		mend(findings, "sysctl -w %s",
		     quoted(text_of("net/ipv4/conf/%s/forwarding=1", device->name).s).s);
	} else {
		found(findings, CAUSE_FORWARDING_OFF, service, NULL,
		      "%s forwarding is off, so other hosts cannot reach the backends through this one",
		      address_family_name(&backend->at.address));
		mend(findings, "sysctl -w %s=1",
		     ipv4 ? "net.ipv4.ip_forward" : "net.ipv6.conf.all.forwarding");
	}
	return true;
}

/* A mark that IPVS served often has a rule that delivers its packets to this host. */
static bool examine_mark(struct exam *exam, const struct service *service,
			 const struct backend *backend, const struct way *way)
{
	const struct address *to = &backend->at.address;
	u32 mark = request_mark(service);
	struct way marked, plain;

	if (!mark)
		return false;
	marked = routing_lookup(way->vrf, to, mark);
	plain = routing_lookup(way->vrf, to, 0);
	if (!plain.routed || (marked.routed && marked.local <= plain.local))
		return false;
	found(&exam->findings, CAUSE_ROUTING_RULE, service, backend,
	      "a routing rule leaves no route to backend '%s' for the mark %#x%s",
	      endpoint_text(&backend->at).s, mark, marked.local ? ", but delivers it to this host" : "");
	mend(&exam->findings, "%s rule del fwmark %#x", ip_command(to), mark);
	return true;
}

bool examine_way(struct exam *exam, const struct service *service, const struct backend *backend,
		 const struct way *way)
{
	const struct address *to = &backend->at.address;
	struct findings *findings = &exam->findings;
	bool stopped = !way->local &&
		       examine_forwarding(exam, service, backend, host_device(&exam->host, way->device));

	if (examine_mark(exam, service, backend, way))
		return true;
	if (!way->routed) {
		found(findings, CAUSE_NO_ROUTE, service, backend, "there is no route to backend '%s'",
		      endpoint_text(&backend->at).s);
		mend(findings, "%s route replace %s via GATEWAY", ip_command(to), address_text(to).s);
		return true;
	}
	if (service->options.mode != RINGLB_MODE_DR || !way->gateway.words)
		return stopped;
	found(findings, CAUSE_NOT_ON_LINK, service, backend,
	      "backend '%s' is behind the gateway %s, and mode dr reaches only this host's neighbours; the others need a tunnel",
	      endpoint_text(&backend->at).s, address_text(&way->gateway).s);
	mend(findings, "ip route get %s", address_text(to).s);
	return true;
}

bool examine_link(struct exam *exam, const struct service *service, const struct backend *backend,
		  const struct way *way)
{
	const struct address *next = way->gateway.words ? &way->gateway : &backend->at.address;
	const struct device *device = host_device(&exam->host, way->device);
	struct findings *findings = &exam->findings;

	if (way->local || !device)
		return false;
	if (!device->carrier) {
		found(findings, CAUSE_LINK_DOWN, service, backend,
		      "device '%s', which leads to backend '%s', has no carrier; look at its cable and its far end",
		      device->name, endpoint_text(&backend->at).s);
		mend(findings, "ethtool %s", quoted(device->name).s);
		return true;
	}
	/* An entry stays failed until it is needed again, so alone it proves nothing. */
	if ((!backend->status.evidence.failure && backend->status.health != RINGLB_HEALTH_DOWN) ||
	    !routing_neighbour_is_silent(device->index, next))
		return false;
	found(findings, CAUSE_NO_NEIGHBOUR, service, backend,
	      "%s '%s' does not answer %s on device '%s': it is off, or the address is wrong",
	      way->gateway.words ? "gateway" : "backend", address_text(next).s,
	      is_ipv4(next) ? "ARP" : "neighbour discovery", device->name);
	mend(findings, "ping -c 3 -I %s %s", quoted(device->name).s, address_text(next).s);
	return true;
}

static u32 tunnel_overhead(enum ringlb_mode mode, const struct address *outer)
{
	if (!ringlb_mode_is_tunnel(mode))
		return 0;
	return (is_ipv4(outer) ? IPV4_HEADER : IPV6_HEADER) +
	       (ringlb_mode_uses_udp(mode) ? GUE_HEADERS : 0);
}

/* Clients on the Internet send no more than Ethernet carries. */
static u32 largest_request(const struct host *host)
{
	u32 largest = 0;

	for_each_of(const struct device, device, host->devices, host->count)
		if (device->up && !device->loopback)
			largest = MAX(largest, device->mtu);
	return MIN(largest, ETH_DATA_LEN);
}

/* Nearly every tunnel is too narrow by its own headers, which matters only once it shows. */
void examine_mtu(struct exam *exam, const struct service *service, const struct backend *backend,
		 const struct way *way)
{
	const struct device *device = host_device(&exam->host, way->device);
	u32 overhead = tunnel_overhead(service->options.mode, &backend->at.address);
	u32 mtu, wanted = largest_request(&exam->host);

	if (way->local || !device)
		return;
	mtu = way->mtu ?: device->mtu;
	if (mtu >= wanted + (is_dropping(exam, RINGLB_COUNT_DROP_TOO_BIG) ? overhead : 0) ||
	    has_found(&exam->findings, CAUSE_MTU, service))
		return;
	found(&exam->findings, CAUSE_MTU, service, backend,
	      "the way to backend '%s' takes requests of only %d bytes, so clients that do not get ICMP errors stall",
	      endpoint_text(&backend->at).s, (int)(mtu - overhead));
	if (way->mtu)
		mend(&exam->findings, "%s route get fibmatch %s", ip_command(&backend->at.address),
		     address_text(&backend->at.address).s);
	else
		mend(&exam->findings, "ip link set %s mtu %u", quoted(device->name).s, wanted + overhead);
}

/* The kernel turns LRO off only where forwarding is on, which the direct modes do not need. */
void examine_lro(struct exam *exam)
{
	for_each_service(service, exam->config) {
		if (!ringlb_mode_is_direct(service->options.mode))
			continue;
		for_each_of(const struct device, device, exam->host.devices, exam->host.count) {
			if (!device->up || !device_has_lro(device))
				continue;
			found(&exam->findings, CAUSE_LRO_ON, service, NULL,
			      "device '%s' has LRO on, and service '%s' cannot forward the packets that it merges",
			      device->name, service->name);
			mend(&exam->findings, "ethtool -K %s lro off", quoted(device->name).s);
		}
		return;
	}
}
