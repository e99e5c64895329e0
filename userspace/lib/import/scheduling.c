// SPDX-License-Identifier: GPL-2.0
#include "import/scheduling.h"

#include <strings.h>
#include <sys/param.h>

#include "model/validate.h"
#include "syntax/value.h"

enum likeness {
	LIKE_HASH_FLOW,
	LIKE_HASH_SOURCE,
	LIKE_BOUND,
	LIKE_BACKUPS,
};

static const struct scheduler {
	const char *name;
	enum likeness likeness;
	const char *difference;
} schedulers[] = {
	{ "rr", LIKE_HASH_FLOW, "flows are spread by hash, not in turn, and the weights, which it ignored, count" },
	{ "wrr", LIKE_HASH_FLOW, "flows are spread by weight and hash, not in turn" },
	{ "lc", LIKE_BOUND, "no backend gets more than its share of the open flows, and the weights, which it ignored, count" },
	{ "wlc", LIKE_BOUND, "no backend gets more than its share of the open flows" },
	{ "sed", LIKE_BOUND, "no backend gets more than its share of the open flows" },
	{ "nq", LIKE_BOUND, "no backend gets more than its share of the open flows" },
	{ "sh", LIKE_HASH_SOURCE, "clients land on other backends than under IPVS" },
	{ "mh", LIKE_HASH_SOURCE, "clients land on other backends than under IPVS" },
	{ "fo", LIKE_BACKUPS, "when the heaviest is out, the others share its flows instead of following in order" },
	{ "ovf", LIKE_HASH_FLOW, "every backend takes flows, not only the heaviest" },
	{ NULL, LIKE_HASH_FLOW, "flows are spread by weight alone, and 'bound 1.25' would cap each backend's load" },
};

static const struct scheduler *scheduler_of(const struct ipvs_scheduling *scheduling)
{
	const struct scheduler *row = schedulers;

	while (row->name && strcasecmp(row->name, scheduling->scheduler) != 0)
		row++;
	return row;
}

bool scheduling_fails_over(const struct ipvs_scheduling *scheduling)
{
	return scheduler_of(scheduling)->likeness == LIKE_BACKUPS;
}

static void carry_scheduler(struct import *import, const struct ipvs_virtual *virtual,
			    struct options *options)
{
	const struct ipvs_scheduling *scheduling = &virtual->scheduling;
	const struct scheduler *row = scheduler_of(scheduling);
	const char *difference = row->difference;
	bool hashes = row->likeness == LIKE_HASH_SOURCE;
	const char *becomes = scheduling->persistence ? "a hash of the client's address" : "'hash flow'";

	if (hashes && !scheduling->hashes_port) {
		options->hash = RINGLB_HASH_SOURCE;
		becomes = "'hash source'";
	} else if (row->likeness == LIKE_BOUND && options->one_packet) {
		difference = "datagrams are spread by weight, since they leave no flows to count";
	} else if (row->likeness == LIKE_BOUND) {
		options->bound = RINGLB_BOUND_UNIT;
		becomes = "'bound 1'";
	} else if (row->likeness == LIKE_BACKUPS) {
		becomes = virtual->health ? "backups" : "backups, which need a check to take over";
	}
	import_note(import, scheduling->scheduler_place ?: virtual->place, LOSS_DIFFERS,
		    "scheduler '%s' becomes %s: %s%s", scheduling->scheduler, becomes, difference,
		    hashes && !scheduling->falls_back ? ", and one that is out is always passed over" : "");
}

/* A length, or an IPv4 mask of leading ones. 0 if it is neither, or has no bit. */
static u32 netmask_length(const char *netmask, u32 bits)
{
	struct address mask;
	u64 length;
	const char *end = scan_digits(netmask, &length);
	u32 zeros;

	if (end && !*end)
		return length <= bits ? length : 0;
	if (bits != 32 || !address_scan(netmask, strlen(netmask), &mask) ||
	    mask.words != RINGLB_IPV4_WORDS)
		return 0;
	zeros = ~ntohl(mask.word[0]);
	return zeros & (zeros + 1) ? 0 : bits - __builtin_popcount(zeros);
}

static void carry_netmask(struct import *import, const struct ipvs_scheduling *scheduling,
			  struct service *service)
{
	u32 bits = service->match.addr.words * 32, length = netmask_length(scheduling->netmask, bits);

	if (!scheduling->persistence)
		import_note(import, scheduling->netmask_place, LOSS_DIFFERS,
			    "the netmask '%s' is dropped: it has no effect without persistence",
			    scheduling->netmask);
	else if (!length)
		import_note(import, scheduling->netmask_place, LOSS_DIFFERS,
			    "the persistence netmask '%s' is not a prefix of 1 to %u bits, so each address is a client",
			    scheduling->netmask, bits);
	else
		service->options.host_bits = bits == 32 ? RINGLB_SOURCE_PREFIX(length, 128) :
							  RINGLB_SOURCE_PREFIX(32, length);
}

static void carry_persistence(struct import *import, const struct ipvs_scheduling *scheduling,
			      struct service *service)
{
	service->options.persist_ms = MIN(scheduling->persistence * 1000ULL, RINGLB_MAX_DURATION);
	if (service->options.persist_ms / 1000 != scheduling->persistence)
		import_note(import, scheduling->persistence_place, LOSS_DIFFERS,
			    "persistence of %u s is cut to the limit of %s", scheduling->persistence,
			    duration_text(RINGLB_MAX_DURATION).s);
	if (scheduling->netmask_place)
		carry_netmask(import, scheduling, service);
	if (scheduling->engine_place)
		import_note(import, scheduling->engine_place, LOSS_DIFFERS,
			    "the persistence engine '%s' is dropped: payloads are not read, so a client is its address",
			    scheduling->engine);
}

static void carry_one_packet(struct import *import, unsigned int place, struct service *service)
{
	struct error why;

	service->options.one_packet = true;
	if (!service_validate(service, &why))
		return;
	service->options.one_packet = false;
	import_note(import, place, LOSS_DIFFERS, "one-packet scheduling is dropped: %s", why.text);
}

void carry_scheduling(struct import *import, const struct ipvs_virtual *virtual,
		      struct service *service)
{
	carry_persistence(import, &virtual->scheduling, service);
	if (virtual->scheduling.one_packet_place)
		carry_one_packet(import, virtual->scheduling.one_packet_place, service);
	carry_scheduler(import, virtual, &service->options);
}
