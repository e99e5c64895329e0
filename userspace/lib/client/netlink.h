/* SPDX-License-Identifier: GPL-2.0 */
/* A generic netlink socket to the module: batches out, replies and refusals in. */
#ifndef RINGLB_NETLINK_H
#define RINGLB_NETLINK_H

#include <libmnl/libmnl.h>

#include "util/base.h"

#define NETLINK_BUFFER_SIZE	65536

struct client {
	struct mnl_socket *socket;
	u16 family;
	u32 version;			/* of the protocol that the module speaks */
	u32 events_group;
	u32 sequence;
	struct nlmsghdr *message;	/* the last in the batch, or NULL */
	_Alignas(struct nlmsghdr) char batch[NETLINK_BUFFER_SIZE];
	_Alignas(struct nlmsghdr) char input[NETLINK_BUFFER_SIZE];
};

typedef void reply_fn(const struct nlmsghdr *reply, void *context);

/* In the caller's network namespace. NULL on failure; ENOENT means no module. */
struct client *client_open(struct error *err);
/* Likewise, but it never loads a module that the operator has unloaded. */
struct client *client_open_loaded(struct error *err);
void client_close(struct client *client);
int client_descriptor(const struct client *client);
/* A subscribed client serves only client_events(); open another for requests. */
int client_subscribe(struct client *client, struct error *err);

/* Appends a message to the batch. */
struct nlmsghdr *netlink_start(struct client *client, enum ringlb_cmd command, u16 flags);
/* Whether another service or backend is sure to fit in the batch. */
bool netlink_has_room(const struct client *client);
/* Sends a batch that expects no reply, and reports its first refusal. */
int netlink_flush(struct client *client, struct error *err);
/*
 * Sends a batch whose last message has NLM_F_ACK or NLM_F_DUMP, and passes each
 * reply to @handle. A dump that a change crossed fails with EINTR.
 */
int netlink_talk(struct client *client, reply_fn *handle, void *context, struct error *err);
/* The same in steps, for a dump that is read slowly. A step returns 1 if there is more. */
int netlink_send(struct client *client, struct error *err);
int netlink_step(struct client *client, reply_fn *handle, void *context, struct error *err);
/* Passes on what has arrived, without waiting. */
int netlink_drain(struct client *client, reply_fn *handle, void *context, struct error *err);

/* Passes on a subscribed client's events. Fails as client_events() does. */
int netlink_listen(struct client *client, reply_fn *handle, void *context, struct error *err);
/* The error for EPERM from what is normally open to any user. */
int netlink_reads_restricted(struct error *err);

/* Each fills @table, by type, with the attributes whose type is below @count. */
void netlink_parse(const struct nlmsghdr *message, const struct nlattr **table, size_t count);
void netlink_parse_nest(const struct nlattr *nest, const struct nlattr **table, size_t count);
/* An unsigned integer of any width; 0 if @attribute is absent. */
u64 netlink_number(const struct nlattr *attribute);

#endif
