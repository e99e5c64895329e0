// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cli.h"
#include "model/grammar.h"
#include "model/names.h"
#include "model/record.h"
#include "output/human.h"
#include "output/json.h"
#include "syntax/lines.h"
#include "syntax/value.h"

struct inquiry {
	struct cli *cli;
	const struct service *service;
	struct query query;
	struct lookup lookup;
	const struct backend *fresh;	/* where a new flow would go */
	const struct backend *pinned;	/* where an open flow holds it */
};

static const struct backend *somebody(const struct choice *choice)
{
	return choice->backend.at.address.words ? &choice->backend : NULL;
}

static bool goes_alone(const struct inquiry *inquiry)
{
	return inquiry->service->options.one_packet &&
	       (inquiry->query.protocol ?: service_protocol(inquiry->service)) == IPPROTO_UDP;
}

/* Then its datagrams have no point of their own. */
static bool is_scattered(const struct inquiry *inquiry)
{
	return goes_alone(inquiry) && !ringlb_hashes_source(&inquiry->service->options);
}

static bool ports_matter(const struct inquiry *inquiry)
{
	return !goes_alone(inquiry) && !ringlb_hashes_source(&inquiry->service->options);
}

/* An entry whose next packet would be placed afresh pins nothing. */
static const struct backend *pinning_backend(const struct service *service,
					     const struct lookup *lookup)
{
	const struct record *flow = &lookup->flow.record;
	const struct backend *backend;

	if (!lookup->has_flow || flow->state >= RINGLB_FLOW_CLOSING)
		return NULL;
	backend = service_find_target(service, &flow->backend);
	if (!backend || (backend->has_deadline && !backend->deadline) ||
	    service_resets(service, backend))
		return NULL;
	if (!ringlb_protocol_has_connections(flow->protocol) &&
	    backend->status.health == RINGLB_HEALTH_DOWN && !service->status.health_ignored)
		return NULL;
	return backend;
}

static json_object *vnode_json(const struct choice *choice)
{
	json_object *object = backend_name_json(somebody(choice));

	if (object)
		put_count(object, "position", choice->position);
	return object;
}

static void print_lookup_json(const struct inquiry *inquiry)
{
	const struct lookup *lookup = &inquiry->lookup;
	json_object *top = new_object(), *list;

	put(top, "client", endpoint_json(&inquiry->query.client));
	put(top, "backend", backend_name_json(inquiry->pinned ?: inquiry->fresh));
	put_flag(top, "pinned", inquiry->pinned);
	put(top, "new_flow", backend_name_json(inquiry->fresh));
	put_count(top, "point", lookup->point);
	put(top, "before", vnode_json(&lookup->before));
	put(top, "after", vnode_json(&lookup->preferences[0]));
	list = put_array(top, "preference");
	for (size_t i = 0; i < lookup->count; i++)
		put_text(append(list, vnode_json(&lookup->preferences[i])), "verdict",
			 name_of(verdict_names, lookup->preferences[i].verdict));
	put(top, "flow", lookup->has_flow ? flow_json(&lookup->flow) : NULL);
	put(top, "persist", lookup->has_tie ? flow_json(&lookup->tie) : NULL);
	put_flag(top, "scattered", is_scattered(inquiry));
	print_json(top, "\n");
}

static struct text destination_text(const struct backend *backend)
{
	return backend ? backend_label(backend) : text_of("no backend, so it is refused");
}

static void print_answer(const struct inquiry *inquiry)
{
	printf("%s -> %s\n", endpoint_text(&inquiry->query.client).s,
	       is_scattered(inquiry) && inquiry->fresh ?
	       "any backend, since each datagram is placed afresh" :
	       destination_text(inquiry->pinned ?: inquiry->fresh).s);
}

static const char *reason(enum ringlb_verdict verdict)
{
	static const char *const reasons[] = {
		[RINGLB_VERDICT_TAKES] = "would take it",
		[RINGLB_VERDICT_DRAINING] = "draining",
		[RINGLB_VERDICT_DOWN] = "down, by its check",
		[RINGLB_VERDICT_WARMING] = "warming up, and not yet for this point",
		[RINGLB_VERDICT_FULL] = "full, at its bound or its max-flows",
		[RINGLB_VERDICT_CHECKING] = "awaiting its check",
		[RINGLB_VERDICT_STANDBY] = "standing by",
		NULL
	};

	return name_of(reasons, verdict);
}

static void print_preferences(const struct inquiry *inquiry)
{
	struct table table = { .indent = "  ", .align = "llll" };
	bool settled = inquiry->lookup.has_tie;

	table_add(&table, "RANK\tBACKEND\tVNODE\tVERDICT");
	for (size_t i = 0; i < inquiry->lookup.count; i++) {
		const struct choice *choice = &inquiry->lookup.preferences[i];
		bool chosen = inquiry->fresh &&
			      !endpoint_compare(&inquiry->fresh->at, &choice->backend.at);

		table_add(&table, "%zu\t%s\t0x%08x\t%s%s", i + 1, backend_label(&choice->backend).s,
			  choice->position, chosen || settled ? "" : "passed over: ",
			  chosen ? "chosen" : reason(choice->verdict));
		settled |= chosen;
	}
	table_print(&table);
}

static void print_why(const struct inquiry *inquiry)
{
	const struct lookup *lookup = &inquiry->lookup;
	const struct choice *after = &lookup->preferences[0];

	if (inquiry->pinned)
		printf("  pinned by an open flow (%s, idle %s); a new one would go to %s\n",
		       name_of(flow_state_names, lookup->flow.record.state),
		       time_text(lookup->flow.record.idle).s,
		       destination_text(inquiry->fresh).s);
	else if (inquiry->query.client.port)
		puts("  no open flow pins it");
	if (lookup->has_tie)
		printf("  'persist' keeps %s on %s, until it has had no flow for another %s\n",
		       client_text(&lookup->tie.record.client, lookup->tie.record.host_bits).s,
		       destination_text(inquiry->fresh).s, time_text(lookup->tie.expires).s);
	else if (inquiry->service->options.persist_ms)
		puts(geteuid() ? "  only root sees whether 'persist' keeps it elsewhere" :
				 "  'persist' does not keep it anywhere yet");
	printf("  its point is 0x%08x", lookup->point);
	if (!lookup->count || !somebody(&lookup->before)) {
		puts(", and the ring is empty");
		return;
	}
	printf(", after vnode 0x%08x of %s\n", lookup->before.position,
	       backend_label(&lookup->before.backend).s);
	printf("  and at or before vnode 0x%08x of %s\n", after->position,
	       backend_label(&after->backend).s);
	print_preferences(inquiry);
}

static int parse_client(struct words *words, struct endpoint *client)
{
	return parse_endpoint(words, PORT_OPTIONAL, client);
}

static int answer(struct inquiry *inquiry, bool explain)
{
	const struct endpoint *client = &inquiry->query.client;
	const struct service *service = inquiry->service;
	struct cli *cli = inquiry->cli;

	if (client->address.words != service->match.addr.words)
		return mistake(&cli->err, "client '%s' is %s, but service '%s' is %s; give a client of that family",
			       endpoint_text(client).s, address_family_name(&client->address),
			       service->name, ringlb_is_ipv4(service->match.addr.words) ? "IPv4" : "IPv6");
	if (!client->port && ports_matter(inquiry))
		return mistake(&cli->err, "client '%s' has no port, which service '%s' hashes; write one such as %s",
			       endpoint_text(client).s, service->name,
			       endpoint_text(&(struct endpoint){ client->address, 40000 }).s);
	if (client_lookup(cli->client, &inquiry->query, &inquiry->lookup, &cli->err))
		return -1;
	inquiry->fresh = somebody(&inquiry->lookup.chosen);
	inquiry->pinned = goes_alone(inquiry) ? NULL : pinning_backend(service, &inquiry->lookup);

	(cli->json ? print_lookup_json : print_answer)(inquiry);
	if (explain && !cli->json && !is_scattered(inquiry))
		print_why(inquiry);
	return 0;
}

static int answer_line(struct words *words, unsigned int line, void *context)
{
	struct inquiry *inquiry = context;

	return parse_client(words, &inquiry->query.client) ?: words_end(words) ?:
	       answer(inquiry, false);
}

static int answer_lines(FILE *in, void *inquiry, struct error *err)
{
	return lines_read(in, answer_line, inquiry, err);
}

static int parse_destination(struct words *words, struct query *query)
{
	static const char *const keywords[] = { "address", "port", "protocol", NULL };
	struct endpoint vip = {};
	u32 port = 0;
	u64 seen = 0;

	while (words_peek(words)) {
		int choice = words_choose_once(words, "a part of the destination", keywords, &seen);

		if (choice < 0 || (choice == 0 && parse_endpoint(words, PORT_OPTIONAL, &vip)) ||
		    (choice == 1 && parse_number(words, 1, UINT16_MAX, &port)) ||
		    (choice == 2 && parse_protocol(words, &query->protocol)))
			return -1;
	}
	query->virtual_address = vip.address;
	query->virtual_port = (u16)port ?: vip.port;
	return 0;
}

static int check_destination(const struct inquiry *inquiry, struct error *err)
{
	const struct service *service = inquiry->service;
	const struct query *query = &inquiry->query;
	const struct address *vip = &query->virtual_address;
	const struct ringlb_match *match = &service->match;
	struct text stranger;

	if (match->fwmark && ports_matter(inquiry) && !(vip->words && query->virtual_port))
		return mistake(err, "service '%s' hashes the address and port that the client asks for; add 'address VIP port N'",
			       service->name);
	if (query->virtual_port && !ringlb_match_has_port(match, query->virtual_port))
		stranger = text_of("port '%u'", query->virtual_port);
	else if (vip->words && !ringlb_match_has_addr(match, vip->word, vip->words))
		stranger = text_of("address '%s'", address_text(vip).s);
	else if (query->protocol && !ringlb_match_has_protocol(match, query->protocol))
		stranger = text_of("protocol '%s'", protocol_name(query->protocol));
	else
		return 0;
	return mistake(err, "%s is not one of service '%s'; give one of %s", stranger.s, service->name,
		       match_text(match).s);
}

int cmd_lookup(struct cli *cli)
{
	char name[RINGLB_NAME_SIZE];
	struct inquiry inquiry = { .cli = cli, .query.service = name };
	struct words *words = &cli->words;
	struct snapshot snapshot;
	bool many;
	int result;

	if (parse_service_name(words, name))
		return -1;
	many = words_accept(words, "-");
	if ((!many && parse_client(words, &inquiry.query.client)) ||
	    parse_destination(words, &inquiry.query) || cli_read(cli, name, &snapshot))
		return -1;

	inquiry.service = snapshot.config.services;
	result = check_destination(&inquiry, &cli->err) ?:
		 many ? cli_read_file(cli, "-", answer_lines, &inquiry) : answer(&inquiry, true);
	config_free(&snapshot.config);
	return result;
}
