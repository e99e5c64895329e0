/* SPDX-License-Identifier: GPL-2.0 */
/* What peers say to each other, a line at a time. docs/peers.md defines the protocol. */
#ifndef RINGLB_MESSAGE_H
#define RINGLB_MESSAGE_H

#include "model/record.h"

#define MESSAGE_VERSION	1
#define MESSAGE_SIZE	1024	/* the most that a line may have, with its newline */

enum message_kind {
	MESSAGE_HELLO,
	MESSAGE_PING,
	MESSAGE_FLOW,
	MESSAGE_ENDED,
	MESSAGE_SERVICE,
	MESSAGE_DELETED,
	MESSAGE_LISTED,
	MESSAGE_COPY,
	MESSAGE_UNKNOWN,	/* a later release's */
};

/* Hosts with equal digests of a service adopt its flows alike. */
struct digest {
	u64 fingerprint;
	u64 adoption;		/* of what adoption goes by besides, such as health */
};

struct message {
	enum message_kind kind;
	u32 version;			/* hello */
	u64 instance;			/* hello: random for each run of ringd */
	struct record record;		/* flow, ended */
	char name[RINGLB_NAME_SIZE];	/* service, deleted */
	struct digest digest;		/* service */
};

/* @line has no newline, and may hold any bytes. */
int message_decode(const void *line, size_t length, struct message *message, struct error *err);
/* Returns the length, with the newline. */
size_t message_encode(const struct message *message, char line[MESSAGE_SIZE]);

#endif
