// SPDX-License-Identifier: GPL-2.0
#include "import/ipvs.h"

#include <stdarg.h>
#include <strings.h>

#include "import/ipvs_rule.h"
#include "import/weights.h"
#include "model/names.h"
#include "model/options.h"
#include "model/validate.h"
#include "syntax/lines.h"

struct rules {
	struct ipvs_rule *rule;
	size_t count;
};

/* The rules of one virtual service: its own, then those of its servers. */
struct group {
	const struct ipvs_rule *virtual;
	const struct ipvs_rule *servers;
	size_t count;
};

PRINTF(4) static void note(struct import *import, unsigned int line, enum loss loss,
			   const char *format, ...)
{
	struct note added = { .line = line, .loss = loss };
	va_list args;

	va_start(args, format);
	if (vasprintf(&added.text, format, args) < 0)
		must(NULL);
	va_end(args);
	import->notes = grow(import->notes, import->count, sizeof(added));
	import->notes[import->count++] = added;
}

static void note_orphan(struct import *import, unsigned int line, const struct endpoint *at,
			unsigned int service_line)
{
	note(import, line, LOSS_LEFT_OUT, "real server '%s' goes with its service, on line %u",
	     endpoint_text(at).s, service_line);
}

static bool has_flag(const struct ipvs_virtual *virtual, const char *name, const char *number)
{
	return strcasestr(virtual->flags, name) || strcasestr(virtual->flags, number);
}

static bool is_scheduler(const struct ipvs_virtual *virtual, const char *name)
{
	return !strcasecmp(virtual->scheduler, name);
}

static bool hashes_source(const struct ipvs_virtual *virtual)
{
	return is_scheduler(virtual, "mh") || is_scheduler(virtual, "sh");
}

static const char *scheduler_difference(const struct ipvs_virtual *virtual)
{
	if (hashes_source(virtual) && has_flag(virtual, "-fallback", "flag-1"))
		return "clients land on other backends than under IPVS";
	if (hashes_source(virtual))
		return "clients land on other backends than under IPVS, and one that is out is always passed over";
	if (is_scheduler(virtual, "rr") || is_scheduler(virtual, "lc"))
		return "the weights, which it ignored, now count";
	if (is_scheduler(virtual, "fo") || is_scheduler(virtual, "ovf"))
		return "every backend now takes flows, not only the heaviest";
	return "flows are spread by weight alone, and 'bound 1.25' would cap each backend's load";
}

static void carry_scheduling(struct import *import, const struct ipvs_rule *rule,
			     struct options *options)
{
	const struct ipvs_virtual *virtual = &rule->virtual;

	if (virtual->persistence || (hashes_source(virtual) && !has_flag(virtual, "-port", "flag-2")))
		options->hash = RINGLB_HASH_SOURCE;
	note(import, rule->line, LOSS_DIFFERS, "scheduler '%s'%s becomes the ring, with 'hash %s': %s",
	     virtual->scheduler, *virtual->flags ? text_of(" (-b %s)", virtual->flags).s : "",
	     hash_names[options->hash], scheduler_difference(virtual));

	if (virtual->persistence)
		note(import, rule->line, LOSS_DIFFERS,
		     "persistence (-p %u) becomes 'hash source': it has no timeout, and a change to the ring can move a client's next connection",
		     virtual->persistence);
	if (*virtual->netmask)
		note(import, rule->line, LOSS_DIFFERS,
		     "the persistence netmask (-M %s) is dropped: each client address is hashed on its own",
		     virtual->netmask);
	if (*virtual->engine)
		note(import, rule->line, LOSS_DIFFERS,
		     "the persistence engine (--pe %s) is dropped: payloads are not read",
		     virtual->engine);
	if (virtual->one_packet)
		note(import, rule->line, LOSS_DIFFERS,
		     "one-packet scheduling (-o) is dropped: the datagrams of a flow all go to one backend");
}

static bool is_gre(const struct ipvs_server *server)
{
	return server->method == IPVS_TUNNEL && server->tunnel == IPVS_GRE;
}

static void set_mode(struct options *options, const struct ipvs_server *server)
{
	if (server->method != IPVS_TUNNEL)
		options->mode = server->method == IPVS_NAT ? RINGLB_MODE_NAT : RINGLB_MODE_DR;
	else
		options->mode = server->tunnel == IPVS_GUE ? RINGLB_MODE_GUE : RINGLB_MODE_IPIP;
	options->gue_port = RINGLB_DEFAULT_GUE_PORT;
	if (ringlb_mode_uses_udp(options->mode) && server->tunnel_port)
		options->gue_port = server->tunnel_port;
}

/* A service has one mode: that of the most weight, and then of the first line. */
static void choose_mode(struct options *options, const struct group *group)
{
	u64 votes[RINGLB_MODE_GUE + 1] = {}, best = 0;
	const struct ipvs_server *winner = NULL;

	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < group->count; i++) {
			const struct ipvs_server *server = &group->servers[i].server;

			if (is_gre(server))
				continue;
			set_mode(options, server);
			if (!pass) {
				votes[options->mode] += server->weight + 1ULL;
			} else if (votes[options->mode] > best) {
				best = votes[options->mode];
				winner = server;
			}
		}
	}
	if (winner)
		set_mode(options, winner);
}

static struct text mode_text(const struct options *options)
{
	if (ringlb_mode_uses_udp(options->mode))
		return text_of("gue on port %u", options->gue_port);
	return text_of("%s", mode_names[options->mode]);
}

static int check_method(const struct service *service, const struct ipvs_server *server,
			struct error *err)
{
	struct options own;

	if (is_gre(server))
		return mistake(err, "real server '%s' is behind a gre tunnel; use ipip or gue",
			       endpoint_text(&server->at).s);
	set_mode(&own, server);
	if (own.mode == service->options.mode && own.gue_port == service->options.gue_port)
		return 0;
	return mistake(err, "real server '%s' uses %s, but a service has one mode, here %s",
		       endpoint_text(&server->at).s, mode_text(&own).s,
		       mode_text(&service->options).s);
}

static bool carry_server(struct import *import, const struct ipvs_rule *rule,
			 struct service *service)
{
	struct backend backend = { .at = rule->server.at, .line = rule->line };
	const struct ipvs_server *server = &rule->server;
	struct error why;

	if (check_method(service, server, &why) || backend_validate(service, &backend, &why) ||
	    service_has_room(service, &why)) {
		note(import, rule->line, LOSS_LEFT_OUT, "%s", why.text);
		return false;
	}
	if (server->upper || server->lower)
		note(import, rule->line, LOSS_DIFFERS,
		     "the connection thresholds (-x %u -y %u) are dropped: 'bound' caps load as a share of the whole",
		     server->upper, server->lower);
	if (server->checksum)
		note(import, rule->line, LOSS_DIFFERS,
		     "'%s' is dropped: the tunnel's checksum cannot be chosen", server->checksum);
	service_add(service, &backend);
	return true;
}

static void carry_servers(struct import *import, const struct group *group,
			  struct service *service)
{
	u32 *weights = allocate(group->count, sizeof(*weights));
	enum fit fit;

	for (size_t i = 0; i < group->count; i++)
		if (carry_server(import, &group->servers[i], service))
			weights[service->count - 1] = group->servers[i].server.weight;

	fit = weights_fit(weights, service->count, &service->options.vnodes);
	for (size_t i = 0; i < service->count; i++)
		service->backends[i].weight = (u16)weights[i];
	if (fit != FIT_UNCHANGED)
		note(import, service->line, LOSS_DIFFERS,
		     "the weights are scaled down to keep the ring small; their ratios are %s",
		     fit == FIT_DIVIDED ? "the same" : "rounded");
	free(weights);
}

static int make_service(const struct ipvs_rule *rule, struct service *service, struct error *err)
{
	const struct ipvs_key *key = &rule->key;

	if (key->kind == IPVS_SCTP)
		return mistake(err, "the SCTP service '%s': only TCP and UDP are balanced",
			       endpoint_text(&key->at).s);
	if (key->kind == IPVS_FWMARK)
		return mistake(err, "the fwmark service '%u': its addresses are in the firewall; write a service for each",
			       key->mark);

	*service = (struct service){
		.match = match_of(key->kind == IPVS_TCP ? IPPROTO_TCP : IPPROTO_UDP, &key->at.address,
				  key->at.port ?: 1, key->at.port ?: UINT16_MAX),
		.line = rule->line,
	};
	snprintf(service->name, sizeof(service->name), "%s-%.45s-%.5s",
		 protocol_name(service_protocol(service)), address_text(&key->at.address).s,
		 key->at.port ? text_of("%u", key->at.port).s : "all");
	options_init(&service->options, ringlb_match_protocol(&service->match));
	return service_validate(service, err);
}

static void carry_group(struct import *import, const struct group *group)
{
	const struct ipvs_rule *rule = group->virtual;
	struct service service;
	struct error why;

	if (make_service(rule, &service, &why) || config_has_room(&import->config, &why)) {
		note(import, rule->line, LOSS_LEFT_OUT, "%s", why.text);
		for (size_t i = 0; i < group->count; i++)
			note_orphan(import, group->servers[i].line, &group->servers[i].server.at,
				    rule->line);
		return;
	}
	if (!rule->key.at.port)
		note(import, rule->line, LOSS_DIFFERS, "port 0 becomes the range 1-65535");
	carry_scheduling(import, rule, &service.options);
	choose_mode(&service.options, group);
	carry_servers(import, group, &service);
	config_add(&import->config, &service);
}

static int drop_backend(const struct conflict *conflict, void *import)
{
	note(import, conflict->backend->line, LOSS_LEFT_OUT, "%s", conflict->error.text);
	conflict->backend->line = 0;
	return 0;
}

/* Removes the services that have lost their name, and the backends their line. */
static void sweep(struct config *config)
{
	size_t services = 0;

	for_each_service(service, config) {
		size_t backends = 0;

		for_each_backend(backend, service)
			if (backend->line)
				service->backends[backends++] = *backend;
		service->count = backends;
		if (*service->name)
			config->services[services++] = *service;
		else
			free(service->backends);
	}
	config->count = services;
}

static int read_rule(struct words *words, unsigned int line, void *context)
{
	struct rules *rules = context;
	struct ipvs_rule rule;

	if (parse_ipvs_rule(words, &rule))
		return -1;
	rule.line = line;
	rules->rule = grow(rules->rule, rules->count, sizeof(rule));
	rules->rule[rules->count++] = rule;
	return 0;
}

static int compare_rules(const void *left, const void *right)
{
	const struct ipvs_rule *a = left, *b = right;

	return ipvs_key_compare(&a->key, &b->key) ?: COMPARE(a->is_server, b->is_server) ?:
	       COMPARE(a->line, b->line);
}

static int blame(const struct ipvs_rule *rule, const char *sentence, struct error *err)
{
	error_set(err, STATUS_MISTAKE, 0, "%s", sentence);
	err->line = rule->line;
	return -1;
}

static int carry_rules(struct import *import, const struct rules *rules, struct error *err)
{
	for (size_t i = 0; i < rules->count;) {
		struct group group = { .virtual = &rules->rule[i], .servers = &rules->rule[i + 1] };

		if (group.virtual->is_server)
			return blame(group.virtual, "no '-A' rule adds this server's service; give all that 'ipvsadm -Sn' prints",
				     err);
		for (i++; i < rules->count &&
			  !ipvs_key_compare(&rules->rule[i].key, &group.virtual->key); i++) {
			if (!rules->rule[i].is_server)
				return blame(&rules->rule[i],
					     text_of("line %u already adds this service; keep one",
						     group.virtual->line).s, err);
			group.count++;
		}
		carry_group(import, &group);
	}
	return 0;
}

static int compare_notes(const void *left, const void *right)
{
	const struct note *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: COMPARE(a->loss, b->loss) ?: strcmp(b->text, a->text);
}

static int carry(struct import *import, struct rules *rules, struct error *err)
{
	sort(rules->rule, rules->count, sizeof(*rules->rule), compare_rules);
	if (carry_rules(import, rules, err))
		return -1;
	config_find_loops(&import->config, drop_backend, import);
	sweep(&import->config);
	sort(import->notes, import->count, sizeof(*import->notes), compare_notes);
	return config_validate(&import->config, err);
}

int ipvs_import(FILE *in, struct import *import, struct error *err)
{
	struct rules rules = {};
	int result;

	*import = (struct import){};
	result = lines_read(in, read_rule, &rules, err) ?: carry(import, &rules, err);
	free(rules.rule);
	if (result)
		import_free(import);
	return result;
}

void import_free(struct import *import)
{
	config_free(&import->config);
	for (size_t i = 0; i < import->count; i++)
		free(import->notes[i].text);
	free(import->notes);
	*import = (struct import){};
}
