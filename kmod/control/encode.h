/* SPDX-License-Identifier: GPL-2.0 */
/* A nest that does not fit is taken out again. */
#ifndef _RINGLB_ENCODE_H
#define _RINGLB_ENCODE_H

#include "control/netlink.h"
#include "service/backend.h"

struct sk_buff *ringlb_nl_new_reply(struct genl_info *info, size_t size, void **header);
void *ringlb_nl_dump_header(struct sk_buff *skb, struct netlink_callback *cb);
int ringlb_nl_put_addr(struct sk_buff *skb, int type, const __be32 *addr, unsigned int words);
int ringlb_nl_end_nest(struct sk_buff *skb, struct nlattr *nest, bool failed);
int ringlb_nl_put_service(struct sk_buff *skb, const struct ringlb_lineup *lineup);
int ringlb_nl_put_backend(struct sk_buff *skb, const struct ringlb_lineup *lineup,
			  const struct ringlb_member *member);

#endif /* _RINGLB_ENCODE_H */
