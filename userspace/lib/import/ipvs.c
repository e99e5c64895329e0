// SPDX-License-Identifier: GPL-2.0
#include "import/ipvs.h"

#include "import/carry.h"
#include "import/ipvs_rule.h"
#include "syntax/lines.h"

struct rules {
	struct import *import;
	struct ipvs_rule *rule;
	size_t count;
};

static int read_rule(struct words *words, unsigned int line, void *context)
{
	struct rules *rules = context;
	struct ipvs_rule rule = { .place = import_add_place(rules->import, NULL, line) };

	if (parse_ipvs_rule(words, &rule))
		return -1;
	rules->rule = grow(rules->rule, rules->count, sizeof(rule));
	rules->rule[rules->count++] = rule;
	return 0;
}

static int compare_rules(const void *left, const void *right)
{
	const struct ipvs_rule *a = left, *b = right;

	return ipvs_key_compare(&a->key, &b->key) ?: COMPARE(a->is_server, b->is_server) ?:
	       COMPARE(a->place, b->place);
}

/* Gives each service its run of @servers, which has room for all. */
static int gather(struct rules *rules, struct ipvs_server *servers, struct ipvs_table *table,
		  struct error *err)
{
	struct ipvs_rule *service = NULL;

	sort(rules->rule, rules->count, sizeof(*rules->rule), compare_rules);
	for_each_of(struct ipvs_rule, rule, rules->rule, rules->count) {
		bool same = service && !ipvs_key_compare(&service->key, &rule->key);

		if (rule->is_server && same) {
			*servers++ = rule->server;
			service->virtual.count++;
			continue;
		}
		if (!rule->is_server && !same) {
			service = rule;
			service->virtual.servers = servers;
			ipvs_table_add(table, &(struct ipvs_entry){ rule->key, rule->place, &rule->virtual });
			continue;
		}
		if (same)
			error_set(err, STATUS_MISTAKE, 0, "%s already adds this service; keep one",
				  import_place_text(rules->import, service->place).s);
		else
			error_set(err, STATUS_MISTAKE, 0,
				  "no '-A' rule adds this server's service; give all that 'ipvsadm -Sn' prints");
		return import_blame(rules->import, rule->place, err);
	}
	return 0;
}

int ipvs_import(FILE *in, struct import *import, struct error *err)
{
	struct rules rules = { import };
	struct ipvs_table table = {};
	struct ipvs_server *servers;
	int result;

	*import = (struct import){};
	result = lines_read(in, read_rule, &rules, err);
	servers = allocate(rules.count, sizeof(*servers));
	result = result ?: gather(&rules, servers, &table, err) ?: carry_table(import, &table, err);
	free(table.entries);
	free(servers);
	free(rules.rule);
	return result;
}
