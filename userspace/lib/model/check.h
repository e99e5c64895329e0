/* SPDX-License-Identifier: GPL-2.0 */
/* What a health check sends and expects. */
#ifndef RINGLB_CHECK_H
#define RINGLB_CHECK_H

#include "syntax/words.h"

#define CHECK_MAX_PAYLOAD	448	/* two fit in RINGLB_MAX_CHECK as hex */

enum check_kind {
	CHECK_NONE,
	CHECK_TCP,
	CHECK_HTTP,
	CHECK_HTTPS,
	CHECK_UDP,
};

struct payload {
	u16 length;
	char data[CHECK_MAX_PAYLOAD + 2];	/* 0 from @length on */
};

struct method {
	enum check_kind kind;
	struct payload request;	/* the path of http and https, or udp's datagram */
	struct payload expect;	/* what udp's answer must contain; may be empty */
};

struct check {
	struct method method;
	u32 interval;	/* ms */
	u32 timeout;	/* ms */
	u32 rise;
	u32 fall;
	u32 port;	/* 0: the backend's port, or else the service's first */
};

extern const char *const check_kind_names[];

int parse_method(struct words *words, struct method *method);
void method_write(FILE *out, const struct method *method);

#endif
