/* SPDX-License-Identifier: GPL-2.0 */
/* What every command of the actor uses. actor.c says how it is driven. */
#ifndef ACTOR_H
#define ACTOR_H

#include <linux/types.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define NAME_SIZE	32

/* How long to wait for what must come, in ms. Only a failing test waits so long. */
extern long patience;

struct command {
	const char *name;
	void (*run)(void);
	struct command *next;
};

void command_register(struct command *command);

/* COMMAND(name) { ... } defines a command. It reads its own words. */
#define COMMAND(id)								\
	static void command_##id(void);						\
	static void __attribute__((constructor)) register_##id(void)		\
	{									\
		static struct command command = { #id, command_##id, NULL };	\
		command_register(&command);					\
	}									\
	static void command_##id(void)

/* Adds words to the answer. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Ends the command, with "error" and these words as its answer. */
void fail(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
/* Fails with errno's name if @result is negative. */
long must(long result, const char *what);

/* Runs a command in this thread. The answer lasts until the next one. */
bool execute(const char *line, const char **answer);
/* Runs the words that are left as a command, and returns even if it fails. */
bool execute_rest(void);

bool more_words(void);
const char *rest_of_line(void);
const char *word(void);
bool keyword(const char *name);
unsigned long number(void);
void no_more_words(void);

/* Moves this thread into a network namespace until the command ends. */
void netns_enter(const char *name);
void netns_leave(void);

long now_ms(void);
/* Returns poll()'s revents, or 0 once now_ms() has reached @deadline. */
int wait_for(int fd, short events, long deadline);

/* An IPv4 address is held in its IPv6-mapped form. */
struct endpoint {
	struct in6_addr addr;
	__u16 port, last_port;
};

struct endpoint_text {
	char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

/* Reads ADDR[:PORT[-PORT]]. An IPv6 address is always in brackets. */
struct endpoint endpoint_word(void);
struct endpoint_text endpoint_format(const struct endpoint *endpoint);
#define TEXT(endpoint) (endpoint_format(endpoint).text)

bool is_ipv4(const struct endpoint *endpoint);
size_t address_size(const struct endpoint *endpoint);
const void *address_bytes(const struct endpoint *endpoint);
struct endpoint endpoint_from_bytes(const void *bytes, size_t size);
struct endpoint endpoint_from_socket(const struct sockaddr_in6 *address);
struct sockaddr_in6 endpoint_to_socket(const struct endpoint *endpoint);
/* Reads "tcp", "udp" or "sctp". */
int protocol_word(void);

/* A server starts each connection with this, and writes it over each datagram. */
struct greeting {
	struct endpoint server, peer;
};

#endif /* ACTOR_H */
