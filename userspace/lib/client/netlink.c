// SPDX-License-Identifier: GPL-2.0
#include "client/netlink.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <unistd.h>

#define LARGEST_ITEM	(2 * RINGLB_MAX_CHECK)
#define EVENT_BACKLOG	(1 << 20)

struct table {
	const struct nlattr **slot;
	size_t count;
};

struct exchange {
	reply_fn *handle;
	void *context;
	struct error *err;
	int result;
	bool ended;
};

static int table_store(const struct nlattr *attribute, void *context)
{
	const struct table *table = context;

	if (mnl_attr_get_type(attribute) < table->count)
		table->slot[mnl_attr_get_type(attribute)] = attribute;
	return MNL_CB_OK;
}

void netlink_parse(const struct nlmsghdr *message, const struct nlattr **table, size_t count)
{
	mnl_attr_parse(message, GENL_HDRLEN, table_store, &(struct table){ table, count });
}

void netlink_parse_nest(const struct nlattr *nest, const struct nlattr **table, size_t count)
{
	if (nest)
		mnl_attr_parse_nested(nest, table_store, &(struct table){ table, count });
}

u64 netlink_number(const struct nlattr *attribute)
{
	switch (attribute ? mnl_attr_get_payload_len(attribute) : 0) {
	case sizeof(u8):
		return mnl_attr_get_u8(attribute);
	case sizeof(u16):
		return mnl_attr_get_u16(attribute);
	case sizeof(u32):
		return mnl_attr_get_u32(attribute);
	case sizeof(u64):
		return mnl_attr_get_u64(attribute);
	default:
		return 0;
	}
}

static size_t batch_size(const struct client *client)
{
	if (!client->message)
		return 0;
	return (char *)mnl_nlmsg_get_payload_tail(client->message) - client->batch;
}

static struct nlmsghdr *start(struct client *client, u16 family, u8 command, u16 flags)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(client->batch + batch_size(client));
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));

	message->nlmsg_type = family;
	message->nlmsg_flags = NLM_F_REQUEST | flags;
	message->nlmsg_seq = ++client->sequence;
	header->cmd = command;
	header->version = RINGLB_GENL_VERSION;
	client->message = message;
	return message;
}

struct nlmsghdr *netlink_start(struct client *client, enum ringlb_cmd command, u16 flags)
{
	return start(client, client->family, command, flags);
}

bool netlink_has_room(const struct client *client)
{
	return batch_size(client) + (size_t)LARGEST_ITEM <= sizeof(client->batch);
}

static int explain(int number, const struct nlattr *sentence, struct error *err)
{
	if (sentence)
		return failure(err, number, "%s", mnl_attr_get_str(sentence));
	if (number == EPERM)
		return failure(err, number, "this needs CAP_NET_ADMIN in the initial user namespace; run it as root, or with sudo");
	return failure(err, number, "the kernel refused: %s", strerror(number));
}

int netlink_reads_restricted(struct error *err)
{
	return failure(err, EPERM, "the module was loaded with restrict_reads=1, so even reading needs CAP_NET_ADMIN; run this as root, or with sudo");
}

/* An acknowledgement and the end of a dump both start with an errno. */
static int read_verdict(const struct nlmsghdr *reply, struct error *err)
{
	const struct nlattr *table[NLMSGERR_ATTR_MSG + 1] = {};
	int number = -*(const int *)mnl_nlmsg_get_payload(reply);

	if (number <= 0)
		return 0;
	if (reply->nlmsg_flags & NLM_F_ACK_TLVS)
		mnl_attr_parse(reply,
			       reply->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr),
			       table_store, &(struct table){ table, ARRAY_SIZE(table) });
	return explain(number, table[NLMSGERR_ATTR_MSG], err);
}

/* After the first error the rest is only read, to leave the socket clean. */
static void take_reply(const struct client *client, const struct nlmsghdr *reply,
		       struct exchange *exchange)
{
	bool verdict = reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE;

	exchange->ended |= verdict && reply->nlmsg_seq == client->sequence;
	if (exchange->result)
		return;
	if (reply->nlmsg_flags & NLM_F_DUMP_INTR)
		exchange->result = failure(exchange->err, EINTR, "the configuration keeps changing while it is read; try again");
	else if (verdict)
		exchange->result = read_verdict(reply, exchange->err);
	else if (exchange->handle)
		exchange->handle(reply, exchange->context);
}

/* Returns false when there is nothing more to read. */
static bool receive(struct client *client, int flags, struct exchange *exchange)
{
	const struct nlmsghdr *reply = (const struct nlmsghdr *)client->input;
	int left = (int)TEMP_FAILURE_RETRY(recv(client_descriptor(client), client->input,
						sizeof(client->input), flags));

	if (left < 0 && errno != EAGAIN && !exchange->result)
		exchange->result = failure(exchange->err, errno, "cannot read from the kernel: %s",
					   strerror(errno));
	if (left < 0)
		return false;
	for (; mnl_nlmsg_ok(reply, left); reply = mnl_nlmsg_next(reply, &left))
		take_reply(client, reply, exchange);
	return true;
}

int netlink_send(struct client *client, struct error *err)
{
	size_t size = batch_size(client);

	client->message = NULL;
	if (size && mnl_socket_sendto(client->socket, client->batch, size) < 0)
		return failure(err, errno, "cannot write to the kernel: %s", strerror(errno));
	return 0;
}

int netlink_drain(struct client *client, reply_fn *handle, void *context, struct error *err)
{
	struct exchange exchange = { .handle = handle, .context = context, .err = err };

	while (receive(client, MSG_DONTWAIT, &exchange))
		;
	return exchange.result;
}

/* The kernel handles a batch inside sendto(), so any refusal is already here. */
int netlink_flush(struct client *client, struct error *err)
{
	return netlink_send(client, err) ?: netlink_drain(client, NULL, NULL, err);
}

int netlink_talk(struct client *client, reply_fn *handle, void *context, struct error *err)
{
	struct exchange exchange = { .handle = handle, .context = context, .err = err };

	if (netlink_send(client, err))
		return -1;
	while (!exchange.ended && receive(client, 0, &exchange))
		;
	return exchange.result;
}

int netlink_step(struct client *client, reply_fn *handle, void *context, struct error *err)
{
	struct exchange exchange = { .handle = handle, .context = context, .err = err };

	receive(client, 0, &exchange);
	return exchange.result ?: !exchange.ended;
}

static int read_group(const struct nlattr *group, void *context)
{
	const struct nlattr *table[CTRL_ATTR_MCAST_GRP_MAX + 1] = {};
	struct client *client = context;

	netlink_parse_nest(group, table, ARRAY_SIZE(table));
	if (table[CTRL_ATTR_MCAST_GRP_NAME] &&
	    !strcmp(mnl_attr_get_str(table[CTRL_ATTR_MCAST_GRP_NAME]), RINGLB_GENL_EVENTS))
		client->events_group = netlink_number(table[CTRL_ATTR_MCAST_GRP_ID]);
	return MNL_CB_OK;
}

static void read_family(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *table[CTRL_ATTR_MAX + 1] = {};
	struct client *client = context;

	netlink_parse(reply, table, ARRAY_SIZE(table));
	if (!table[CTRL_ATTR_FAMILY_NAME] ||
	    strcmp(mnl_attr_get_str(table[CTRL_ATTR_FAMILY_NAME]), RINGLB_GENL_NAME) != 0)
		return;
	client->family = netlink_number(table[CTRL_ATTR_FAMILY_ID]);
	client->version = netlink_number(table[CTRL_ATTR_VERSION]);
	if (table[CTRL_ATTR_MCAST_GROUPS])
		mnl_attr_parse_nested(table[CTRL_ATTR_MCAST_GROUPS], read_group, client);
}

/* Asking for the family makes the kernel load the module, if it is installed. */
static int find_family(struct client *client, struct error *err)
{
	mnl_attr_put_strz(start(client, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK),
			  CTRL_ATTR_FAMILY_NAME, RINGLB_GENL_NAME);
	if (!netlink_talk(client, read_family, client, err))
		return 0;
	if (err->number != ENOENT)
		return -1;
	return failure(err, ENOENT, "the ringlb module is not loaded; install it and run 'modprobe ringlb', or 'insmod' the ringlb.ko that 'make' builds");
}

static int set_option(struct client *client, int option, int value)
{
	return mnl_socket_setsockopt(client->socket, option, &value, sizeof(value));
}

/* A flood of refusals may overrun the socket; only the first one matters. */
static int open_socket(struct client *client, struct error *err)
{
	client->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!client->socket || mnl_socket_bind(client->socket, 0, MNL_SOCKET_AUTOPID) ||
	    set_option(client, NETLINK_EXT_ACK, 1) || set_option(client, NETLINK_CAP_ACK, 1) ||
	    set_option(client, NETLINK_NO_ENOBUFS, 1))
		return failure(err, errno, "cannot open a netlink socket: %s", strerror(errno));
	return 0;
}

struct client *client_open(struct error *err)
{
	struct client *client = allocate(1, sizeof(*client));

	if (!open_socket(client, err) && !find_family(client, err))
		return client;
	client_close(client);
	return NULL;
}

struct client *client_open_loaded(struct error *err)
{
	if (!access("/sys/module/" RINGLB_GENL_NAME, F_OK) || access("/sys/module", F_OK))
		return client_open(err);
	error_set(err, STATUS_FAILED, ENOENT, "the ringlb module is not loaded");
	return NULL;
}

void client_close(struct client *client)
{
	if (client && client->socket)
		mnl_socket_close(client->socket);
	free(client);
}

int client_descriptor(const struct client *client)
{
	return mnl_socket_get_fd(client->socket);
}

/* If the module has gone again, its next arrival is announced like the last. */
static int join_events(struct client *client, struct error *err)
{
	if (!set_option(client, NETLINK_ADD_MEMBERSHIP, (int)client->events_group) || errno == ENOENT)
		return 0;
	if (errno == EPERM)
		return netlink_reads_restricted(err);
	return failure(err, errno, "cannot listen for events: %s", strerror(errno));
}

/* The controller's group, which has the controller's id, announces each new family. */
int client_subscribe(struct client *client, struct error *err)
{
	int descriptor = client_descriptor(client), size = EVENT_BACKLOG;

	if (setsockopt(descriptor, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)))
		setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
	if (set_option(client, NETLINK_NO_ENOBUFS, 0) ||
	    set_option(client, NETLINK_ADD_MEMBERSHIP, GENL_ID_CTRL))
		return failure(err, errno, "cannot listen for events: %s", strerror(errno));
	return join_events(client, err);
}

struct listener {
	struct client *client;
	reply_fn *handle;
	void *context;
};

static void sort_event(const struct nlmsghdr *message, void *context)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(message);
	const struct listener *listener = context;

	if (message->nlmsg_type != GENL_ID_CTRL)
		listener->handle(message, listener->context);
	else if (header->cmd == CTRL_CMD_NEWFAMILY)
		read_family(message, listener->client);
}

/* The announcement of a new module may be among the messages that were lost. */
static void find_family_again(struct client *client)
{
	struct error ignored;
	struct client *fresh = client_open_loaded(&ignored);

	if (fresh) {
		client->family = fresh->family;
		client->version = fresh->version;
		client->events_group = fresh->events_group;
	}
	client_close(fresh);
}

int netlink_listen(struct client *client, reply_fn *handle, void *context, struct error *err)
{
	struct listener listener = { client, handle, context };
	u16 family = client->family;
	int result = 0;

	/* The kernel reports a loss first, so the older events are still there to read. */
	while (netlink_drain(client, sort_event, &listener, err)) {
		result = -1;
		if (err->number != ENOBUFS)
			return -1;
	}
	if (result)
		find_family_again(client);

	/* Each load of the module gets a new family id. */
	if (client->family == family)
		return result;
	return join_events(client, err) ?: failure(err, ECONNRESET, "the module was reloaded");
}
