// SPDX-License-Identifier: GPL-2.0
#include "import/virtual.h"

int ipvs_key_compare(const struct ipvs_key *a, const struct ipvs_key *b)
{
	return COMPARE(a->protocol, b->protocol) ?: endpoint_compare(&a->at, &b->at) ?:
	       COMPARE(a->host_bits, b->host_bits) ?: COMPARE(a->mark, b->mark);
}

int parse_tunnel_type(struct words *words, struct ipvs_forwarding *forwarding)
{
	static const char *const types[] = {
		[IPVS_IPIP] = "ipip", [IPVS_GUE] = "gue", [IPVS_GRE] = "gre", NULL
	};
	int type = words_choose(words, "a type of tunnel", types);

	if (type < 0)
		return -1;
	forwarding->tunnel = type;
	return 0;
}

void ipvs_table_add(struct ipvs_table *table, const struct ipvs_entry *entry)
{
	table->entries = grow(table->entries, table->count, sizeof(*entry));
	table->entries[table->count++] = *entry;
}

void check_reduce(struct check *check, enum check_kind kind)
{
	struct check plain = CHECK_DEFAULTS;

	plain.method.kind = kind;
	if (check_is(check, KINDS_RUN)) {
		plain.interval = check->interval;
		plain.timeout = check->timeout;
		plain.rise = check->rise;
		plain.fall = check->fall;
	}
	plain.port = check_is(&plain, KINDS_WITH_PORT) ? check->port : 0;
	*check = plain;
}
