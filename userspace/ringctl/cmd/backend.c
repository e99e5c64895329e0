// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "await.h"
#include "edit.h"
#include "model/grammar.h"
#include "model/validate.h"
#include "syntax/value.h"

#define EVERY_SERVICE	"all"

/* The context of every edit here. */
struct request {
	struct endpoint at;
	bool everywhere;
	bool waits;
	struct words options;		/* those after the address */
	/* Changes what they name of a backend, and notes the rest here. */
	int (*parse)(struct words words, struct backend *backend, struct request *request);
	struct await await;
};

static int parse_target(struct cli *cli, struct edit *edit, struct request *request)
{
	edit->context = request;
	if (parse_service_name(&cli->words, edit->name) ||
	    parse_endpoint(&cli->words, PORT_OPTIONAL, &request->at))
		return -1;
	request->options = cli->words;
	return 0;
}

static int parse_timeout(struct words *words, struct request *request)
{
	request->waits = true;
	return parse_duration(words, 1, &request->await.timeout);
}

/* Hands the keyword that was just taken, and its value, to the grammar that files use too. */
static int parse_setting(struct words *words, struct backend *backend)
{
	struct words pair = *words;

	pair.next--;
	pair.count = MIN(words->count, words->next + 1);
	words->next = pair.count;
	return parse_backend_options(&pair, backend);
}

static int parse_settings(struct words words, struct backend *backend, struct request *request)
{
	enum { WAIT = 6, TIMEOUT };
	static const char *const keywords[] = {
		"weight", "id", "state", "backup", "health", "max-flows",
		[WAIT] = "wait", [TIMEOUT] = "timeout", NULL
	};
	u64 seen = 0;

	while (words_peek(&words)) {
		int choice = words_choose_once(&words, "a backend option", keywords, &seen);

		if (choice < 0 || (choice < WAIT && parse_setting(&words, backend)) ||
		    (choice == TIMEOUT && parse_timeout(&words, request)))
			return -1;
		request->waits |= choice == WAIT;
	}
	if (!request->waits)
		return 0;
	if (backend->state != RINGLB_STATE_ACTIVE)
		return mistake(words.err, "'wait' is for a backend to take flows, and '%s' would be draining; give 'state active', or use 'backend drain ... wait'",
			       endpoint_text(&request->at).s);
	if (!backend->weight || (backend->sets_health && backend->status.health != RINGLB_HEALTH_UP))
		return mistake(words.err, "'wait' is for a backend to take flows, which '%s' would not with '%s'; leave 'wait' and 'timeout' out",
			       endpoint_text(&request->at).s,
			       backend->weight ? "health down" : "weight 0");
	return 0;
}

static int parse_drain(struct words words, struct backend *backend, struct request *request)
{
	enum { DEADLINE, WAIT, TIMEOUT };
	static const char *const keywords[] = {
		[DEADLINE] = "deadline", [WAIT] = "wait", [TIMEOUT] = "timeout", NULL
	};
	u64 seen = 0;

	while (words_peek(&words)) {
		int choice = words_choose_once(&words, "an option of a drain", keywords, &seen);

		if (choice < 0 ||
		    (choice == DEADLINE && parse_duration(&words, 0, &backend->deadline)) ||
		    (choice == TIMEOUT && parse_timeout(&words, request)))
			return -1;
		request->waits |= choice == WAIT;
	}
	backend->state = RINGLB_STATE_DRAINING;
	backend->sets_state = true;
	backend->sets_deadline = seen & 1U << DEADLINE;
	return 0;
}

/* Finds mistakes in the words before the kernel is asked for anything. */
static int rehearse(struct request *request)
{
	return request->parse(request->options, &(struct backend){ .weight = 1 }, request);
}

/* In every service, an address alone is a whole host, and a port may be left unspelled. */
static bool is_target(const struct request *request, const struct service *service,
		      const struct backend *backend)
{
	u16 port = request->at.port;

	if (address_compare(&backend->at.address, &request->at.address))
		return false;
	if (backend->at.port == port || !request->everywhere)
		return backend->at.port == port;
	return !port || (!backend->at.port && ringlb_match_port(&service->match) == port);
}

#define for_each_target(item, request, service) \
	for_each_backend(item, service) \
		if (is_target(request, service, item))

static bool has_target(const struct edit *edit, const struct service *service)
{
	for_each_target(backend, edit->context, service)
		return true;
	return false;
}

static struct backend *find_target(struct cli *cli, const struct edit *edit,
				   const struct config *config)
{
	const struct service *service = cli_service(cli, config, edit->name);
	const struct request *request = edit->context;

	return service ? cli_backend(cli, service, &request->at) : NULL;
}

static int change_backend(struct cli *cli, struct request *request, const struct service *service,
			  struct backend *backend)
{
	if (request->parse(request->options, backend, request))
		return -1;
	if (backend->sets_health && !check_is(&service->options.check, KIND(EXTERNAL)))
		return mistake(&cli->err, "the health of service '%s' is not set by hand; give it 'check external' first, or use 'backend drain'",
			       service->name);
	return 0;
}

static int add_backend(struct cli *cli, const struct edit *edit, struct config *config)
{
	struct service *service = cli_service(cli, config, edit->name);
	struct request *request = edit->context;
	struct backend backend = { .at = request->at, .weight = 1 };

	if (!service)
		return -1;
	if (service_find(service, &backend.at))
		return mistake(&cli->err, "service '%s' already has backend '%s'; change it with 'backend set'",
			       service->name, endpoint_text(&backend.at).s);
	if (service_has_room(service, &cli->err))
		return -1;
	service_follow_backend(service, &backend);
	return change_backend(cli, request, service, service_add(service, &backend));
}

static int change_backends(struct cli *cli, const struct edit *edit, struct config *config)
{
	struct request *request = edit->context;

	if (request->everywhere && !config->count)
		return mistake(&cli->err, "no service has backend '%s'; 'ringctl show' lists the backends",
			       endpoint_text(&request->at).s);
	if (!request->everywhere && !find_target(cli, edit, config))
		return -1;
	for_each_service(service, config)
		if (request->everywhere || !strcmp(service->name, edit->name))
			for_each_target(backend, request, service)
				if (change_backend(cli, request, service, backend))
					return -1;
	return 0;
}

static int list_awaited(struct cli *cli, const struct edit *edit, const struct plan *plan)
{
	struct request *request = edit->context;

	request->await.count = 0;
	for_each_service(service, plan->after)
		for_each_target(backend, request, service)
			await_add(&request->await, service, backend);
	return 0;
}

static int run(struct cli *cli, struct edit *edit, struct request *request)
{
	int result;

	edit->review = list_awaited;
	result = edit_run(cli, edit);
	if (!result && request->waits && !cli->dry_run)
		result = await_run(cli, &request->await);
	free(request->await.backends);
	return result;
}

/* A service that has the name itself wins. */
static int choose_services(struct cli *cli, struct edit *edit, struct request *request)
{
	struct snapshot namesake;

	if (strcmp(edit->name, EVERY_SERVICE) != 0)
		return 0;
	if (cli_connect(cli) || client_read(cli->client, edit->name, &namesake, &cli->err))
		return -1;
	if (!namesake.config.count) {
		request->everywhere = true;
		request->await.names_services = true;
		edit->scope = SCOPE_CHOSEN;
		edit->chooses = has_target;
	}
	config_free(&namesake.config);
	return 0;
}

int cmd_backend_add(struct cli *cli)
{
	struct request request = { .parse = parse_settings, .await.goal = GOAL_READY };
	struct edit edit = { .apply = add_backend };

	return parse_target(cli, &edit, &request) ?: rehearse(&request) ?: run(cli, &edit, &request);
}

int cmd_backend_set(struct cli *cli)
{
	struct request request = { .parse = parse_settings, .await.goal = GOAL_READY };
	struct edit edit = { .apply = change_backends };

	if (parse_target(cli, &edit, &request))
		return -1;
	if (!words_peek(&request.options))
		return mistake(&cli->err, "'backend set' names nothing to change; add 'weight N', 'id TEXT', 'state active|draining', 'backup on|off', 'max-flows N|none' or 'health up|down'");
	return rehearse(&request) ?: choose_services(cli, &edit, &request) ?:
	       run(cli, &edit, &request);
}

int cmd_backend_drain(struct cli *cli)
{
	struct request request = { .parse = parse_drain, .await.goal = GOAL_DRAINED };
	struct edit edit = { .apply = change_backends };

	return parse_target(cli, &edit, &request) ?: rehearse(&request) ?:
	       choose_services(cli, &edit, &request) ?: run(cli, &edit, &request);
}

static int delete_backend(struct cli *cli, const struct edit *edit, struct config *config)
{
	struct backend *backend = find_target(cli, edit, config);

	if (!backend)
		return -1;
	service_remove(config_find(config, edit->name), backend);
	return 0;
}

int cmd_backend_del(struct cli *cli)
{
	struct edit edit = { .apply = delete_backend };
	struct request request = {};

	return parse_target(cli, &edit, &request) ?: words_end(&cli->words) ?: edit_run(cli, &edit);
}
