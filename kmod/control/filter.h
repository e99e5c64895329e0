/* SPDX-License-Identifier: GPL-2.0 */
/* The flows that a request is about. */
#ifndef _RINGLB_FILTER_H
#define _RINGLB_FILTER_H

#include "control/netlink.h"
#include "flow/flow.h"

/* What is zero matches any flow. */
struct ringlb_filter {
	char name[RINGLB_NAME_SIZE];
	struct ringlb_addr client;
	struct ringlb_addr backend;
	u16 client_port;
	u16 backend_port;
	u8 client_bits;
	u8 states;	/* a bit for each enum ringlb_flow_state */
};

extern const struct nla_policy ringlb_filter_policy[__RINGLB_A_FILTER_COUNT];

int ringlb_nl_get_filter(struct ringlb_filter *filter, const struct nlmsghdr *request,
			 struct netlink_ext_ack *extack);
enum ringlb_flow_state ringlb_shown_state(const struct ringlb_flow *flow);
const struct ringlb_lineup *ringlb_filter_match(const struct ringlb_filter *filter,
						const struct ringlb_flow *flow);
bool ringlb_filter_match_former(const struct ringlb_filter *filter, const struct ringlb_flow *flow);

#endif /* _RINGLB_FILTER_H */
