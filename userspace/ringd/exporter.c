// SPDX-License-Identifier: GPL-2.0
#include "exporter.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <pthread.h>
#include <unistd.h>

#include "client/metrics.h"
#include "loop.h"
#include "peer/peers.h"

#define IDLE_SECONDS		30
#define MAX_HEADERS_SIZE	8192
#define ACCEPT_PAUSE_US		100000

static int write_metrics(struct evbuffer *body, struct error *err)
{
	struct client *client = client_open_loaded(err);
	int result = -1;
	struct snapshot snapshot;
	size_t size;
	char *text;
	FILE *out;

	if (client)
		result = client_read(client, NULL, &snapshot, err);
	client_close(client);
	if (result)
		return -1;

	out = must(open_memstream(&text, &size));
	metrics_write(out, &snapshot);
	peers_write_metrics(out);
	if (fclose(out) || evbuffer_add(body, text, size))
		result = failure(err, ENOMEM, "out of memory");
	free(text);
	config_free(&snapshot.config);
	return result;
}

static void on_scrape(struct evhttp_request *request, void *context)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	struct error err;
	int failed = write_metrics(body, &err);

	if (failed)
		evbuffer_add_printf(body, "%s\n", err.text);
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  "text/plain; version=0.0.4; charset=utf-8");
	evhttp_send_reply(request, failed ? HTTP_SERVUNAVAIL : HTTP_OK, NULL, NULL);
}

/* The connection stays in the queue, so without a pause this would spin. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
	static u64 quiet_until;

	log_seldom(&quiet_until, "cannot accept a scrape: %s", strerror(errno));
	usleep(ACCEPT_PAUSE_US);
}

static void *serve(void *base)
{
	event_base_dispatch(base);
	return NULL;
}

/* The address need not be up yet: at boot, or while it floats on another host. */
static int bound_socket(const struct endpoint *at)
{
	struct sockaddr_storage address;
	socklen_t size = endpoint_sockaddr(at, &address);
	int descriptor = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const int on = 1;

	if (descriptor < 0)
		return -1;
	setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	setsockopt(descriptor, IPPROTO_IP, IP_FREEBIND, &on, sizeof(on));
	if (!bind(descriptor, (struct sockaddr *)&address, size))
		return descriptor;
	close(descriptor);
	return -1;
}

int exporter_start(const struct endpoint *at, struct error *err)
{
	struct event_base *base = must(event_base_new());
	struct evhttp *server = must(evhttp_new(base));
	int descriptor = bound_socket(at), number;
	struct evconnlistener *listener = NULL;
	pthread_t thread;

	if (descriptor >= 0)
		listener = evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, -1, descriptor);
	if (!listener)
		return failure(err, errno, "cannot serve metrics on %s: %s; give --metrics another address, or 'off'",
			       endpoint_text(at).s, strerror(errno));
	must(evhttp_bind_listener(server, listener));
	evconnlistener_set_error_cb(listener, on_accept_error);
	evhttp_set_allowed_methods(server, EVHTTP_REQ_GET);
	evhttp_set_timeout(server, IDLE_SECONDS);
	evhttp_set_max_headers_size(server, MAX_HEADERS_SIZE);
	evhttp_set_max_body_size(server, 0);
	evhttp_set_cb(server, "/metrics", on_scrape, NULL);

	number = pthread_create(&thread, NULL, serve, base);
	return number ? failure(err, number, "cannot start a thread: %s", strerror(number)) : 0;
}
