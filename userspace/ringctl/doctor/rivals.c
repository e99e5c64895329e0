// SPDX-License-Identifier: GPL-2.0
#include "doctor/rivals.h"

#include <netinet/in.h>

#include "shared/mode.h"
#include "shared/protocol.h"

/* "TCP  C0000201:0050 rr", or with "[2001:0db8:...]" for the address. */
static bool scan_ipvs(char *line, u8 *protocol, struct endpoint *at)
{
	char *rest, *kind = strtok_r(line, " ", &rest), *address = strtok_r(NULL, " ", &rest);
	char *colon = address ? strrchr(address, ':') : NULL;

	*protocol = 0;
	for (size_t i = 0; colon && i < ARRAY_SIZE(ringlb_protocols); i++)
		if (!strcasecmp(kind, ringlb_protocols[i].name))
			*protocol = ringlb_protocols[i].number;
	if (!colon || !*protocol)
		return false;
	*at = (struct endpoint){
		.address = { RINGLB_IPV4_WORDS, { htonl(strtoul(address, NULL, 16)) } },
		.port = strtoul(colon + 1, NULL, 16),
	};
	return *address != '[' || address_scan(address + 1, colon - address - 2, &at->address);
}

/* IPVS's port 0 is every port. */
static bool takes(const struct service *service, u8 protocol, const struct endpoint *at)
{
	const struct ringlb_match *match = &service->match;

	return !match->fwmark && ringlb_match_has_protocol(match, protocol) &&
	       ringlb_match_has_addr(match, at->address.word, at->address.words) &&
	       (!at->port || ringlb_match_has_port(match, at->port));
}

static void report_ipvs(struct exam *exam, const struct service *service, u8 protocol,
			const struct endpoint *at)
{
	found(&exam->findings, CAUSE_IPVS_CONFLICT, service, NULL,
	      "IPVS has a service on %s too, and ringlb takes its packets; to move over gently, use 'adopt pass'",
	      endpoint_text(at).s);
	mend(&exam->findings, "ipvsadm -D --%s-service %s", ringlb_protocol_find(protocol)->name,
	     quoted(endpoint_text(at).s).s);
}

static void examine_ipvs_mark(struct exam *exam, u32 fwmark)
{
	for_each_service(service, exam->config) {
		if (service->match.fwmark != fwmark || service->options.adopt == RINGLB_ADOPT_PASS)
			continue;
		found(&exam->findings, CAUSE_IPVS_CONFLICT, service, NULL,
		      "IPVS has a service for the mark %u too, and ringlb takes its packets; to move over gently, use 'adopt pass'",
		      fwmark);
		mend(&exam->findings, "ipvsadm -D -f %u%s", fwmark,
		     service->match.addr.words == RINGLB_IPV4_WORDS ? "" : " -6");
	}
}

void examine_ipvs(struct exam *exam)
{
	FILE *in = fopen("/proc/net/ip_vs", "re");
	struct endpoint at;
	char line[256];
	u8 protocol;

	if (!in)
		return;
	while (fgets(line, sizeof(line), in)) {
		if (!strncmp(line, "FWM ", strlen("FWM ")))
			examine_ipvs_mark(exam, strtoul(line + strlen("FWM "), NULL, 16));
		if (!scan_ipvs(line, &protocol, &at))
			continue;
		for_each_service(service, exam->config)
			if (service->options.adopt != RINGLB_ADOPT_PASS && takes(service, protocol, &at))
				report_ipvs(exam, service, protocol, &at);
	}
	fclose(in);
}

/* Its rule may well leave the service out in another way, so this is only a note. */
void examine_flowtable(struct exam *exam, const struct firewall *firewall)
{
	if (!firewall->has_flowtable)
		return;
	for_each_service(service, exam->config) {
		if (service->options.mark || ringlb_mode_is_direct(service->options.mode))
			continue;
		found(&exam->findings, CAUSE_FLOWTABLE, service, NULL,
		      "connections stall if the nftables flowtable takes them; give them a mark, and leave that out of 'flow add'");
		mend(&exam->findings, "ringctl service set %s mark %#x", quoted(service->name).s, SOME_MARK);
	}
}
