// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "cli.h"
#include "model/grammar.h"
#include "model/names.h"
#include "output/human.h"
#include "output/json.h"

static json_object *start_event(const char *kind)
{
	json_object *object = new_object();

	put_text(object, "time", timestamp().s);
	put_text(object, "event", kind);
	return object;
}

static void print_event_json(const struct notice *event, void *context)
{
	json_object *object = start_event(name_of(event_names, event->kind));

	put_count(object, "generation", event->generation);
	put_text(object, "service", event->service ? event->service->name : NULL);
	put(object, "backend", backend_json(event->backend));
	if (event->service && !event->backend)
		put(object, "settings", service_json(event->service));
	print_json(object, "\n");
}

static void print_backend_event(const struct notice *event)
{
	const struct backend *backend = event->backend;

	backend_write(stdout, backend);
	if (event->kind == RINGLB_EVENT_BACKEND_HEALTH)
		printf(" health %s", health_text(backend).s);
	if (event->kind == RINGLB_EVENT_BACKEND_CHANGED && backend->has_deadline)
		printf(" deadline %s", time_text(backend->deadline).s);
}

static void print_event_text(const struct notice *event, void *context)
{
	printf("%s %s ", timestamp().s, name_of(event_names, event->kind));
	if (event->service && event->backend) {
		printf("service %s ", event->service->name);
		print_backend_event(event);
	} else if (event->service) {
		service_write(stdout, event->service);
	} else {
		fputs("changed", stdout);
	}
	putchar('\n');
}

static void print_gap(bool json, const char *kind, const char *detail)
{
	if (json)
		print_json(start_event(kind), "\n");
	else
		printf("%s %s %s; 'ringctl show' has the present state\n", timestamp().s, kind, detail);
}

int cmd_monitor(struct cli *cli)
{
	event_fn *print = cli->json ? print_event_json : print_event_text;
	struct pollfd socket = { .events = POLLIN };

	if (words_end(&cli->words) || cli_connect(cli) || client_subscribe(cli->client, &cli->err))
		return -1;
	socket.fd = client_descriptor(cli->client);

	/* main() reports output that cannot be written. */
	while (!fflush(stdout) && TEMP_FAILURE_RETRY(poll(&socket, 1, -1)) > 0) {
		if (!client_events(cli->client, print, NULL, &cli->err))
			continue;
		if (cli->err.number == ENOBUFS)
			print_gap(cli->json, "missed", "some events, which came too fast");
		else if (cli->err.number == ECONNRESET)
			print_gap(cli->json, "reloaded", "the module, whose first events may be missing");
		else
			return -1;
	}
	return 0;
}
