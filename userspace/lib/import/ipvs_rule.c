// SPDX-License-Identifier: GPL-2.0
#include "import/ipvs_rule.h"

#include <ctype.h>
#include <netdb.h>

#include "syntax/value.h"

#define DEFAULT_PERSISTENCE	300

enum flag {
	FLAG_TCP, FLAG_UDP, FLAG_SCTP, FLAG_FWMARK, FLAG_IPV6,
	FLAG_SCHEDULER, FLAG_PERSISTENT, FLAG_NETMASK, FLAG_ENGINE, FLAG_OPS, FLAG_FLAGS,
	FLAG_SERVER, FLAG_DIRECT, FLAG_NAT, FLAG_TUNNEL, FLAG_WEIGHT, FLAG_UPPER, FLAG_LOWER,
	FLAG_TUN_TYPE, FLAG_TUN_PORT, FLAG_NOCSUM, FLAG_CSUM, FLAG_REMCSUM,
	FLAG_COUNT
};

/* Unlike our own words, these depend on their case. */
static const char *const spellings[FLAG_COUNT][2] = {
	[FLAG_TCP] = { "--tcp-service", "-t" },
	[FLAG_UDP] = { "--udp-service", "-u" },
	[FLAG_SCTP] = { "--sctp-service" },
	[FLAG_FWMARK] = { "--fwmark-service", "-f" },
	[FLAG_IPV6] = { "--ipv6", "-6" },
	[FLAG_SCHEDULER] = { "--scheduler", "-s" },
	[FLAG_PERSISTENT] = { "--persistent", "-p" },
	[FLAG_NETMASK] = { "--netmask", "-M" },
	[FLAG_ENGINE] = { "--pe" },
	[FLAG_OPS] = { "--ops", "-o" },
	[FLAG_FLAGS] = { "--sched-flags", "-b" },
	[FLAG_SERVER] = { "--real-server", "-r" },
	[FLAG_DIRECT] = { "--gatewaying", "-g" },
	[FLAG_NAT] = { "--masquerading", "-m" },
	[FLAG_TUNNEL] = { "--ipip", "-i" },
	[FLAG_WEIGHT] = { "--weight", "-w" },
	[FLAG_UPPER] = { "--u-threshold", "-x" },
	[FLAG_LOWER] = { "--l-threshold", "-y" },
	[FLAG_TUN_TYPE] = { "--tun-type" },
	[FLAG_TUN_PORT] = { "--tun-port" },
	[FLAG_NOCSUM] = { "--tun-nocsum" },
	[FLAG_CSUM] = { "--tun-csum" },
	[FLAG_REMCSUM] = { "--tun-remcsum" },
};

static bool is_spelled(const char *word, const char *const spelling[2])
{
	return !strcmp(word, spelling[0]) || (spelling[1] && !strcmp(word, spelling[1]));
}

static int parse_port_name(struct words *words, const char *name, struct endpoint *at)
{
	const struct servent *known = getservbyname(name, NULL);

	if (!known)
		return mistake(words->err, "the port " WORD " is not in /etc/services; save the rules with 'ipvsadm -Sn'",
			       name);
	at->port = ntohs(known->s_port);
	return 0;
}

static int parse_address(struct words *words, struct endpoint *at)
{
	const char *word = words_peek(words) ?: "", *colon = strrchr(word, ':');
	size_t bracket = *word == '[';

	/* Without -n, ipvsadm names the ports, and the hosts that have a name. */
	if (colon && isalpha((u8)colon[1]) && (size_t)(colon - word) > 2 * bracket &&
	    (bracket ? colon[-1] == ']' : colon == strchr(word, ':')) &&
	    address_scan(word + bracket, colon - word - 2 * bracket, &at->address)) {
		words->next++;
		return parse_port_name(words, colon + 1, at);
	}
	if (!parse_endpoint(words, PORT_MAY_BE_ZERO, at))
		return 0;
	if (isalpha((u8)*word))
		return mistake(words->err, WORD " is not a numeric address; save the rules with 'ipvsadm -Sn'",
			       word);
	return -1;
}

static int parse_key(struct words *words, enum flag flag, struct ipvs_key *key)
{
	static const u8 protocols[] = {
		[FLAG_TCP] = IPPROTO_TCP, [FLAG_UDP] = IPPROTO_UDP, [FLAG_SCTP] = IPPROTO_SCTP
	};

	if (flag == FLAG_IPV6)
		return 0;
	if (key->protocol || key->mark)
		return mistake(words->err, "the rule names two services; keep one");
	if (flag == FLAG_FWMARK)
		return parse_number(words, 1, UINT32_MAX, &key->mark);
	key->protocol = protocols[flag];
	return parse_address(words, &key->at);
}

static int parse_scheduler_flags(struct words *words, struct ipvs_scheduling *scheduling)
{
	const char *flags = words_take(words, "a list of flags");

	if (!flags)
		return -1;
	scheduling->falls_back = strcasestr(flags, "-fallback") || strcasestr(flags, "flag-1");
	scheduling->hashes_port = strcasestr(flags, "-port") || strcasestr(flags, "flag-2");
	return 0;
}

static int parse_virtual(struct words *words, enum flag flag, struct ipvs_virtual *virtual)
{
	struct ipvs_scheduling *scheduling = &virtual->scheduling;
	const char *next = words_peek(words);

	switch (flag) {
	case FLAG_SCHEDULER:
		return parse_name(words, "a scheduler", scheduling->scheduler);
	case FLAG_NETMASK:
		scheduling->netmask_place = virtual->place;
		return parse_name(words, "a netmask", scheduling->netmask);
	case FLAG_ENGINE:
		scheduling->engine_place = virtual->place;
		return parse_name(words, "a persistence engine", scheduling->engine);
	case FLAG_FLAGS:
		return parse_scheduler_flags(words, scheduling);
	case FLAG_PERSISTENT:
		scheduling->persistence_place = virtual->place;
		scheduling->persistence = DEFAULT_PERSISTENCE;
		if (!next || *next == '-')
			return 0;
		return parse_number(words, 1, UINT32_MAX, &scheduling->persistence);
	default:
		scheduling->one_packet_place = virtual->place;
		return 0;
	}
}

static int parse_server(struct words *words, enum flag flag, struct ipvs_server *server)
{
	switch (flag) {
	case FLAG_SERVER:
		return parse_address(words, &server->at);
	case FLAG_WEIGHT:
		return parse_number(words, 0, INT32_MAX, &server->weight);
	case FLAG_UPPER:
		return parse_number(words, 0, UINT32_MAX, &server->upper);
	case FLAG_LOWER:
		return parse_number(words, 0, UINT32_MAX, &server->lower);
	case FLAG_TUN_TYPE:
		return parse_tunnel_type(words, &server->forwarding);
	case FLAG_TUN_PORT:
		return parse_number(words, 1, UINT16_MAX, &server->forwarding.port);
	case FLAG_NOCSUM:
	case FLAG_CSUM:
	case FLAG_REMCSUM:
		server->forwarding.checksum = flag != FLAG_NOCSUM;
		return 0;
	default:
		server->forwarding.method = (enum ipvs_method)(IPVS_DIRECT + flag - FLAG_DIRECT);
		return 0;
	}
}

static int parse_flag(struct words *words, struct ipvs_rule *rule, u32 *seen)
{
	const char *word = words->word[words->next++];
	enum flag flag = FLAG_TCP;

	while (flag < FLAG_COUNT && !is_spelled(word, spellings[flag]))
		flag++;
	if (flag == FLAG_COUNT || (flag > FLAG_IPV6 && (flag >= FLAG_SERVER) != rule->is_server))
		return mistake(words->err, WORD " is not an option of an '%s' rule; give what 'ipvsadm -Sn' prints",
			       word, rule->is_server ? "-a" : "-A");
	if (*seen & 1U << flag)
		return mistake(words->err, WORD " is given twice; keep one", word);
	*seen |= 1U << flag;

	if (flag <= FLAG_IPV6)
		return parse_key(words, flag, &rule->key);
	if (rule->is_server)
		return parse_server(words, flag, &rule->server);
	return parse_virtual(words, flag, &rule->virtual);
}

static int parse_verb(struct words *words, struct ipvs_rule *rule)
{
	static const char *const add_service[] = { "--add-service", "-A" };
	static const char *const add_server[] = { "--add-server", "-a" };
	const char *word;

	/* Scripts hold the same rules, after the program's name. */
	words_accept(words, "ipvsadm");
	word = words_take(words, "'-A' or '-a'");
	if (!word)
		return -1;
	rule->is_server = is_spelled(word, add_server);
	if (rule->is_server)
		rule->server = (struct ipvs_server){ .place = rule->place, .weight = 1 };
	else if (is_spelled(word, add_service))
		rule->virtual = (struct ipvs_virtual){ rule->place, { .scheduler = "wlc" } };
	else
		return mistake(words->err, WORD " does not start a rule, as '-A' and '-a' do; give what 'ipvsadm -Sn' prints",
			       word);
	return 0;
}

int parse_ipvs_rule(struct words *words, struct ipvs_rule *rule)
{
	u32 seen = 0;

	if (parse_verb(words, rule))
		return -1;
	while (words_peek(words))
		if (parse_flag(words, rule, &seen))
			return -1;
	if (rule->key.mark)
		rule->key.at.address.words = seen & 1U << FLAG_IPV6 ? RINGLB_IPV6_WORDS : RINGLB_IPV4_WORDS;
	else if (!rule->key.protocol)
		return mistake(words->err, "the rule names no service; give '-t' or '-u' and its address");
	if (rule->is_server && !(seen & 1U << FLAG_SERVER))
		return mistake(words->err, "the rule names no real server; give '-r' and its address");
	return 0;
}
