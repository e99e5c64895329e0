/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to the kernel's routing, on one socket for the program's main thread. */
#ifndef RINGLB_RTNETLINK_H
#define RINGLB_RTNETLINK_H

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#include "syntax/address.h"

/* Opens the socket, if it is not open, in the caller's network namespace. */
int rtnetlink_open(struct error *err);
/* Starts the next request, with a zeroed header of that size. */
struct nlmsghdr *rtnetlink_start(u16 type, u16 flags, size_t header_size);
/* Likewise, with a struct rtmsg, about exactly the address @to if there is one. */
struct nlmsghdr *rtnetlink_start_route(u16 type, u16 flags, const struct address *to);
/* Sends the request, and reads until an ack, the end of a dump or MNL_CB_STOP. -1 sets errno. */
int rtnetlink_talk(const struct nlmsghdr *request, mnl_cb_t handle, void *context);

/* The attribute of that type, or NULL. @nest may be NULL. */
const struct nlattr *rtnetlink_in_message(const struct nlmsghdr *message, size_t header_size,
					  u16 type);
const struct nlattr *rtnetlink_in_nest(const struct nlattr *nest, u16 type);

#endif
