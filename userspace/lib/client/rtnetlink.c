// SPDX-License-Identifier: GPL-2.0
#include "client/rtnetlink.h"

#include <errno.h>

#define BUFFER_SIZE	32768

static _Alignas(struct nlmsghdr) char buffer[BUFFER_SIZE];
static struct mnl_socket *rtnetlink;

int rtnetlink_open(struct error *err)
{
	struct mnl_socket *opened;
	int on = 1;

	if (rtnetlink)
		return 0;
	opened = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	/* Only a strict dump is filtered, and the main table may hold the Internet. */
	if (opened && !mnl_socket_bind(opened, 0, MNL_SOCKET_AUTOPID) &&
	    !mnl_socket_setsockopt(opened, NETLINK_GET_STRICT_CHK, &on, sizeof(on))) {
		rtnetlink = opened;
		return 0;
	}
	error_set(err, STATUS_FAILED, errno, "cannot open a routing socket: %s", strerror(errno));
	if (opened)
		mnl_socket_close(opened);
	return -1;
}

struct nlmsghdr *rtnetlink_start(u16 type, u16 flags, size_t header_size)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	mnl_nlmsg_put_extra_header(request, header_size);
	return request;
}

struct nlmsghdr *rtnetlink_start_route(u16 type, u16 flags, const struct address *to)
{
	struct nlmsghdr *request = rtnetlink_start(type, flags, sizeof(struct rtmsg));
	struct rtmsg *route = mnl_nlmsg_get_payload(request);

	if (to) {
		route->rtm_family = address_family(to);
		route->rtm_dst_len = to->words * 32;
		mnl_attr_put(request, RTA_DST, to->words * sizeof(*to->word), to->word);
	}
	return request;
}

int rtnetlink_talk(const struct nlmsghdr *request, mnl_cb_t handle, void *context)
{
	int result = MNL_CB_OK;

	/* An exchange that failed may have left replies unread. */
	while (recv(mnl_socket_get_fd(rtnetlink), NULL, 0, MSG_DONTWAIT) >= 0)
		;
	if (mnl_socket_sendto(rtnetlink, request, request->nlmsg_len) < 0)
		return -1;
	while (result == MNL_CB_OK) {
		ssize_t size = mnl_socket_recvfrom(rtnetlink, buffer, sizeof(buffer));

		result = size < 0 ? -1 : mnl_cb_run(buffer, size, 0, 0, handle, context);
	}
	return result;
}

static const struct nlattr *find(const void *payload, size_t size, u16 type)
{
	const struct nlattr *attr;

	mnl_attr_for_each_payload(payload, size)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

const struct nlattr *rtnetlink_in_message(const struct nlmsghdr *message, size_t header_size,
					  u16 type)
{
	return find(mnl_nlmsg_get_payload_offset(message, header_size),
		    mnl_nlmsg_get_payload_len(message) - MNL_ALIGN(header_size), type);
}

const struct nlattr *rtnetlink_in_nest(const struct nlattr *nest, u16 type)
{
	return nest ? find(mnl_attr_get_payload(nest), mnl_attr_get_payload_len(nest), type) : NULL;
}
