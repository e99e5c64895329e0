/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The options of a service. Each row of the table gives the kernel a field, a
 * netlink policy, a default and the code that reads and sends the attribute.
 * It gives the tools a word for commands, files, help and JSON.
 */
#ifndef _RINGLB_SHARED_OPTIONS_H
#define _RINGLB_SHARED_OPTIONS_H

#include "shared/match.h"
#include "shared/mode.h"

/*
 * The columns of a row's first line:
 *
 *   id		the attribute is RINGLB_A_SERVICE_<id>
 *   revision	of the protocol, that introduced it
 *   type, field
 *   bits	of the attribute
 *   min, max	what the kernel accepts
 *   default	may depend on the service's "protocol", which is 0 if it has several
 *
 * The rest is for the tools alone: the word, its syntax, its help, and fields of
 * struct service_option. The tools list and save options in the table's order.
 */
#define RINGLB_OPTIONS(X) \
	X(VNODES, 1, u32, vnodes, 32, 1, RINGLB_MAX_VNODES, RINGLB_DEFAULT_VNODES, \
	  "vnodes", "N", "vnodes for each unit of weight (1024)", .type = OPTION_NUMBER) \
	X(SEED, 1, u32, seed, 32, 0, U32_MAX, 0, \
	  "seed", "N|random", "hosts that must agree share it (0)", .type = OPTION_SEED) \
	X(HASH, 1, enum ringlb_hash, hash, 8, 0, RINGLB_HASH_SOURCE, RINGLB_HASH_FLOW, \
	  "hash", "flow|source", "hash the 5-tuple, or the client's address (flow)", \
	  .type = OPTION_CHOICE, .choices = hash_names) \
	X(FASTPATH_MODE, 3, enum ringlb_fastpath, fastpath, 8, 0, RINGLB_FASTPATH_AUTO, \
	  RINGLB_FASTPATH_AUTO, \
	  "fastpath", "auto|on|off", "skip the stack; 'on' skips the firewall too (auto)", \
	  .type = OPTION_CHOICE, .choices = fastpath_names, \
	  .former = RINGLB_A_SERVICE_FASTPATH, .former_max = RINGLB_FASTPATH_ON) \
	X(IDLE_TIMEOUT, 1, u32, idle_ms, 32, 1, RINGLB_MAX_DURATION, \
	  ringlb_protocol_idle_ms(protocol), \
	  "idle-timeout", "DURATION", "forget an idle flow (TCP and SCTP 3h, UDP 60s)", \
	  .type = OPTION_DURATION) \
	X(SNAT, 1, enum ringlb_snat, snat, 8, 0, RINGLB_SNAT_RANGE, RINGLB_SNAT_OFF, \
	  "snat", "off|hairpin|masquerade|ADDR[-ADDR]", "also rewrite the source (off)", \
	  .type = OPTION_SNAT, .choices = snat_names) \
	X(MARK, 1, u32, mark, 32, 0, U32_MAX, 0, \
	  "mark", "N|none", "packet mark in both directions (none)", \
	  .type = OPTION_NUMBER, .zero = "none") \
	X(BOUND, 1, u32, bound, 32, 0, RINGLB_MAX_BOUND, 0, \
	  "bound", "FACTOR|off", "cap on open flows, times the fair share (off)", \
	  .type = OPTION_BOUND, .zero = "off") \
	X(SLOW_START, 1, u32, slow_start_ms, 32, 0, RINGLB_MAX_DURATION, 0, \
	  "slow-start", "DURATION", "warm up a new or recovered backend (0s)", \
	  .type = OPTION_DURATION) \
	X(MODE, 1, enum ringlb_mode, mode, 8, 0, RINGLB_MODE_GUE, RINGLB_MODE_NAT, \
	  "mode", "nat|dr|ipip|gue", "how packets reach a backend (nat)", \
	  .type = OPTION_CHOICE, .choices = mode_names) \
	X(GUE_PORT, 1, u16, gue_port, 16, 1, U16_MAX, RINGLB_DEFAULT_GUE_PORT, \
	  "gue-port", "N", "UDP port of mode gue (6080)", .type = OPTION_NUMBER) \
	X(ADOPT_MODE, 3, enum ringlb_adopt, adopt, 8, 0, RINGLB_ADOPT_PASS, RINGLB_ADOPT_HASH, \
	  "adopt", "hash|probe|off|pass", "place an unknown mid-stream packet (hash)", \
	  .type = OPTION_CHOICE, .choices = adopt_names, \
	  .former = RINGLB_A_SERVICE_ADOPT, .former_max = RINGLB_ADOPT_OFF) \
	X(EXCLUSIVE, 1, bool, exclusive, 8, 0, 1, false, \
	  "exclusive-backends", "on|off", "a reply alone identifies a flow (off)", \
	  .type = OPTION_SWITCH, .choices = switch_names) \
	X(MAX_FLOWS, 2, u32, max_flows, 32, 0, RINGLB_MAX_FLOWS, 0, \
	  "max-flows", "N|none", "cap on this service's open flows (none)", \
	  .type = OPTION_NUMBER, .zero = "none", .zero_by_word = true) \
	X(RETRY, 3, bool, retry, 8, 0, 1, false, \
	  "retry", "on|off", "a failed SYN goes to the next backend (off)", \
	  .type = OPTION_SWITCH, .choices = switch_names) \
	X(ALL_DOWN, 3, enum ringlb_all_down, all_down, 8, 0, RINGLB_ALL_DOWN_BACKUP, \
	  RINGLB_ALL_DOWN_IGNORE, \
	  "all-down", "ignore|refuse|backup", "when no backend passes its check (ignore)", \
	  .type = OPTION_CHOICE, .choices = all_down_names) \
	X(ON_DOWN, 3, enum ringlb_on_down, on_down, 8, 0, RINGLB_ON_DOWN_RESET, \
	  RINGLB_ON_DOWN_KEEP, \
	  "on-down", "keep|reset", "the flows of a backend that goes down (keep)", \
	  .type = OPTION_CHOICE, .choices = on_down_names) \
	X(PERSIST, 4, u32, persist_ms, 32, 0, RINGLB_MAX_DURATION, 0, \
	  "persist", "DURATION|off", "a client keeps its backend between flows (off)", \
	  .type = OPTION_DURATION, .zero = "off") \
	X(HOST_BITS, 4, u16, host_bits, 16, 0, U16_MAX, 0, \
	  "source-prefix", "V4[,V6]", "how much of its address names a client (32,128)", \
	  .type = OPTION_FORM, .form = &source_prefix_form) \
	X(ONE_PACKET, 4, bool, one_packet, 8, 0, 1, false, \
	  "one-packet", "on|off", "place each UDP datagram afresh (off)", \
	  .type = OPTION_SWITCH, .choices = switch_names)

/* "source-prefix", as the number of bits that it ignores at the end of an address. */
#define RINGLB_SOURCE_PREFIX(prefix4, prefix6)	((32 - (prefix4)) | (128 - (prefix6)) << 8)

static inline unsigned int ringlb_host_bits(u16 host_bits, unsigned int words)
{
	return ringlb_is_ipv4(words) ? host_bits & 0xff : host_bits >> 8;
}

/* "persist" places a new client by its address, so that balancers agree on it unprompted. */
#define ringlb_hashes_source(opts) ({					\
	typeof(opts) __opts = (opts);					\
	__opts->hash == RINGLB_HASH_SOURCE || __opts->persist_ms;	\
})

static inline u32 ringlb_client_point(const __be32 *client, unsigned int words, u16 host_bits,
				      u32 seed)
{
	struct ringlb_addr prefix = ringlb_prefix_of(client, words,
						     ringlb_host_bits(host_bits, words));

	return ringlb_source_point(prefix.word, words, seed);
}

#define RINGLB_OPTION_FIELD(id, revision, type, field, ...)	type field;

/* Zeroed before it is filled, so that it can be compared as bytes. */
struct ringlb_options {
	char name[RINGLB_NAME_SIZE];
	char group[RINGLB_NAME_SIZE];
	struct ringlb_match match;
	struct ringlb_addr snat_first;
	struct ringlb_addr snat_last;
	enum ringlb_checker checker;

	RINGLB_OPTIONS(RINGLB_OPTION_FIELD)
};

#endif /* _RINGLB_SHARED_OPTIONS_H */
