// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <linux/rtnetlink.h>
#include <signal.h>
#include <sys/resource.h>

#include "check/exec.h"
#include "check/http.h"
#include "daemon.h"
#include "exporter.h"
#include "peer/peers.h"
#include "routes.h"
#include "spool.h"
#include "syntax/value.h"
#include "target.h"

#define DEFAULT_METRICS		"127.0.0.1:9782"
/* For netlink, the event loops and scrapes. */
#define SPARE_DESCRIPTORS	48
#define MIN_DESCRIPTORS		64

struct settings {
	struct endpoint metrics;	/* all 0 for off */
	u32 table;
	struct peer_settings peers;
	const char *checks;
};

static const struct option flags[] = {
	{ "metrics", required_argument, NULL, 'm' },
	{ "table", required_argument, NULL, 't' },
	{ "checks", required_argument, NULL, 'c' },
	{ "peer", required_argument, NULL, 'p' },
	{ "key", required_argument, NULL, 'k' },
	{ "listen", required_argument, NULL, 'l' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

static void print_help(void)
{
	printf("Usage: ringd [--metrics ADDR:PORT|off] [--table N] [--checks DIR]\n"
	       "             [--peer ADDR[:PORT]... --key FILE [--listen ADDR[:PORT]]]\n\n"
	       "Runs the health checks of this network namespace's ringlb services, which are\n"
	       "set with ringctl. It stays in the foreground and logs to standard error.\n\n"
	       "  --metrics ADDR:PORT|off  where to serve /metrics (%s)\n"
	       "  --table N                the routing table for 'announce on' (%d)\n"
	       "  --checks DIR             the programs of 'check exec' (" DEFAULT_CHECKS_FOLDER ")\n"
	       "  --peer ADDR[:PORT]       share flows with this balancer; give it once for each\n"
	       "  --key FILE               the peers' secret, of 32 bytes or more\n"
	       "  --listen ADDR[:PORT]     where peers connect (every address, port %d)\n"
	       "  -h, --help               show this text\n"
	       "  -V, --version            show the version\n",
	       DEFAULT_METRICS, DEFAULT_ROUTE_TABLE, DEFAULT_PEER_PORT);
}

static int parse_value(int flag, const char *name, char *value, struct settings *settings,
		       struct error *err)
{
	char *list[] = { (char *)name, value };
	struct words words = { .word = list, .count = ARRAY_SIZE(list), .next = 1, .err = err };

	if (flag == 'p')
		return peers_parse_peer(&words, &settings->peers);
	if (flag == 'l')
		return peers_parse_listen(&words, &settings->peers);
	/* In one of the kernel's own tables, a blackhole would swallow the checks. */
	if (flag == 't')
		return parse_number(&words, 1, RT_TABLE_COMPAT - 1, &settings->table);
	settings->metrics = (struct endpoint){};
	if (words_accept(&words, "off"))
		return 0;
	return parse_endpoint(&words, PORT_REQUIRED, &settings->metrics);
}

static int parse_arguments(int argc, char **argv, struct settings *settings, struct error *err)
{
	int result = parse_value('m', "--metrics", DEFAULT_METRICS, settings, err);

	while (!result && optind < argc) {
		const char *word = argv[optind];
		int flag = getopt_long(argc, argv, "+:hV", flags, NULL);

		switch (flag) {
		case 'm':
		case 't':
		case 'p':
		case 'l':
			result = parse_value(flag, word, optarg, settings, err);
			break;
		case 'c':
			settings->checks = optarg;
			break;
		case 'k':
			settings->peers.key = optarg;
			break;
		case 'h':
			print_help();
			exit(STATUS_DONE);
		case 'V':
			puts("ringd " VERSION);
			exit(STATUS_DONE);
		case ':':
			return mistake(err, WORD " must be followed by a value", word);
		default:
			return mistake(err, WORD " is not an option; 'ringd --help' lists them, and checks are set with ringctl",
				       word);
		}
	}
	return result;
}

static int raise_file_limit(size_t for_peers, struct error *err)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	if (limit.rlim_max < MIN_DESCRIPTORS + for_peers || setrlimit(RLIMIT_NOFILE, &limit))
		return failure(err, EMFILE, "the limit on open files must be at least %zu",
			       MIN_DESCRIPTORS + for_peers);
	targets_init(limit.rlim_max - SPARE_DESCRIPTORS - for_peers);
	return 0;
}

/* Health and routes live in the kernel and outlast ringd, so any signal may just end it. */
int main(int argc, char **argv)
{
	struct settings settings = { .table = DEFAULT_ROUTE_TABLE, .checks = DEFAULT_CHECKS_FOLDER };
	struct event_base *base = loop_init();
	struct error err;

	signal(SIGPIPE, SIG_IGN);
	if (parse_arguments(argc, argv, &settings, &err) ||
	    raise_file_limit(peers_descriptors(&settings.peers), &err) ||
	    spool_start(&err) || http_init(&err) || routes_init(settings.table, &err) ||
	    peers_start(&settings.peers, &err) ||
	    (settings.metrics.port && exporter_start(&settings.metrics, &err))) {
		log_line("%s", err.text);
		return err.status;
	}
	exec_init(settings.checks, peers_key_path(&settings.peers));
	daemon_start();
	event_base_dispatch(base);
	log_line("the event loop failed: %s", strerror(errno));
	return STATUS_FAILED;
}
