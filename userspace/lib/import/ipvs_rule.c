// SPDX-License-Identifier: GPL-2.0
#include "import/ipvs_rule.h"

#include <ctype.h>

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

static int parse_address(struct words *words, struct endpoint *at)
{
	const char *word = words_peek(words);

	if (!parse_endpoint(words, PORT_MAY_BE_ZERO, at))
		return 0;
	if (word && (isalpha((u8)*word) || isalpha((u8)word[strlen(word) - !!*word])))
		return mistake(words->err, WORD " is not a numeric address and port; save the rules with 'ipvsadm -Sn'",
			       word);
	return -1;
}

static int parse_key(struct words *words, enum flag flag, struct ipvs_key *key)
{
	if (flag == FLAG_IPV6) {
		key->ipv6 = true;
		return 0;
	}
	if (key->kind)
		return mistake(words->err, "the rule names two services; keep one");
	key->kind = (enum ipvs_kind)(IPVS_TCP + flag - FLAG_TCP);
	if (flag == FLAG_FWMARK)
		return parse_number(words, 1, UINT32_MAX, &key->mark);
	return parse_address(words, &key->at);
}

static int parse_virtual(struct words *words, enum flag flag, struct ipvs_virtual *virtual)
{
	const char *next = words_peek(words);

	switch (flag) {
	case FLAG_SCHEDULER:
		return parse_name(words, "a scheduler", virtual->scheduler);
	case FLAG_NETMASK:
		return parse_name(words, "a netmask", virtual->netmask);
	case FLAG_ENGINE:
		return parse_name(words, "a persistence engine", virtual->engine);
	case FLAG_FLAGS:
		return parse_name(words, "a list of flags", virtual->flags);
	case FLAG_PERSISTENT:
		virtual->persistence = DEFAULT_PERSISTENCE;
		if (!next || *next == '-')
			return 0;
		return parse_number(words, 1, UINT32_MAX, &virtual->persistence);
	default:
		virtual->one_packet = true;
		return 0;
	}
}

static int parse_tunnel_type(struct words *words, struct ipvs_server *server)
{
	static const char *const types[] = {
		[IPVS_IPIP] = "ipip", [IPVS_GUE] = "gue", [IPVS_GRE] = "gre", NULL
	};
	int type = words_choose(words, "a type of tunnel", types);

	if (type < 0)
		return -1;
	server->tunnel = type;
	return 0;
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
		return parse_tunnel_type(words, server);
	case FLAG_TUN_PORT:
		return parse_number(words, 1, UINT16_MAX, &server->tunnel_port);
	case FLAG_NOCSUM:
	case FLAG_CSUM:
	case FLAG_REMCSUM:
		server->checksum = flag == FLAG_NOCSUM ? NULL : spellings[flag][0];
		return 0;
	default:
		server->method = (enum ipvs_method)(IPVS_DIRECT + flag - FLAG_DIRECT);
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
		rule->server = (struct ipvs_server){ .weight = 1 };
	else if (is_spelled(word, add_service))
		rule->virtual = (struct ipvs_virtual){ .scheduler = "wlc" };
	else
		return mistake(words->err, WORD " does not start a rule, as '-A' and '-a' do; give what 'ipvsadm -Sn' prints",
			       word);
	return 0;
}

int parse_ipvs_rule(struct words *words, struct ipvs_rule *rule)
{
	u32 seen = 0;

	*rule = (struct ipvs_rule){};
	if (parse_verb(words, rule))
		return -1;
	while (words_peek(words))
		if (parse_flag(words, rule, &seen))
			return -1;
	if (!rule->key.kind)
		return mistake(words->err, "the rule names no service; give '-t' or '-u' and its address");
	if (rule->is_server && !(seen & 1U << FLAG_SERVER))
		return mistake(words->err, "the rule names no real server; give '-r' and its address");
	return 0;
}

int ipvs_key_compare(const struct ipvs_key *a, const struct ipvs_key *b)
{
	return COMPARE(a->kind, b->kind) ?: endpoint_compare(&a->at, &b->at) ?:
	       COMPARE(a->mark, b->mark) ?: COMPARE(a->mark && a->ipv6, b->mark && b->ipv6);
}
