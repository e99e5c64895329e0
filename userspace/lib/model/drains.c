// SPDX-License-Identifier: GPL-2.0
/*
 * A line is one of:
 *
 *	service NAME leaving
 *	backend NAME ADDR[:PORT] [until MS] [leaving]
 */
#include "model/drains.h"

#include <inttypes.h>
#include <sys/param.h>

#include "model/grammar.h"
#include "syntax/lines.h"
#include "syntax/value.h"

struct reading {
	struct config *config;
	u64 now;
};

void drains_write(FILE *out, const struct config *config, u64 now)
{
	for_each_service(service, config) {
		if (service->leaving)
			fprintf(out, "service %s leaving\n", service->name);
		for_each_backend(backend, service) {
			if (!backend->has_deadline && !backend->leaving)
				continue;
			fprintf(out, "backend %s %s", service->name, endpoint_text(&backend->at).s);
			if (backend->has_deadline)
				fprintf(out, " until %" PRIu64, now + backend->deadline);
			fputs(backend->leaving ? " leaving\n" : "\n", out);
		}
	}
}

static int read_deadline(struct words *words, struct backend *backend, u64 now)
{
	const char *word = words_take(words, "a time"), *end;
	u64 until;

	if (!word)
		return -1;
	end = scan_digits(word, &until);
	if (!end || *end)
		return mistake(words->err, WORD " is not a time in milliseconds", word);
	backend->deadline = until > now ? MIN(until - now, RINGLB_MAX_DURATION) : 0;
	backend->has_deadline = true;
	backend->sets_deadline = true;
	return 0;
}

static int read_backend(struct words *words, const struct service *service, u64 now)
{
	struct backend *backend;
	struct endpoint at;

	if (parse_endpoint(words, PORT_OPTIONAL, &at))
		return -1;
	backend = service_find(service, &at);
	if (!backend)
		return mistake(words->err, "service '%s' has no backend '%s'", service->name,
			       endpoint_text(&at).s);
	if (words_accept(words, "until") && read_deadline(words, backend, now))
		return -1;
	backend->leaving = words_accept(words, "leaving");
	return words_end(words);
}

static int read_statement(struct words *words, unsigned int line, void *context)
{
	static const char *const keywords[] = { "service", "backend", NULL };
	int choice = words_choose(words, "a word that starts a line", keywords);
	const struct reading *reading = context;
	char name[RINGLB_NAME_SIZE];
	struct service *service;

	if (choice < 0 || parse_service_name(words, name))
		return -1;
	service = config_find(reading->config, name);
	if (!service)
		return mistake(words->err, "there is no service '%s'", name);
	if (choice)
		return read_backend(words, service, reading->now);
	service->leaving = words_accept(words, "leaving");
	return words_end(words);
}

int drains_read(FILE *in, struct config *config, u64 now, struct error *err)
{
	return lines_read(in, read_statement, &(struct reading){ config, now }, err);
}
