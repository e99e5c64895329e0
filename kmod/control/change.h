/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_CHANGE_H
#define _RINGLB_CHANGE_H

#include "control/rules.h"
#include "service/derive.h"
#include "service/lineup.h"

/* Services to put and to delete, all at once. */
struct ringlb_change {
	struct rb_root edits;		/* by name */
	u32 edit_count;
	struct ringlb_lineup *last;	/* takes further backends */
	u64 memory;			/* roughly, in bytes, that it has taken */

	/* Set at the commit. */
	u8 revision;			/* of the client */
	u32 flow_limit;
	u64 ring_limit;
	struct list_head vips;		/* hosts whose ports change; held */
	struct list_head exclusive;	/* hosts whose exclusive ports change */
};

int ringlb_no_memory(struct netlink_ext_ack *extack);

struct ringlb_change *ringlb_change_alloc(void);
int ringlb_change_stage(struct ringlb_change *change, const char *name,
			struct ringlb_lineup *lineup, struct netlink_ext_ack *extack);
int ringlb_change_commit(struct ringlb_net *rn, struct ringlb_change *change,
			 bool dry_run, struct netlink_ext_ack *extack);
void ringlb_change_free(struct ringlb_change *change);

#endif /* _RINGLB_CHANGE_H */
