/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's side of the protocol that uapi/ringlb.h describes. */
#ifndef _RINGLB_NETLINK_H
#define _RINGLB_NETLINK_H

#include <net/genetlink.h>

#include "service/service.h"

struct ringlb_flow;

extern struct genl_family ringlb_family;

/* netlink.c */
int ringlb_netlink_init(void);
void ringlb_netlink_exit(void);
void ringlb_nl_get_addr(struct ringlb_addr *addr, const struct nlattr *attr);
struct ringlb_lineup *ringlb_nl_get_service(struct genl_info *info);
int ringlb_nl_get_request(struct genl_info *info, const struct ringlb_options *opts,
			  struct ringlb_tuple *request);
int ringlb_nl_get_backend(struct nlattr **tb, struct ringlb_member *member,
			  const struct nlattr *nest, struct netlink_ext_ack *extack);

/* nl_change.c */
int ringlb_nl_begin(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_stage(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_commit(struct sk_buff *skb, struct genl_info *info);
void ringlb_nl_discard(struct ringlb_net *rn, u32 portid);

/* nl_health.c */
int ringlb_nl_set_health(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_pin(struct sk_buff *skb, struct genl_info *info);

/* nl_query.c */
int ringlb_nl_get_info(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_lookup(struct sk_buff *skb, struct genl_info *info);
int ringlb_nl_dump_start(struct netlink_callback *cb);
int ringlb_nl_dump_services(struct sk_buff *skb, struct netlink_callback *cb);
int ringlb_nl_dump_flows(struct sk_buff *skb, struct netlink_callback *cb);
int ringlb_nl_dump_done(struct netlink_callback *cb);

/* nl_encode.c. A nest that does not fit is taken out again. */
int ringlb_nl_put_addr(struct sk_buff *skb, int type, const __be32 *addr, unsigned int words);
int ringlb_nl_end_nest(struct sk_buff *skb, struct nlattr *nest, bool failed);
int ringlb_nl_put_service(struct sk_buff *skb, const struct ringlb_lineup *lineup);
int ringlb_nl_put_backend(struct sk_buff *skb, const struct ringlb_lineup *lineup,
			  const struct ringlb_member *member);
int ringlb_nl_put_flow(struct sk_buff *skb, const struct ringlb_flow *flow, const char *name);
void ringlb_event(enum ringlb_event event, const struct ringlb_lineup *lineup,
		  const struct ringlb_member *member);
void ringlb_event_limits(struct ringlb_net *rn);

#endif /* _RINGLB_NETLINK_H */
