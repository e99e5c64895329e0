/* SPDX-License-Identifier: GPL-2.0 */
/* What a health check sends and expects, and the words for it. */
#ifndef RINGLB_CHECK_H
#define RINGLB_CHECK_H

#include "syntax/words.h"

#define CHECK_MAX_PAYLOAD	448	/* two fit in RINGLB_MAX_CHECK as hex */
#define CHECK_MAX_NAME		253	/* as in DNS */
#define CHECK_MAX_RANGES	16
#define CHECK_MIN_TIME		10	/* ms */
#define CHECK_MAX_COUNT		100

enum check_kind {
	CHECK_NONE,
	CHECK_TCP,
	CHECK_HTTP,
	CHECK_HTTPS,
	CHECK_UDP,
	CHECK_DNS,
	CHECK_PING,
	CHECK_EXEC,
	CHECK_EXTERNAL,
	CHECK_SCTP,
};

/* Sets of kinds. */
#define KIND(name)	(1U << CHECK_##name)
#define KINDS_WEB	(KIND(HTTP) | KIND(HTTPS))
#define KINDS_STREAM	(KIND(TCP) | KINDS_WEB)
#define KINDS_WITH_PORT	(KINDS_STREAM | KIND(UDP) | KIND(SCTP) | KIND(DNS) | KIND(EXEC))
#define KINDS_RUN	(KINDS_WITH_PORT | KIND(PING))			/* by ringd */
#define KINDS_RELEASE_1	(KIND(NONE) | KINDS_STREAM | KIND(UDP))		/* that it can parse */

enum check_close {
	CHECK_CLOSE_RESET,
	CHECK_CLOSE_CLEAN,
};

struct payload {
	u16 length;
	char data[CHECK_MAX_PAYLOAD + 2];	/* 0 from @length on */
};

struct method {
	enum check_kind kind;
	struct payload request;	/* a path, udp's datagram, the name to look up, or a program's */
	struct payload expect;	/* what udp's answer must contain; may be empty */
};

struct check_host {
	char name[CHECK_MAX_NAME + 1];	/* empty for none; an IPv6 address has no brackets */
	u16 port;			/* for the Host header only; may be 0 */
};

struct statuses {
	u32 count;
	struct {
		u16 first;
		u16 last;
	} range[CHECK_MAX_RANGES];
};

/* It has no padding, and unused bytes are 0, so memcmp() compares it or any field. */
struct check {
	struct method method;
	u32 interval;	/* ms */
	u32 timeout;	/* ms */
	u32 rise;
	u32 fall;
	u32 port;	/* 0: the backend's port, or else the service's first */
	struct check_host host;
	struct statuses statuses;
	struct payload send;
	struct payload expect;
	u32 verify;
	enum check_close close;
};

#define CHECK_DEFAULTS \
	{ .interval = 2000, .timeout = 1000, .rise = 2, .fall = 3, \
	  .statuses = { 1, { { 200, 399 } } } }

/* How a value that is more than a number is read and written. */
struct value_form {
	int (*parse)(struct words *words, void *value);
	void (*write)(FILE *out, const void *value);
};

/*
 * The settings of a check, as rows for the table of options:
 * X(field of struct check, the kinds that it fits, the revision that introduced it,
 *   word, syntax, help, more members of struct service_option...)
 */
#define CHECK_SETTINGS(X) \
	X(interval, KINDS_RUN, 1, "interval", "DURATION", "between checks (2s)", \
	  .type = OPTION_DURATION, .min = CHECK_MIN_TIME) \
	X(rise, KINDS_RUN, 1, "rise", "N", "passes in a row that bring a backend up (2)", \
	  .type = OPTION_NUMBER, .min = 1, .max = CHECK_MAX_COUNT) \
	X(fall, KINDS_RUN, 1, "fall", "N", "failures in a row that take it down (3)", \
	  .type = OPTION_NUMBER, .min = 1, .max = CHECK_MAX_COUNT) \
	X(port, KINDS_WITH_PORT, 1, "check-port", "N|none", \
	  "check this port, not the backend's (none)", \
	  .type = OPTION_NUMBER, .max = UINT16_MAX, .zero = "none", .zero_by_word = true) \
	X(timeout, KINDS_RUN, 1, "check-timeout", "DURATION", "for one check (1s)", \
	  .type = OPTION_DURATION, .min = CHECK_MIN_TIME) \
	X(host, KINDS_WEB, 3, "check-host", "NAME[:PORT]|none", \
	  "the Host header and TLS server name (none)", \
	  .type = OPTION_FORM, .form = &check_host_form, .zero = "none") \
	X(statuses, KINDS_WEB, 3, "check-status", "LIST", \
	  "that pass, as in 200-299,401 (200-399)", \
	  .type = OPTION_FORM, .form = &check_statuses_form) \
	X(send, KIND(TCP), 3, "check-send", "TEXT|none", "'check tcp' sends this (none)", \
	  .type = OPTION_FORM, .form = &check_text_form, .zero = "none") \
	X(expect, KINDS_STREAM, 3, "check-expect", "TEXT|none", \
	  "the body or TCP answer has this (none)", \
	  .type = OPTION_FORM, .form = &check_text_form, .zero = "none") \
	X(verify, KIND(HTTPS), 3, "check-verify", "on|off", "verify the certificate (off)", \
	  .type = OPTION_SWITCH, .choices = switch_names) \
	X(close, KINDS_STREAM | KIND(SCTP) | KIND(DNS), 3, "check-close", "reset|clean", \
	  "how a check's connection ends (reset)", \
	  .type = OPTION_CHOICE, .choices = check_close_names)

#define CHECK_SYNTAX \
	"none|tcp|http PATH|https PATH|udp send TEXT [expect TEXT]|sctp|dns NAME|ping|exec NAME|external"

extern const char *const check_kind_names[];
extern const char *const check_close_names[];
/* The first 4 bytes of a host or a text are 0 just when it is "none". */
extern const struct value_form check_host_form, check_statuses_form, check_text_form;

static inline bool check_is(const struct check *check, u32 kinds)
{
	return kinds & 1U << check->method.kind;
}

/* How a backend's reason starts when its check cannot be run, so that its health is stale. */
#define CHECK_CANNOT_RUN	"not checked: "

static inline bool check_cannot_run(const char *reason)
{
	return !strncmp(reason, CHECK_CANNOT_RUN, strlen(CHECK_CANNOT_RUN));
}

int parse_method(struct words *words, struct method *method);
void method_write(FILE *out, const struct method *method);
/* The mistake of giving the setting @word, which fits only @kinds, to @check. */
int check_misfit(const struct check *check, const char *word, u32 kinds, struct error *err);

bool statuses_have(const struct statuses *statuses, unsigned int status);

#endif
