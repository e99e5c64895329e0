/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's side of the protocol that uapi/ringlb.h describes. */
#ifndef _RINGLB_NETLINK_H
#define _RINGLB_NETLINK_H

#include <net/genetlink.h>

#include "control/journal.h"
#include "service/service.h"

/* What the protocol keeps for each namespace. */
struct ringlb_control {
	struct ringlb_net *rn;
	struct delayed_work lapse_work;

	/* Under the net's lock. */
	struct ringlb_journal journal;
	u64 promised_until;		/* jiffies; so long the daemon checks at once */
	u32 epoch;			/* the last that a backend was given */

	struct mutex stage_lock;	/* the stages, and what they hold; taken alone */
	struct list_head stages;
};

extern struct genl_family ringlb_family;

int ringlb_netlink_init(void);
void ringlb_netlink_exit(void);
struct ringlb_control *ringlb_control(const struct net *net);
void ringlb_nl_get_addr(struct ringlb_addr *addr, const struct nlattr *attr);
struct ringlb_lineup *ringlb_nl_get_service(struct genl_info *info);
int ringlb_nl_get_request(struct genl_info *info, const struct ringlb_match *match,
			  struct ringlb_tuple *request);
int ringlb_nl_get_backend(struct nlattr **tb, struct ringlb_member *member,
			  const struct nlattr *nest, struct netlink_ext_ack *extack);

#endif /* _RINGLB_NETLINK_H */
