/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A netlink client written from the UAPI header alone. It shares nothing with
 * ringctl, so it checks nothing before it sends, and each is a test of the other.
 * Each thread has its own socket and one message.
 */
#ifndef GENL_H
#define GENL_H

#include <libmnl/libmnl.h>

#include "actor.h"
#include "uapi/ringlb.h"

#define MAX_ATTRS 64

/* Attributes by type; of a repeated one, the last. */
struct attrs {
	const struct nlattr *of[MAX_ATTRS];
};

/* Called for each top-level attribute of each reply. */
typedef void genl_reader(const struct nlattr *attr, void *context);

/* Opens a new socket in that namespace, closing the last one. */
void genl_open(const char *netns);
void genl_close(void);

struct nlmsghdr *genl_message(__u8 command, __u16 flags);
/* Sends the message. Returns 0 or an errno, whose sentence is genl_reason(). */
int genl_try(genl_reader *reader, void *context);
const char *genl_reason(void);
/* Whether a reply to the last message had NLM_F_DUMP_INTR. */
bool genl_was_interrupted(void);
/* As genl_try(), but fails with "ERRNO sentence". */
void genl_call(genl_reader *reader, void *context);

struct attrs genl_nested(const struct nlattr *nest);
/* An integer of any width, or 0 if it is absent. */
unsigned long genl_number(const struct nlattr *attr);
void genl_put_address(struct nlmsghdr *message, __u16 type, const struct endpoint *endpoint);

/* Makes the message a PUT_SERVICE from the words of control.c's "stage". */
struct nlmsghdr *service_words(void);

#endif /* GENL_H */
