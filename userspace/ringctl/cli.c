// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "model/grammar.h"
#include "util/unicode.h"

/* ringlb-reload keeps this until the flows have had time to come back. */
#define RELOAD_DIRECTORY	"/run/ringlb-reload"
#define RELOAD_POLL_US		200000

static int enter_netns(const char *name, struct error *err)
{
	int descriptor, number;
	char *path;

	if (!*name || strchr(name, '/'))
		return mistake(err, WORD " is not a namespace's name; give one from 'ip netns list'",
			       name);
	if (asprintf(&path, "/run/netns/%s", name) < 0)
		must(NULL);
	descriptor = open(path, O_RDONLY | O_CLOEXEC);
	number = descriptor < 0 || setns(descriptor, CLONE_NEWNET) ? errno : 0;
	if (descriptor >= 0)
		close(descriptor);
	free(path);

	if (number == ENOENT)
		return mistake(err, "there is no network namespace " WORD "; 'ip netns list' names them",
			       name);
	if (number)
		return failure(err, number, "cannot enter network namespace " WORD ": %s%s", name,
			       strerror(number),
			       number == EPERM ? "; run this as root, or with sudo" : "");
	return 0;
}

int cli_connect(struct cli *cli)
{
	if (cli->client)
		return 0;
	if (cli->netns && enter_netns(cli->netns, &cli->err))
		return -1;
	cli->client = client_open(&cli->err);
	return cli->client ? 0 : -1;
}

int cli_read(struct cli *cli, const char *name, struct snapshot *snapshot)
{
	if (cli_connect(cli) || client_read(cli->client, name, snapshot, &cli->err))
		return -1;
	return name && !cli_service(cli, &snapshot->config, name) ? -1 : 0;
}

int cli_read_named(struct cli *cli, struct snapshot *snapshot)
{
	char name[RINGLB_NAME_SIZE];

	if (!words_peek(&cli->words))
		return cli_read(cli, NULL, snapshot);
	if (parse_service_name(&cli->words, name) || words_end(&cli->words))
		return -1;
	return cli_read(cli, name, snapshot);
}

int cli_read_for_text(struct cli *cli, const char *command, struct snapshot *snapshot)
{
	if (cli->json)
		return mistake(&cli->err, "'%s' has no JSON form; leave out '-j', or use 'ringctl -j show'",
			       command);
	return words_end(&cli->words) ?: cli_read(cli, NULL, snapshot);
}

/* A module that has just been loaded has no service, and is at generation 1. */
static int read_reloaded(struct cli *cli, const char *name, struct snapshot *snapshot)
{
	client_close(cli->client);
	cli->client = client_open_loaded(&cli->err);
	if (!cli->client || client_read(cli->client, name, snapshot, &cli->err))
		return -1;
	if (snapshot->info.generation > 1 && access(RELOAD_DIRECTORY, F_OK))
		return 0;
	config_free(&snapshot->config);
	return failure(&cli->err, ENOENT, "the module is being reloaded");
}

u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

void cli_set_timeout(struct cli *cli, u32 ms)
{
	cli->deadline = now_ms() + ms;
}

bool cli_timed_out(const struct cli *cli)
{
	return cli->deadline && now_ms() >= cli->deadline;
}

int cli_poll(struct cli *cli, const char *name, struct snapshot *snapshot)
{
	int result = client_read(cli->client, name, snapshot, &cli->err);

	if (result && cli->err.number == ENOENT)
		warning("the module was unloaded; waiting until it is back and has its configuration");
	while (result && cli->err.number == ENOENT && !cli_timed_out(cli)) {
		usleep(RELOAD_POLL_US);
		result = read_reloaded(cli, name, snapshot);
	}
	return result;
}

struct service *cli_service(struct cli *cli, const struct config *config, const char *name)
{
	struct service *service = config_find(config, name);

	if (!service)
		error_set(&cli->err, STATUS_MISTAKE, 0,
			  "there is no service '%s'; 'ringctl show' lists the services", name);
	return service;
}

struct backend *cli_backend(struct cli *cli, const struct service *service,
			    const struct endpoint *at)
{
	struct backend *backend = service_find(service, at);
	struct text mend = text_of("check its address");

	if (backend)
		return backend;
	for_each_backend(other, service)
		if (!address_compare(&other->at.address, &at->address))
			mend = text_of("did you mean '%s'?", endpoint_text(&other->at).s);
	error_set(&cli->err, STATUS_MISTAKE, 0, "service '%s' has no backend '%s'; %s",
		  service->name, endpoint_text(at).s, mend.s);
	return NULL;
}

const char *file_name(const char *path)
{
	return strcmp(path, "-") != 0 ? path : "standard input";
}

int cli_read_file(struct cli *cli, const char *path, reader_fn *reader, void *context)
{
	FILE *in = strcmp(path, "-") != 0 ? fopen(path, "re") : stdin;
	int result;

	if (!in)
		return mistake(&cli->err, "cannot read '%s': %s", path, strerror(errno));
	result = reader(in, context, &cli->err);
	if (result)
		error_locate(&cli->err, cli->err.file ?: file_name(path));
	if (in != stdin)
		fclose(in);
	return result;
}

static int read_config(FILE *in, void *config, struct error *err)
{
	return config_read(in, config, err);
}

int cli_read_config(struct cli *cli, const char *path, struct config *config)
{
	return cli_read_file(cli, path, read_config, config);
}

void warning(const char *format, ...)
{
	char raw[1024], safe[sizeof(raw)];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	unicode_escape(safe, sizeof(safe), raw);
	fflush(stdout);
	fprintf(stderr, "ringctl: warning: %s\n", safe);
}
