// SPDX-License-Identifier: GPL-2.0
/*
 * The actor plays every host of a test: clients, servers, the far end of a wire
 * and a netlink user. It is one long-lived process, because under emulation a
 * new process costs as much as a thousand packets.
 *
 *	actor [SECONDS]		how long to wait for what must come
 *
 * It reads a command a line, and answers each with one line that starts with
 * "ok" or "error". Each file lists its commands in its head comment. NS is a
 * name in /run/netns, or "." for the namespace in which the actor was started.
 *
 *   server.c    echo servers            client.c   sets of real sockets
 *   wire.c      single packets          swarm.c    packets by the thousand
 *   control.c   changes, by netlink     inspect.c  counters and dumps
 *   fuzz.c      damaged input           job.c      any command, in the background
 *   host.c      sysctls, unloading and injected faults
 *   pairs.c     uploads and downloads   unwrap.c   packets in tunnels
 *   snmp.c      counters of the stack   entry.c    one entry of the flow table
 */
#include <errno.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "actor.h"

#define LINE_SIZE 65536

long patience = 30000;

static struct command *commands;

static __thread char words[LINE_SIZE], answer[LINE_SIZE];
static __thread char *cursor;
static __thread jmp_buf *on_failure;

void command_register(struct command *command)
{
	command->next = commands;
	commands = command;
}

static void append(const char *format, va_list args)
{
	size_t used = strlen(answer);

	if (used && used + 1 < sizeof(answer))
		answer[used++] = ' ';
	vsnprintf(answer + used, sizeof(answer) - used, format, args);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(format, args);
	va_end(args);
}

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(format, args);
	va_end(args);
	longjmp(*on_failure, 1);
}

long must(long result, const char *what)
{
	if (result < 0)
		fail("%s %s", strerrorname_np(errno), what);
	return result;
}

bool more_words(void)
{
	cursor += strspn(cursor, " ");
	return *cursor;
}

const char *rest_of_line(void)
{
	const char *rest = cursor;

	cursor += strlen(cursor);
	return rest;
}

const char *word(void)
{
	const char *start;

	if (!more_words())
		fail("a word is missing");
	start = cursor;
	cursor += strcspn(cursor, " ");
	if (*cursor)
		*cursor++ = '\0';
	return start;
}

bool keyword(const char *name)
{
	size_t length = strlen(name);

	if (!more_words() || strcspn(cursor, " ") != length || strncmp(cursor, name, length) != 0)
		return false;
	cursor += length;
	return true;
}

unsigned long number(void)
{
	const char *text = word();
	unsigned long value;
	char *end;

	value = strtoul(text, &end, 0);
	if (*end)
		fail("'%s' is not a number", text);
	return value;
}

void no_more_words(void)
{
	if (more_words())
		fail("'%s' is not understood", word());
}

static void dispatch(void)
{
	for (const struct command *command = commands; command; command = command->next) {
		if (keyword(command->name)) {
			command->run();
			no_more_words();
			return;
		}
	}
	fail("'%s' is not a command", word());
}

bool execute_rest(void)
{
	jmp_buf *outer = on_failure;
	jmp_buf here;

	on_failure = &here;
	if (setjmp(here)) {
		on_failure = outer;
		rest_of_line();
		return false;
	}
	dispatch();
	on_failure = outer;
	return true;
}

bool execute(const char *line, const char **result)
{
	bool ok;

	snprintf(words, sizeof(words), "%s", line);
	cursor = words;
	answer[0] = '\0';
	ok = execute_rest();
	netns_leave();
	*result = answer;
	return ok;
}

long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int wait_for(int fd, short events, long deadline)
{
	struct pollfd entry = { .fd = fd, .events = events };
	long left = deadline - now_ms();

	must(poll(&entry, 1, left > 0 ? (int)left : 0), "poll");
	return entry.revents;
}

int main(int argc, char **argv)
{
	const struct rlimit files = { 65536, 65536 };
	static char line[LINE_SIZE];

	if (argc > 1)
		patience = strtol(argv[1], NULL, 10) * 1000;
	/* Refused without privilege, and then the usual limit will do. */
	setrlimit(RLIMIT_NOFILE, &files);
	signal(SIGPIPE, SIG_IGN);

	while (fgets(line, sizeof(line), stdin)) {
		const char *result;
		bool ok;

		line[strcspn(line, "\n")] = '\0';
		ok = execute(line, &result);
		printf("%s %s\n", ok ? "ok" : "error", result);
		fflush(stdout);
	}
	return 0;
}
