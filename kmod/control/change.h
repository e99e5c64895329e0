/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_CHANGE_H
#define _RINGLB_CHANGE_H

#include <linux/netlink.h>

#include "service/backend.h"

/* What a socket has staged. */
struct ringlb_change {
	struct list_head node;
	const struct sock *sk;		/* only compared */
	u32 portid;
	u32 messages;
	struct rb_root edits;		/* by name */
	u32 edit_count;
	struct ringlb_lineup *last;	/* takes further backends */

	/* Set at the commit. */
	u32 flow_limit;
	u64 ring_limit;
	struct list_head vips;		/* hosts whose ports change */
};

/* @text must be a literal. */
#define ringlb_fail(extack, err, text) ({ NL_SET_ERR_MSG(extack, text); (err); })

int ringlb_no_memory(struct netlink_ext_ack *extack);

struct ringlb_change *ringlb_change_alloc(void);
int ringlb_change_stage(struct ringlb_change *change, const char *name,
			struct ringlb_lineup *lineup, struct netlink_ext_ack *extack);
int ringlb_change_commit(struct ringlb_net *rn, struct ringlb_change *change,
			 bool dry_run, struct netlink_ext_ack *extack);
void ringlb_change_publish(struct ringlb_lineup *lineup);
void ringlb_change_free(struct ringlb_change *change);

int ringlb_check_options(const struct ringlb_options *opts,
			 struct netlink_ext_ack *extack);
int ringlb_check_member(const struct ringlb_lineup *lineup,
			const struct ringlb_member *member,
			struct netlink_ext_ack *extack);
int ringlb_check_neighbours(const struct ringlb_backend *backend,
			    struct netlink_ext_ack *extack);

#endif /* _RINGLB_CHANGE_H */
