// SPDX-License-Identifier: GPL-2.0
/* The transport under control.c, inspect.c and fuzz.c. */
#include <errno.h>
#include <linux/genetlink.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "genl.h"

#define MESSAGE_SIZE 65536

static __thread char request[MESSAGE_SIZE] __attribute__((aligned(8)));
static __thread char reply[MESSAGE_SIZE] __attribute__((aligned(8)));
static __thread char reason[256];
static __thread __u16 family;
static __thread __u32 sequence;
static __thread bool interrupted;

/* A job's socket must close with its thread, or it would keep a namespace alive. */
static pthread_key_t socket_key;

static void close_socket(void *socket)
{
	mnl_socket_close(socket);
}

static void __attribute__((constructor)) create_socket_key(void)
{
	pthread_key_create(&socket_key, close_socket);
}

void genl_close(void)
{
	struct mnl_socket *socket = pthread_getspecific(socket_key);

	if (socket)
		mnl_socket_close(socket);
	pthread_setspecific(socket_key, NULL);
}

struct nlmsghdr *genl_message(__u8 command, __u16 flags)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(request);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));

	message->nlmsg_type = family;
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	message->nlmsg_seq = ++sequence;
	header->cmd = command;
	header->version = RINGLB_GENL_VERSION;
	return message;
}

/* Both an ack and the end of a dump start with an error number. */
static int read_verdict(const struct nlmsghdr *message)
{
	size_t size = message->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr);
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, size)
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			snprintf(reason, sizeof(reason), "%s", mnl_attr_get_str(attr));
	return -*(const int *)mnl_nlmsg_get_payload(message);
}

int genl_try(genl_reader *reader, void *context)
{
	const struct mnl_socket *socket = pthread_getspecific(socket_key);
	const struct nlmsghdr *message = (void *)request;
	const struct nlattr *attr;

	if (!socket)
		fail("no change has been begun");
	reason[0] = '\0';
	interrupted = false;
	must(mnl_socket_sendto(socket, message, message->nlmsg_len), "sendto");
	for (;;) {
		int left = must(mnl_socket_recvfrom(socket, reply, sizeof(reply)), "recvfrom");

		for (message = (void *)reply; mnl_nlmsg_ok(message, left);
		     message = mnl_nlmsg_next(message, &left)) {
			if (message->nlmsg_seq != sequence)
				continue;
			interrupted |= message->nlmsg_flags & NLM_F_DUMP_INTR;
			if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
				return read_verdict(message);
			mnl_attr_for_each(attr, message, GENL_HDRLEN)
				if (reader)
					reader(attr, context);
		}
	}
}

const char *genl_reason(void)
{
	return reason;
}

bool genl_was_interrupted(void)
{
	return interrupted;
}

void genl_call(genl_reader *reader, void *context)
{
	int error = genl_try(reader, context);

	if (error)
		fail("%s %s", strerrorname_np(error), reason);
}

static void read_family(const struct nlattr *attr, void *id)
{
	if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
		*(__u16 *)id = mnl_attr_get_u16(attr);
}

void genl_open(const char *netns)
{
	const struct timeval limit = { .tv_sec = patience / 1000 };
	struct mnl_socket *socket;
	int on = 1;

	genl_close();
	netns_enter(netns);
	socket = mnl_socket_open(NETLINK_GENERIC);
	must(socket ? 0 : -1, "socket");
	pthread_setspecific(socket_key, socket);
	mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on));
	mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(mnl_socket_get_fd(socket), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));

	/* The number changes each time that the module is loaded. */
	family = GENL_ID_CTRL;
	mnl_attr_put_strz(genl_message(CTRL_CMD_GETFAMILY, 0), CTRL_ATTR_FAMILY_NAME,
			  RINGLB_GENL_NAME);
	genl_call(read_family, &family);
}

struct attrs genl_nested(const struct nlattr *nest)
{
	const struct nlattr *attr;
	struct attrs attrs = {};

	mnl_attr_for_each_nested(attr, nest)
		if (mnl_attr_get_type(attr) < MAX_ATTRS)
			attrs.of[mnl_attr_get_type(attr)] = attr;
	return attrs;
}

unsigned long genl_number(const struct nlattr *attr)
{
	switch (attr ? mnl_attr_get_payload_len(attr) : 0) {
	case sizeof(__u8):
		return mnl_attr_get_u8(attr);
	case sizeof(__u16):
		return mnl_attr_get_u16(attr);
	case sizeof(__u32):
		return mnl_attr_get_u32(attr);
	case sizeof(__u64):
		return mnl_attr_get_u64(attr);
	default:
		return 0;
	}
}

void genl_put_address(struct nlmsghdr *message, __u16 type, const struct endpoint *endpoint)
{
	mnl_attr_put(message, type, address_size(endpoint), address_bytes(endpoint));
}
