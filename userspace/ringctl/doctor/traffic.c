// SPDX-License-Identifier: GPL-2.0
#include "doctor/traffic.h"

#include <netinet/in.h>

#include "doctor/ways.h"
#include "output/human.h"
#include "shared/mode.h"

#define found_for(exam, f, cause, ...) \
	found(&(exam)->findings, cause, (f)->service, (f)->backend, __VA_ARGS__)

/* Datagrams that may well need no answer. */
static bool is_harmless(const struct evidence *evidence, const struct outlook *outlook)
{
	return evidence->failure == RINGLB_FAILURE_UNANSWERED &&
	       evidence->failure_protocol == IPPROTO_UDP && !outlook->answers_datagrams;
}

struct outlook service_outlook(const struct service *service)
{
	struct outlook outlook = {};

	/* With several protocols, the replies may all be another's. */
	if (ringlb_match_protocol(&service->match) == IPPROTO_UDP)
		for_each_backend(backend, service)
			outlook.answers_datagrams |= backend->status.reply_packets != 0;
	for_each_backend(backend, service) {
		const struct evidence *evidence = &backend->status.evidence;

		outlook.failing += evidence->failure && !is_harmless(evidence, &outlook);
		outlook.has_sound |= !evidence->failure && service_takes(service, backend);
	}
	return outlook;
}

static struct text name_of_backend(const struct failing *f)
{
	return endpoint_text(&f->backend->at);
}

/* "3 flows, the last 2s ago" */
static struct text tally(const struct failing *f, u64 count)
{
	return text_of("%s, the last %s ago", count_of(count, "flow").s,
		       time_text(f->backend->status.evidence.failure_age).s);
}

/* The fault is the backend's own. If others can take its flows, that comes first. */
static void mend_backend(struct exam *exam, const struct failing *f)
{
	if (f->outlook.has_sound)
		mend(&exam->findings, "ringctl backend drain %s %s", quoted(f->service->name).s,
		     quoted(name_of_backend(f).s).s);
	else if (f->way->local)
		mend(&exam->findings, "ss -lntu");
	else
		mend(&exam->findings, "ssh %s ss -lntu", address_text(&f->backend->at.address).s);
}

/* 'snat' would replace a range that was chosen, and these two ways of adopting refuse it. */
static void mend_replies(struct exam *exam, const struct failing *f, const char *snat)
{
	const struct options *options = &f->service->options;
	const struct address *address = &f->backend->at.address;

	if (options->snat == RINGLB_SNAT_RANGE || options->exclusive ||
	    options->adopt == RINGLB_ADOPT_PROBE)
		mend(&exam->findings, "ssh %s %s route list", address_text(address).s, ip_command(address));
	else
		mend(&exam->findings, "ringctl service set %s snat %s", quoted(f->service->name).s, snat);
}

static bool blame_rp_filter(struct exam *exam, const struct failing *f, const struct device *in)
{
	struct way back = routing_lookup(f->way->vrf, f->client, 0);

	if (address_family(f->client) != AF_INET || !in->rp_filter ||
	    (back.routed && (in->rp_filter != RP_FILTER_STRICT || back.device == in->index)))
		return false;
	found_for(exam, f, CAUSE_RP_FILTER,
		  "rp_filter drops the packets of client %s: they come in by '%s', and %s",
		  address_text(f->client).s, in->name,
		  back.routed ? "the route back is by another device" : "there is no route back");
	if (back.routed)
		mend(&exam->findings, "sysctl -w %s",
		     quoted(text_of("net/ipv4/conf/%s/rp_filter=2", in->name).s).s);
	else
		mend(&exam->findings, "ip route add %s via GATEWAY dev %s", address_text(f->client).s,
		     quoted(in->name).s);
	return true;
}

/* Asks the kernel what it would do with the client's packet. */
static bool blame_routing(struct exam *exam, const struct failing *f, const struct device *in)
{
	if (!f->client || !in ||
	    routing_passes(f->client, &f->backend->at.address, in->index, request_mark(f->service)))
		return false;
	if (blame_rp_filter(exam, f, in))
		return true;
	found_for(exam, f, CAUSE_ROUTING_RULE,
		  "routing rejects packets from client %s on '%s' to backend '%s', though this host's own have a route; a rule picks them out",
		  address_text(f->client).s, in->name, name_of_backend(f).s);
	mend(&exam->findings, "%s rule list", ip_command(f->client));
	return true;
}

/* It evicts to make room, so a table that turns flows away is at its cap or just below. */
static bool blame_conntrack(struct exam *exam, const struct failing *f)
{
	u64 cap = host_setting("netfilter/nf_conntrack_max");

	if (!cap || host_setting("netfilter/nf_conntrack_count") < cap - cap / 64)
		return false;
	found_for(exam, f, CAUSE_CONNTRACK_FULL, "conntrack's table is full at %s entries, and drops new flows",
		  grouped_text(cap).s);
	mend(&exam->findings, "sysctl -w net.netfilter.nf_conntrack_max=%llu",
	     (unsigned long long)cap * 2);
	return true;
}

static bool blame_firewall(struct exam *exam, const struct failing *f)
{
	int family = address_family(&f->backend->at.address);
	const struct chain *chain = firewall_suspect(f->firewall, family, f->way->local);
	u32 mark = f->service->options.mark ?: SOME_MARK;
	bool legacy = firewall_has_legacy(family);
	char marking[sizeof(struct shell_word) + 64] = "";

	if (!chain && !legacy && !f->firewall->hidden)
		return false;
	found_for(exam, f, CAUSE_FIREWALL_DROP,
		  "the firewall stops requests for backend '%s' (%s); it sees the backend's address, not the VIP",
		  name_of_backend(f).s, tally(f, f->backend->status.evidence.unsent).s);
	if (!f->service->options.mark)
		snprintf(marking, sizeof(marking), "ringctl service set %s mark %#x && ",
			 quoted(f->service->name).s, mark);
	if (chain)
		mend(&exam->findings, "%snft insert rule %s %s %s meta mark %#x accept", marking,
		     chain_family(chain), quoted(chain->table).s, quoted(chain->name).s, mark);
	else if (legacy)
		mend(&exam->findings, "%s%s-legacy -I %s -m mark --mark %#x -j ACCEPT", marking,
		     family == AF_INET ? "iptables" : "ip6tables", f->way->local ? "INPUT" : "FORWARD", mark);
	else
		mend(&exam->findings, "sudo ringctl doctor %s", quoted(f->service->name).s);
	return true;
}

static bool blame_ipsec(struct exam *exam, const struct failing *f)
{
	if (f->service->status.obstacle != RINGLB_OBSTACLE_IPSEC)
		return false;
	found_for(exam, f, CAUSE_IPSEC_POLICY,
		  "requests for backend '%s' do not leave this host (%s), which has IPsec policies",
		  name_of_backend(f).s, tally(f, f->backend->status.evidence.unsent).s);
	mend(&exam->findings, "ip xfrm policy list");
	return true;
}

/* In the order in which a packet meets them, but what can be proved before what is guessed. */
static void explain_unsent(struct exam *exam, const struct failing *f)
{
	const struct device *in = host_device(&exam->host, f->backend->status.evidence.failure_device);

	if ((in && !f->way->local && examine_forwarding(exam, f->service, f->backend, in)) ||
	    blame_routing(exam, f, in) || blame_conntrack(exam, f) || blame_firewall(exam, f) ||
	    blame_ipsec(exam, f))
		return;
	found_for(exam, f, CAUSE_UNSENT,
		  "requests for backend '%s' did not leave this host (%s), but nothing that stops them is here now",
		  name_of_backend(f).s, tally(f, f->backend->status.evidence.unsent).s);
}

static void explain_direct_silence(struct exam *exam, const struct failing *f, const char *flows)
{
	enum ringlb_mode mode = f->service->options.mode;

	found_for(exam, f, CAUSE_NO_REPLIES,
		  "clients of backend '%s' do not finish their handshake (%s); it must have the VIP and listen on it, %sand reach the clients",
		  name_of_backend(f).s, flows,
		  !ringlb_mode_is_tunnel(mode) ? "" : ringlb_mode_uses_udp(mode) ?
		  "unwrap GUE with rp_filter off, " : "unwrap the tunnel with rp_filter off, ");
	mend(&exam->findings, "ssh %s ip address add %s dev lo", address_text(&f->backend->at.address).s,
	     f->service->match.fwmark ? "VIP" : match_prefix_text(&f->service->match).s);
}

static void explain_nat_silence(struct exam *exam, const struct failing *f, const char *flows)
{
	struct way back = f->client ? routing_lookup(f->way->vrf, f->client, f->service->options.mark) :
				      (struct way){ .routed = true };
	bool hairpin = back.on_link && f->way->on_link && back.device == f->way->device;
	enum ringlb_snat snat = f->service->options.snat;
	const struct chain *chain;

	if (!back.routed) {
		found_for(exam, f, CAUSE_NO_ROUTE_BACK, "this host has no route back to client %s",
			  address_text(f->client).s);
		mend(&exam->findings, "%s route add default via GATEWAY", ip_command(f->client));
		return;
	}
	if (hairpin && snat == RINGLB_SNAT_OFF) {
		found_for(exam, f, CAUSE_NO_REPLIES,
			  "no replies come from backend '%s' (%s): client %s is on its network, so it answers directly",
			  name_of_backend(f).s, flows, address_text(f->client).s);
		mend_replies(exam, f, "hairpin");
		return;
	}

	chain = firewall_suspect(f->firewall, address_family(&f->backend->at.address), f->way->local);
	found_for(exam, f, CAUSE_NO_REPLIES, "no replies come from backend '%s' (%s): %s%s",
		  name_of_backend(f).s, flows,
		  snat == RINGLB_SNAT_RANGE ? "it has no route to the snat address through this host, or drops the requests" :
		  snat == RINGLB_SNAT_MASQUERADE || f->way->local ? "it drops the requests" :
		  "its route to the clients is not through this host, or it drops the requests",
		  chain ? "; or this host's firewall drops the replies" : "");
	if (snat == RINGLB_SNAT_MASQUERADE || f->way->local)
		mend_backend(exam, f);
	else
		mend_replies(exam, f, "masquerade");
}

void examine_failure(struct exam *exam, const struct failing *f)
{
	const struct evidence *evidence = &f->backend->status.evidence;

	if (is_harmless(evidence, &f->outlook)) {
		if (has_found(&exam->findings, CAUSE_ONE_WAY, f->service))
			return;
		found(&exam->findings, CAUSE_ONE_WAY, f->service, NULL,
		      "datagrams go unanswered; if they need answers, the backends' route to the clients is not through this host");
		mend_replies(exam, f, "masquerade");
	} else if (evidence->failure == RINGLB_FAILURE_REFUSED) {
		found_for(exam, f, CAUSE_REFUSED,
			  "backend '%s' refuses new flows (%s): nothing listens on that address and port, or its firewall rejects them",
			  name_of_backend(f).s, tally(f, evidence->refused).s);
		mend_backend(exam, f);
	} else if (evidence->failure == RINGLB_FAILURE_UNSENT) {
		explain_unsent(exam, f);
	} else if (ringlb_mode_is_direct(f->service->options.mode)) {
		explain_direct_silence(exam, f, tally(f, evidence->unanswered).s);
	} else {
		explain_nat_silence(exam, f, tally(f, evidence->unanswered).s);
	}
}
