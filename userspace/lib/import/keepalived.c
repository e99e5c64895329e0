// SPDX-License-Identifier: GPL-2.0
#include "import/keepalived.h"

#include <sys/param.h>

#include "import/carry.h"
#include "import/keepalived_check.h"
#include "import/keepalived_keys.h"
#include "import/keepalived_rest.h"
#include "model/match.h"
#include "syntax/value.h"

#define DEFAULT_PERSISTENCE	360

/* One virtual_server block. */
struct described {
	struct ipvs_virtual virtual;
	struct ipvs_health health;
	struct described *next;
};

struct reading {
	struct tree tree;
	struct ipvs_table table;
	struct described *described;
	struct directive **groups;	/* by name */
	size_t group_count;
};

/* NAT, DR, or TUN [type ipip|gre|gue port N] [nocsum|csum|remcsum] */
static int parse_forwarding(struct words *words, struct ipvs_forwarding *forwarding)
{
	static const char *const methods[] = {
		[IPVS_DIRECT] = "DR", [IPVS_NAT] = "NAT", [IPVS_TUNNEL] = "TUN", NULL
	};
	int method = words_choose(words, "a forwarding method", methods);

	if (method < 0)
		return -1;
	*forwarding = (struct ipvs_forwarding){ .method = method };
	if ((words_accept(words, "type") && parse_tunnel_type(words, forwarding)) ||
	    (words_accept(words, "port") && parse_number(words, 1, UINT16_MAX, &forwarding->port)))
		return -1;
	if (!words_accept(words, "nocsum"))
		forwarding->checksum = words_accept(words, "csum") || words_accept(words, "remcsum");
	return words_end(words);
}

/* Runs @parser on the words of the directive @which, unless that is NULL. */
#define PARSE(tree, which, parser, ...) \
	do { \
		const struct directive *found = (which); \
		struct error why; \
		\
		if (found) { \
			struct words rest = directive_words(found, &why); \
			\
			tree_check(tree, found, parser(&rest, __VA_ARGS__), &why); \
		} \
	} while (0)

static void add_server(struct tree *tree, struct directive *directive, struct ipvs_server server,
		       struct ipvs_virtual *virtual)
{
	directive->use = DIRECTIVE_USED;
	server.place = directive->place;
	PARSE(tree, directive, parse_keepalived_endpoint, &server.at);
	virtual->servers = grow(virtual->servers, virtual->count, sizeof(server));
	virtual->servers[virtual->count++] = server;
}

static void read_real_server(struct tree *tree, struct directive *block,
			     struct ipvs_forwarding forwarding, struct ipvs_virtual *virtual)
{
	struct ipvs_server server = {
		.forwarding = forwarding,
		.weight = tree_number(tree, directive_find(block, "weight"), INT32_MAX, 1),
		.upper = tree_number(tree, directive_find(block, "uthreshold"), UINT32_MAX, 0),
		.lower = tree_number(tree, directive_find(block, "lthreshold"), UINT32_MAX, 0),
	};

	PARSE(tree, directive_find(block, "lvs_method lb_kind"), parse_forwarding, &server.forwarding);
	add_server(tree, block, server, virtual);
}

static void read_servers(struct tree *tree, struct directive *block, struct ipvs_virtual *virtual)
{
	struct ipvs_server sorry = { .forwarding.method = IPVS_NAT, .sorry = true };
	struct directive *directive = directive_find(block, "sorry_server");

	PARSE(tree, directive_find(block, "lvs_method lb_kind"), parse_forwarding, &sorry.forwarding);
	for_each_directive(real, block)
		if (directive_is(real, "real_server"))
			read_real_server(tree, real, sorry.forwarding, virtual);
	if (!directive)
		return;
	/* Any weight would do. One like the others keeps the ring small. */
	sorry.weight = virtual->count ? MAX(1, virtual->servers->weight) : 1;
	PARSE(tree, directive_find(block, "sorry_server_lvs_method"), parse_forwarding, &sorry.forwarding);
	add_server(tree, directive, sorry, virtual);
}

/* Returns its place, or 0. */
static unsigned int read_name(struct tree *tree, struct directive *block, const char *keywords,
			      char name[RINGLB_NAME_SIZE])
{
	struct directive *directive = directive_find(block, keywords);

	PARSE(tree, directive, parse_name, "a value", name);
	return directive ? directive->place : 0;
}

static void read_scheduling(struct tree *tree, struct directive *block, struct ipvs_scheduling *out)
{
	struct directive *persistence = directive_find(block, "persistence_timeout");
	struct directive *ops = directive_find(block, "ops");

	*out = (struct ipvs_scheduling){ .scheduler = "wlc" };
	out->scheduler_place = read_name(tree, block, "lvs_sched lb_algo", out->scheduler);
	out->netmask_place = read_name(tree, block, "persistence_granularity", out->netmask);
	out->engine_place = read_name(tree, block, "persistence_engine", out->engine);
	out->falls_back = directive_find(block, "sh-fallback mh-fallback flag-1");
	out->hashes_port = directive_find(block, "sh-port mh-port flag-2");
	out->one_packet_place = ops ? ops->place : 0;
	/* A granularity alone turns persistence on. */
	if (persistence || out->netmask_place)
		out->persistence = DEFAULT_PERSISTENCE;
	if (persistence && persistence->count > 1) {
		out->persistence = tree_number(tree, persistence, UINT32_MAX, 0);
		out->persistence_place = persistence->place;
	}
}

/* These values ask for what happens anyway. */
static void accept_defaults(struct directive *block)
{
	for_each_directive(directive, block)
		if ((directive_is(directive, "quorum") && !strcmp(directive_value(directive), "1")) ||
		    (directive_is(directive, "hysteresis") && !strcmp(directive_value(directive), "0")))
			directive->use = DIRECTIVE_USED;
}

/* A mark has the family of its servers, or IPv4 if they have both. */
static struct ipvs_key usual_key(struct tree *tree, struct directive *block,
				 const struct ipvs_virtual *virtual)
{
	struct ipvs_key key = { IPPROTO_TCP };
	bool ipv6 = virtual->count;

	for_each_of(const struct ipvs_server, server, virtual->servers, virtual->count)
		ipv6 &= server->at.address.words == RINGLB_IPV6_WORDS;
	key.at.address.words = ipv6 ? RINGLB_IPV6_WORDS : RINGLB_IPV4_WORDS;
	PARSE(tree, directive_find(block, "ip_family"), parse_keepalived_family, &key.at.address);
	PARSE(tree, directive_find(block, "protocol"), parse_protocol, &key.protocol);
	return key;
}

static int compare_groups(const void *a, const void *b)
{
	return strcmp(directive_value(*(struct directive *const *)a),
		      directive_value(*(struct directive *const *)b));
}

static void read_group(struct reading *reading, struct directive *block, struct ipvs_entry like)
{
	struct directive *name = &(struct directive){ block->word + 1, block->count - 1 };
	struct directive **group = search(&name, reading->groups, reading->group_count,
					  sizeof(struct directive *), compare_groups);
	struct error err;

	if (!group || !(*group)->first) {
		tree_note(&reading->tree, block, LOSS_LEFT_OUT,
			  "has no address: virtual_server_group " WORD " is missing or empty",
			  directive_value(name));
		return;
	}
	(*group)->use = DIRECTIVE_USED;
	for_each_directive(member, *group) {
		struct words words = { member->word, member->count, .err = &err };

		if (*member->word[0] == '@' || reading->tree.failed)
			continue;
		member->use = DIRECTIVE_USED;
		like.place = member->place;
		tree_check(&reading->tree, member, parse_keepalived_keys(&words, like, &reading->table), &err);
	}
}

static void read_virtual_server(struct reading *reading, struct directive *block)
{
	struct described *described = allocate(1, sizeof(*described));
	struct ipvs_virtual *virtual = &described->virtual;
	struct ipvs_entry like = { .place = block->place, .virtual = virtual };
	bool is_mark = !strcmp(directive_value(block), "fwmark");
	struct tree *tree = &reading->tree;

	described->next = reading->described;
	reading->described = described;
	block->use = DIRECTIVE_USED;
	virtual->place = block->place;
	read_scheduling(tree, block, &virtual->scheduling);
	read_servers(tree, block, virtual);
	accept_defaults(block);
	like.key = usual_key(tree, block, virtual);
	if (keepalived_read_health(tree, block, virtual, is_mark ? 0 : like.key.protocol,
				   &described->health))
		virtual->health = &described->health;
	if (!strcmp(directive_value(block), "group"))
		read_group(reading, block, like);
	else
		PARSE(tree, block, parse_keepalived_keys, like, &reading->table);
}

/* [tcp SECONDS] [tcpfin SECONDS] [udp SECONDS] */
static int parse_timeouts(struct words *words, struct ipvs_table *table, u32 *after_fin)
{
	static const char *const keywords[] = { "tcp", "tcpfin", "udp", NULL };
	u32 *seconds[] = { &table->tcp_idle, after_fin, &table->udp_idle };

	while (words_peek(words)) {
		int choice = words_choose(words, "a timeout", keywords);

		if (choice < 0 || parse_number(words, 0, UINT32_MAX, seconds[choice]))
			return -1;
	}
	return 0;
}

static void read_globals(struct reading *reading, struct directive *block)
{
	struct directive *timeouts = directive_find(block, "lvs_timeouts");
	u32 after_fin = 0;

	PARSE(&reading->tree, timeouts, parse_timeouts, &reading->table, &after_fin);
	if (after_fin)
		tree_note(&reading->tree, timeouts, LOSS_DIFFERS,
			  "loses its 'tcpfin': the time that a closed flow lasts cannot be set");
}

static int read_blocks(struct reading *reading)
{
	struct tree *tree = &reading->tree;

	for_each_directive(block, &tree->root) {
		if (directive_is(block, "global_defs"))
			read_globals(reading, block);
		if (!directive_is(block, "virtual_server_group"))
			continue;
		reading->groups = grow(reading->groups, reading->group_count, sizeof(struct directive *));
		reading->groups[reading->group_count++] = block;
	}
	sort(reading->groups, reading->group_count, sizeof(struct directive *), compare_groups);
	for_each_directive(block, &tree->root)
		if (directive_is(block, "virtual_server") && !tree->failed)
			read_virtual_server(reading, block);
	if (tree->failed)
		return -1;
	keepalived_note_rest(tree);
	return 0;
}

int keepalived_import(const struct keepalived_file *file, struct import *import, struct error *err)
{
	struct reading reading = { .tree = { .import = import, .err = err } };
	int result;

	*import = (struct import){};
	result = tree_read(&reading.tree, file) ?: read_blocks(&reading) ?:
		 carry_table(import, &reading.table, err);
	for (struct described *next; reading.described; reading.described = next) {
		next = reading.described->next;
		free(reading.described->virtual.servers);
		free(reading.described);
	}
	free(reading.groups);
	free(reading.table.entries);
	tree_free(&reading.tree);
	return result;
}
