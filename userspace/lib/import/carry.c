// SPDX-License-Identifier: GPL-2.0
#include "import/carry.h"

#include <sys/param.h>

#include "import/scheduling.h"
#include "import/servers.h"
#include "model/match.h"
#include "model/names.h"
#include "model/options.h"
#include "model/validate.h"
#include "syntax/value.h"

#define MAX_SERVERS	1000000	/* in all: a group multiplies its servers by its addresses */
#define FTP_PORT	21
#define TFTP_PORT	69

static void name_service(struct service *service, const struct ipvs_key *key)
{
	struct text prefix = {};

	if (key->host_bits)
		prefix = text_of("_%u", key->at.address.words * 32 - key->host_bits);
	if (key->mark)
		snprintf(service->name, sizeof(service->name), "fwmark-%u%s", key->mark,
			 key->at.address.words == RINGLB_IPV6_WORDS ? "-ipv6" : "");
	else
		snprintf(service->name, sizeof(service->name), "%.4s-%.45s%.4s-%.5s",
			 protocol_name(key->protocol), address_text(&key->at.address).s, prefix.s,
			 key->at.port ? text_of("%u", key->at.port).s : "all");
}

static void start_service(struct service *service, const struct ipvs_entry *entry)
{
	const struct ipvs_key *key = &entry->key;

	*service = (struct service){ .line = entry->place };
	if (key->mark)
		service->match = match_of_mark(key->mark, key->at.address.words);
	else
		service->match = match_of(key->protocol, &key->at.address, key->at.port ?: 1,
					  key->at.port ?: UINT16_MAX);
	service->match.host_bits = key->host_bits;
	name_service(service, key);
	options_init(&service->options, key->protocol);
}

static void note_helpers(struct import *import, const struct ipvs_entry *entry)
{
	const struct ipvs_key *key = &entry->key;

	if (key->protocol == IPPROTO_TCP && key->at.port == FTP_PORT)
		import_note(import, entry->place, LOSS_DIFFERS,
			    "there is no FTP helper, so data connections are not followed; add the servers' passive ports to this service, with 'persist' and no port on the backends");
	if (key->protocol == IPPROTO_UDP && key->at.port == TFTP_PORT)
		import_note(import, entry->place, LOSS_DIFFERS,
			    "there is no TFTP helper; the servers must answer from port 69");
}

/* Whether each primary would be checked on @port anyway. */
static bool is_own_port(const struct service *service, u16 port)
{
	for_each_backend(backend, service)
		if (!backend->backup && (backend->at.port ?: ringlb_match_port(&service->match)) != port)
			return false;
	return true;
}

static bool can_be_checked(const struct service *service)
{
	struct error why;

	for_each_backend(backend, service)
		if (backend_validate(service, backend, &why))
			return false;
	return true;
}

static void carry_health(struct import *import, const struct ipvs_virtual *virtual,
			 struct service *service)
{
	struct options *options = &service->options;

	options->check = virtual->health->check;
	if (is_own_port(service, options->check.port) && !service->match.fwmark)
		options->check.port = 0;
	options->all_down = servers_have_sorry(virtual) ? RINGLB_ALL_DOWN_BACKUP : RINGLB_ALL_DOWN_REFUSE;
	options->on_down = virtual->health->inhibits ? RINGLB_ON_DOWN_KEEP : RINGLB_ON_DOWN_RESET;
	if (!can_be_checked(service)) {
		check_reduce(&options->check, CHECK_PING);
		import_note(import, virtual->place, LOSS_DIFFERS,
			    "the check becomes 'check ping', since a mark has no port; give the service a 'check-port'");
	}
}

static void note_left_out(struct import *import, const struct ipvs_entry *entry, const char *why)
{
	const struct ipvs_virtual *virtual = entry->virtual;

	import_note(import, entry->place, LOSS_LEFT_OUT, "%s", why);
	/* The servers of a group stay in the services of its other members. */
	for (size_t i = 0; entry->place == virtual->place && i < virtual->count; i++)
		import_note(import, virtual->servers[i].place, LOSS_LEFT_OUT,
			    "real server '%s' goes with its service, on %s",
			    endpoint_text(&virtual->servers[i].at).s,
			    import_place_text(import, entry->place).s);
}

static void carry_entry(struct import *import, const struct ipvs_table *table,
			const struct ipvs_entry *entry)
{
	u32 idle = entry->key.protocol == IPPROTO_TCP ? table->tcp_idle :
		   entry->key.protocol == IPPROTO_UDP ? table->udp_idle : 0;
	struct service service;
	struct error why;

	start_service(&service, entry);
	if (service_validate(&service, &why) || config_has_room(&import->config, &why)) {
		note_left_out(import, entry, why.text);
		return;
	}
	if (idle)
		service.options.idle_ms = MIN(idle * 1000ULL, RINGLB_MAX_DURATION);
	note_helpers(import, entry);
	carry_scheduling(import, entry->virtual, &service);
	carry_servers(import, entry->virtual, &service);
	if (entry->virtual->health)
		carry_health(import, entry->virtual, &service);
	config_add(&import->config, &service);
}

/* Once for each protocol, at its first service. A mark is for any protocol. */
static void note_timeout(struct import *import, u8 protocol, u32 given, const char *before)
{
	unsigned int first = UINT_MAX;

	for_each_service(service, &import->config)
		if (ringlb_match_has_protocol(&service->match, protocol) &&
		    (!given || service->match.fwmark))
			first = MIN(first, service->line);
	if (first != UINT_MAX)
		import_note(import, first, LOSS_DIFFERS,
			    "an idle %s flow is forgotten after %s, where IPVS's timeout is %s; 'idle-timeout' sets it for a service",
			    protocol_name(protocol), duration_text(ringlb_protocol_idle_ms(protocol)).s,
			    given ? duration_text(given * 1000ULL).s : before);
}

static int drop_backend(const struct conflict *conflict, void *import)
{
	if (conflict->backend->line)
		import_note(import, conflict->backend->line, LOSS_LEFT_OUT,
			    "backend '%s' is itself the address of service '%s'; give a real server's address",
			    endpoint_text(&conflict->backend->at).s, conflict->other->name);
	conflict->backend->line = 0;
	return 0;
}

static void drop_loops(struct import *import)
{
	config_find_loops(&import->config, drop_backend, import);
	for_each_service(service, &import->config) {
		size_t kept = 0;

		for_each_backend(backend, service)
			if (backend->line)
				service->backends[kept++] = *backend;
		service->count = kept;
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct ipvs_entry *a = left, *b = right;

	return ipvs_key_compare(&a->key, &b->key) ?: COMPARE(a->virtual->place, b->virtual->place) ?:
	       COMPARE(a->place, b->place);
}

int carry_table(struct import *import, struct ipvs_table *table, struct error *err)
{
	const struct ipvs_entry *last = NULL;
	size_t servers = 0;

	for_each_of(const struct ipvs_entry, entry, table->entries, table->count)
		servers += entry->virtual->count;
	if (servers > MAX_SERVERS)
		return mistake(err, "the services have more backends in all than the limit of %d",
			       MAX_SERVERS);

	sort(table->entries, table->count, sizeof(*table->entries), compare_entries);
	for_each_of(const struct ipvs_entry, entry, table->entries, table->count) {
		if (last && !ipvs_key_compare(&last->key, &entry->key)) {
			note_left_out(import, entry, text_of("%s has this service already",
				      import_place_text(import, last->place).s).s);
			continue;
		}
		carry_entry(import, table, entry);
		last = entry;
	}
	drop_loops(import);
	note_timeout(import, IPPROTO_TCP, table->tcp_idle, "15m by default");
	note_timeout(import, IPPROTO_UDP, table->udp_idle, "5m by default");
	import_sort_notes(import);
	return config_validate(&import->config, err) ? import_blame(import, err->line, err) : 0;
}
