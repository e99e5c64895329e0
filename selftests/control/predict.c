// SPDX-License-Identifier: GPL-2.0
/*
 * predict SEED STEPS
 *
 * Changes the running configuration at random, and checks after each change that
 * the module is in the state that the plan predicted. Between changes it opens
 * flows and marks backends down, so that there is something to inherit. The
 * addresses are few, so that services and backends often take each other's place.
 * It prints how often it met each of the rarer cases.
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "client/client.h"
#include "model/grammar.h"
#include "model/options.h"
#include "model/plan.h"
#include "model/validate.h"

#define HOUR_MS		3600000
#define FLOWS_EACH	4
/* It starts afresh this often, long before any flow could expire. */
#define STEPS_IN_A_ROW	20

#define PICK(array)	((array)[random_below(ARRAY_SIZE(array))])

static struct client *client;
static struct error error;
static unsigned short random_state[3];

static struct {
	unsigned int refused, renamed, swapped, respelled, donated, drains, deadlines, down;
	unsigned int on_backups, ignored, ended;
} met;

static u32 random_below(size_t limit)
{
	return nrand48(random_state) % limit;
}

static void check(int result)
{
	if (result)
		errx(1, "%s", error.text);
}

static struct address address_of(const char *text)
{
	struct address address;

	if (!address_scan(text, strlen(text), &address))
		errx(1, "%s is not an address", text);
	return address;
}

static bool is_ipv6(const struct service *service)
{
	return !ringlb_is_ipv4(service->match.addr.words);
}

static void add_backend(struct service *service)
{
	static const char *const hosts[][2] = {
		{ "10.2.0.11", "fd00:2::11" }, { "10.2.0.12", "fd00:2::12" },
		{ "10.2.0.11", "fd00:2::11" }, { "10.2.0.12", "fd00:2::12" },
		{ "192.0.2.2", "fd00:2::13" },
	};
	static const u16 ports[] = { 0, 0, 80, 80, 81, 8080 };
	struct backend backend = { .weight = !!random_below(8), .backup = !random_below(4) };

	backend.at.address = address_of(PICK(hosts)[is_ipv6(service)]);
	backend.at.port = PICK(ports);
	if (!random_below(4))
		snprintf(backend.id, sizeof(backend.id), "id%u", random_below(20));
	service_sort(service);
	if (!service_find(service, &backend.at) || !random_below(10))
		service_add(service, &backend);
}

static void move(struct service *service)
{
	static const char *const vips[][2] = {
		{ "192.0.2.1", "2001:db8::1" }, { "192.0.2.2", "2001:db8::2" },
	};
	static const u16 ports[] = { 80, 80, 81, 85 };
	struct address vip = address_of(PICK(vips)[is_ipv6(service)]);
	struct ringlb_match *match = &service->match;
	u16 port = PICK(ports);

	*match = match_of(random_below(4) ? IPPROTO_UDP : IPPROTO_TCP, &vip, port,
			  random_below(4) ? port : 90);
	if (!random_below(6))
		ringlb_match_add_protocol(match, IPPROTO_TCP);
	if (!random_below(6))
		ringlb_match_add_ports(match, 83, 83);
	if (!random_below(6)) {
		match->host_bits = 2 + random_below(2);
		match->addr = ringlb_prefix_of(vip.word, vip.words, match->host_bits);
	}
}

/* Gives it any name. A service that had that name gets its old one. */
static void rename_service(struct config *config, struct service *service)
{
	char name = (char)('a' + random_below(6));

	for_each_service(other, config)
		if (other->name[0] == name)
			other->name[0] = service->name[0];
	service->name[0] = name;
}

static struct service *add_service(struct config *config)
{
	struct service service = { .name = "a" };

	config_sort(config);
	while (config_find(config, service.name))
		service.name[0]++;
	service.match.addr.words = random_below(5) ? RINGLB_IPV4_WORDS : RINGLB_IPV6_WORDS;
	move(&service);
	options_init(&service.options, ringlb_match_protocol(&service.match));
	service.options.vnodes = 4;
	service.options.idle_ms = RINGLB_DEFAULT_UDP_IDLE;
	service.options.check.method.kind = CHECK_TCP;
	for (int i = 0; i < 3; i++)
		add_backend(&service);
	return config_add(config, &service);
}

/* Its name moves away, and a new service with the same backends takes its ports. */
static void split(struct config *config, size_t index)
{
	struct service old = config->services[index], *added;

	move(&config->services[index]);
	added = add_service(config);
	added->match = old.match;
	added->count = 0;
	for_each_backend(backend, &old)
		service_add(added, backend);
}

static void tune(struct options *options)
{
	bool checked = random_below(3);

	options->check.method.kind = checked ? CHECK_TCP : CHECK_NONE;
	options->announce = random_below(2);
	options->all_down = random_below(2);
	options->exclusive = !random_below(3);
	options->max_flows = random_below(2) * 1000;
	options->mode = random_below(8) ? RINGLB_MODE_NAT : RINGLB_MODE_GUE;
}

static void change_backend(struct service *service, struct backend *backend)
{
	switch (random_below(7)) {
	case 0:
		service_remove(service, backend);
		break;
	case 1:
	case 2:
		backend->at.port = backend->at.port ? 0 : service_vip(service).port;
		break;
	case 3:
		backend->sets_health = random_below(2);
		backend->status.health = backend->sets_health && random_below(2);
		backend->backup ^= !backend->sets_health;
		break;
	default:
		backend->sets_state = true;
		backend->state = random_below(4) ? RINGLB_STATE_DRAINING : RINGLB_STATE_ACTIVE;
		backend->sets_deadline = backend->state == RINGLB_STATE_DRAINING && random_below(2);
		backend->deadline = (1 + random_below(100)) * HOUR_MS;
	}
}

static void change_something(struct config *config)
{
	u32 choice = random_below(12);
	struct service *service;

	if (config->count < 2 || (!choice && config->count < 5)) {
		add_service(config);
		return;
	}
	service = &config->services[random_below(config->count)];
	if (choice <= 1)
		config_remove(config, service);
	else if (choice <= 3)
		rename_service(config, service);
	else if (choice == 4)
		move(service);
	else if (choice == 5)
		split(config, service - config->services);
	else if (choice == 6)
		tune(&service->options);
	else if (choice == 7 || !service->count)
		add_backend(service);
	else
		change_backend(service, &service->backends[random_below(service->count)]);
}

/* What runs, as a file with no states would have it, and then changed. */
static void invent(struct config *file, const struct config *running)
{
	config_copy(file, running);
	for_each_service(service, file) {
		service->status = (struct service_status){};
		for_each_backend(backend, service) {
			struct backend bare = { .at = backend->at, .weight = backend->weight };

			bare.backup = backend->backup;
			memcpy(bare.id, backend->id, sizeof(bare.id));
			*backend = bare;
		}
	}
	for (u32 changes = 1 + random_below(4); changes; changes--)
		change_something(file);
	config_sort(file);
}

/* Nobody answers, and one packet is enough. */
static void open_flow(const struct service *service)
{
	int type = service_protocol(service) == IPPROTO_TCP ? SOCK_STREAM : SOCK_DGRAM;
	struct endpoint at = service_vip(service);
	int descriptor = socket(address_family(&at.address), type | SOCK_NONBLOCK, 0);
	struct sockaddr_storage vip;
	socklen_t size = endpoint_sockaddr(&at, &vip);

	if (descriptor < 0)
		err(1, "socket");
	if (!connect(descriptor, (struct sockaddr *)&vip, size) && type == SOCK_DGRAM)
		send(descriptor, "", 0, 0);
	close(descriptor);
}

static void use(void)
{
	struct snapshot running;

	check(client_read(client, NULL, &running, &error));
	for_each_service(service, &running.config) {
		for (int i = 0; i < FLOWS_EACH; i++)
			open_flow(service);
		for_each_backend(backend, service)
			backend->status.health = random_below(3) ? RINGLB_HEALTH_UP : RINGLB_HEALTH_DOWN;
		check(client_set_health(client, service->name, service->backends, service->count,
					&error));
	}
	config_free(&running.config);
}

/* The module tells that only in a lookup. */
static bool module_takes(const struct service *service, const struct backend *backend)
{
	struct query query = { .service = service->name, .client = service_vip(service) };
	struct lookup lookup;

	check(client_lookup(client, &query, &lookup, &error));
	for_each_of(struct choice, choice, &lookup.preferences[0], lookup.count)
		if (!endpoint_compare(&choice->backend.at, &backend->at))
			return choice->verdict == RINGLB_VERDICT_TAKES;
	return false;
}

typedef bool takes_fn(const struct service *service, const struct backend *backend);

/* For the caller to free. Deadlines are given in hours, and rounded to them. */
static char *describe(const struct config *config, takes_fn *takes)
{
	size_t size;
	char *text;
	FILE *out = must(open_memstream(&text, &size));

	for_each_service(service, config) {
		service_write(out, service);
		fprintf(out, " # health ignored %d, on backups %d\n", service->status.health_ignored,
			service->status.on_backups);
		for_each_backend(backend, service) {
			const struct backend_status *status = &backend->status;
			struct backend plain = *backend;

			plain.sets_health = false;
			fputs("    ", out);
			backend_write(out, &plain);
			fprintf(out, " # down %d usable %d flows %u placed %" PRIu64, status->health,
				takes(service, backend), status->flows, status->placed);
			if (backend->has_deadline)
				fprintf(out, " deadline %uh", (backend->deadline + HOUR_MS / 2) / HOUR_MS);
			fputc('\n', out);
		}
	}
	fclose(out);
	return must(text);
}

static void compare(const struct config *before, const struct config *predicted, const char *file)
{
	struct snapshot after;
	char *wanted, *got;

	check(client_read(client, NULL, &after, &error));
	wanted = describe(predicted, service_takes);
	got = describe(&after.config, module_takes);
	if (strcmp(wanted, got) != 0)
		errx(1, "the plan was wrong\nbefore:\n%sfile:\n%spredicted:\n%srunning:\n%s",
		     describe(before, service_takes), file, wanted, got);
	free(wanted);
	free(got);
	config_free(&after.config);
}

static void tally(const struct change *change)
{
	met.renamed += change->kind == CHANGE_RENAMED;
	met.swapped += change->kind == CHANGE_RENAMED && !change->frees_name;
	if (change->kind == CHANGE_NONE || !change->after)
		return;
	met.on_backups += change->after->status.on_backups;
	met.ignored += change->after->status.health_ignored;
	for_each_backend(backend, change->after) {
		met.respelled += backend->respelled && backend->status.flows;
		met.donated += !change->before && backend->status.flows;
		met.drains += !backend->sets_state && backend->state == RINGLB_STATE_DRAINING;
		met.deadlines += !backend->sets_deadline && backend->has_deadline;
		met.down += backend->status.health == RINGLB_HEALTH_DOWN;
	}
}

static u64 backend_flows(const struct config *config)
{
	u64 flows = 0;

	for_each_service(service, config)
		for_each_backend(backend, service)
			flows += backend->status.flows;
	return flows;
}

/* Once the module has been seen to keep the flows that the plan's backends have. */
static void check_flows_ended(const struct plan *plan)
{
	u64 left = backend_flows(plan->before), kept = backend_flows(plan->after);

	for (size_t i = 0; i < plan->count; i++) {
		left -= change_flows_ended(&plan->changes[i]);
		met.ended += change_flows_ended(&plan->changes[i]) && plan->changes[i].after;
	}
	if (left != kept)
		errx(1, "the plan leaves %" PRIu64 " flows, and the module %" PRIu64 "\nbefore:\n%safter:\n%s",
		     left, kept, describe(plan->before, service_takes),
		     describe(plan->after, service_takes));
}

/* A plan spells some states out for older modules. That must change nothing in this one. */
static void restate(struct config *planned)
{
	for_each_service(service, planned)
		for_each_backend(backend, service)
			backend->sets_state |= backend->restates;
}

static void apply(const struct snapshot *before, struct config *file)
{
	struct error fault = {};
	bool valid = !config_validate(file, &fault);
	char *text = describe(file, service_takes);
	struct commit commit = { .generation = before->info.generation };
	struct config planned;
	struct plan plan;
	int refused;

	config_copy(&planned, file);
	plan_make(&plan, &before->config, &planned);
	if (random_below(2))
		restate(&planned);
	/* The differences alone may not show a fault, such as a backend that is listed twice. */
	commit.guard = valid ? GUARD_ALL : GUARD_NONE;
	refused = client_commit(client, &plan, commit, &error);
	if (valid == !!refused)
		errx(1, "only one side refused this: %s\nbefore:\n%sfile:\n%s",
		     valid ? error.text : fault.text, describe(&before->config, service_takes), text);

	compare(&before->config, valid ? &planned : &before->config, text);
	met.refused += !valid;
	if (valid)
		check_flows_ended(&plan);
	for (size_t i = 0; valid && i < plan.count; i++)
		tally(&plan.changes[i]);
	plan_free(&plan);
	config_free(&planned);
	free(text);
}

int main(int argc, char **argv)
{
	unsigned long steps;

	if (argc != 3)
		errx(1, "usage: predict SEED STEPS");
	random_state[1] = strtoul(argv[1], NULL, 0);
	steps = strtoul(argv[2], NULL, 0);
	client = client_open(&error);
	check(!client);

	for (unsigned long step = 1; step <= steps; step++) {
		struct config file = {};
		struct snapshot before;

		use();
		check(client_read(client, NULL, &before, &error));
		if (step % STEPS_IN_A_ROW)
			invent(&file, &before.config);
		apply(&before, &file);
		config_free(&file);
		config_free(&before.config);
	}
	printf("refused=%u renamed=%u swapped=%u respelled=%u donated=%u drains=%u deadlines=%u down=%u ",
	       met.refused, met.renamed, met.swapped, met.respelled, met.donated, met.drains,
	       met.deadlines, met.down);
	printf("on_backups=%u ignored=%u ended=%u\n", met.on_backups, met.ignored, met.ended);
	client_close(client);
	return 0;
}
