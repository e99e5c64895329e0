// SPDX-License-Identifier: GPL-2.0
#include "peer/peers.h"

#include <limits.h>
#include <pthread.h>

#include "peer/inbound.h"
#include "peer/link.h"
#include "peer/module.h"
#include "peer/outbound.h"
#include "peer/tls.h"

#define POLL_US		50000
#define CREDENTIAL	"peers.key"
/* Hosts that have the key but are not listed here, and strangers in their handshake. */
#define SPARE_CALLERS	64
#define OWN_DESCRIPTORS	8

static struct standing standings[MAX_PEERS];
static size_t peer_count;

static int parse_address(struct words *words, struct endpoint *at)
{
	if (parse_endpoint(words, PORT_OPTIONAL, at))
		return -1;
	at->port = at->port ?: DEFAULT_PEER_PORT;
	return 0;
}

int peers_parse_peer(struct words *words, struct peer_settings *settings)
{
	struct endpoint at;

	if (parse_address(words, &at))
		return -1;
	if (address_fault(&at.address))
		return mistake(words->err, "peer %s %s", endpoint_text(&at).s,
			       address_fault(&at.address));
	for (size_t i = 0; i < settings->count; i++)
		if (!endpoint_compare(&at, &settings->peers[i]))
			return mistake(words->err, "peer %s is given twice; keep one",
				       endpoint_text(&at).s);
	if (settings->count == MAX_PEERS)
		return mistake(words->err, "there are more peers than the limit of %d", MAX_PEERS);
	settings->peers[settings->count++] = at;
	return 0;
}

int peers_parse_listen(struct words *words, struct peer_settings *settings)
{
	return parse_address(words, &settings->listen);
}

/* A peer that has restarted can have a second link, until its first is found dead. */
static size_t caller_limit(const struct peer_settings *settings)
{
	return 2 * settings->count + SPARE_CALLERS;
}

/* Each peer also has the link that this host dials, and a netlink socket for its copy. */
size_t peers_descriptors(const struct peer_settings *settings)
{
	return settings->count ? OWN_DESCRIPTORS + caller_limit(settings) + 2 * settings->count : 0;
}

const char *peers_key_path(const struct peer_settings *settings)
{
	const char *credentials = getenv("CREDENTIALS_DIRECTORY");
	static char path[PATH_MAX];

	if (settings->key || !credentials)
		return settings->key;
	snprintf(path, sizeof(path), "%s/" CREDENTIAL, credentials);
	return path;
}

static int load_key(const struct peer_settings *settings, struct error *err)
{
	const char *path = peers_key_path(settings);

	if (!path)
		return mistake(err, "'--peer' needs '--key FILE': 32 random bytes that every peer has");
	if (!tls_init(path, err))
		return 0;
	return settings->key ? -1 : mistake(err, "%s; the unit takes it from /etc/ringlb/" CREDENTIAL,
					    err->text);
}

/* IPv6 is used only if a peer does, since a host may have it turned off. */
static struct endpoint listening_address(const struct peer_settings *settings)
{
	struct endpoint any = { .address.words = RINGLB_IPV4_WORDS, .port = DEFAULT_PEER_PORT };

	for (size_t i = 0; i < settings->count; i++)
		if (settings->peers[i].address.words == RINGLB_IPV6_WORDS)
			any.address.words = RINGLB_IPV6_WORDS;
	return settings->listen.port ? settings->listen : any;
}

static void on_poll(int descriptor, short what, void *context)
{
	unsigned int seen = module_poll(outbound_send);

	if (seen & MODULE_ATTACHED)
		outbound_copy_afresh();
	inbound_tend(seen);
	outbound_tend();
}

static void *serve(void *base)
{
	struct event *timer = must(event_new(base, -1, EV_PERSIST, on_poll, NULL));

	event_add(timer, &(struct timeval){ .tv_usec = POLL_US });
	event_base_dispatch(base);
	return NULL;
}

/* An earlier ringd may have had peers. With no module, or an old one, nothing is shared anyway. */
static void stop_sharing(void)
{
	struct error ignored;
	struct client *client = client_open_loaded(&ignored);

	if (client)
		client_set_sharing(client, NULL, RINGLB_SHARING_OFF, &ignored);
	client_close(client);
}

int peers_start(const struct peer_settings *settings, struct error *err)
{
	struct endpoint at = listening_address(settings);
	struct event_base *base;
	pthread_t thread;
	int number;

	if (!settings->count) {
		if (settings->listen.port)
			return mistake(err, "'--listen' needs a '--peer'; add one, or remove it");
		stop_sharing();
		return 0;
	}
	base = must(event_base_new());
	if (load_key(settings, err) || inbound_listen(base, &at, caller_limit(settings), err))
		return -1;

	peer_count = settings->count;
	for (size_t i = 0; i < peer_count; i++)
		standings[i].at = settings->peers[i];
	links_init(base);
	agreement_init(peer_count, inbound_tell_all);
	outbound_init(standings, peer_count);
	number = pthread_create(&thread, NULL, serve, base);
	return number ? failure(err, number, "cannot start a thread: %s", strerror(number)) : 0;
}

void peers_write_metrics(FILE *out)
{
	if (peer_count)
		tally_write(out, standings, peer_count);
}
