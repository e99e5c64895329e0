/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_OPTIONS_H
#define _RINGLB_OPTIONS_H

#include "control/netlink.h"

#define POLICY_ADDR	NLA_POLICY_VALIDATE_FN(NLA_BINARY, ringlb_nl_validate_addr)
#define POLICY_NAME \
	NLA_POLICY_VALIDATE_FN(NLA_NUL_STRING, ringlb_nl_validate_word, RINGLB_NAME_SIZE - 1)
#define POLICY_ID \
	NLA_POLICY_VALIDATE_FN(NLA_NUL_STRING, ringlb_nl_validate_word, RINGLB_ID_SIZE - 1)
#define POLICY_REASON \
	NLA_POLICY_VALIDATE_FN(NLA_NUL_STRING, ringlb_nl_validate_line, RINGLB_REASON_SIZE - 1)

extern struct netlink_range_validation ringlb_flows_range;
extern struct netlink_range_validation ringlb_duration_range;
extern const struct nla_policy ringlb_service_policy[__RINGLB_A_SERVICE_COUNT];

int ringlb_nl_validate_addr(const struct nlattr *attr, struct netlink_ext_ack *extack);
int ringlb_nl_validate_word(const struct nlattr *attr, struct netlink_ext_ack *extack);
int ringlb_nl_validate_line(const struct nlattr *attr, struct netlink_ext_ack *extack);
u32 ringlb_nl_get_uint(const struct nlattr *attr, u32 otherwise);
struct ringlb_lineup *ringlb_nl_get_lineup(struct nlattr **tb, u8 revision,
					   struct netlink_ext_ack *extack);
int ringlb_options_keep_unspoken(struct ringlb_lineup *lineup, const struct ringlb_lineup *running,
				 struct netlink_ext_ack *extack);
bool ringlb_nl_put_options(struct sk_buff *skb, const struct ringlb_lineup *lineup);
int ringlb_nl_get_member(struct ringlb_member *member, const struct ringlb_options *opts,
			 const struct nlattr *nest, struct netlink_ext_ack *extack);

#endif /* _RINGLB_OPTIONS_H */
