/* SPDX-License-Identifier: GPL-2.0 */
/* What a change holds for each service that it names, as its three steps share it. */
#ifndef _RINGLB_EDIT_H
#define _RINGLB_EDIT_H

#include "control/change.h"
#include "service/memory.h"
#include "shared/succession.h"

struct ringlb_edit {
	struct rb_node node;
	char name[RINGLB_NAME_SIZE];
	struct ringlb_lineup *lineup;	/* NULL to delete the service */
	struct ringlb_service *running;	/* that has the name now */
	struct ringlb_seat before;	/* of running */
	struct ringlb_seat after;	/* of lineup */
};

static inline struct ringlb_edit *ringlb_edit_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct ringlb_edit, node);
}

/* A change can name every service, so each turn may yield the CPU. */
static inline struct ringlb_edit *ringlb_edit_next(const struct ringlb_edit *edit)
{
	cond_resched();
	return ringlb_edit_of(rb_next(&edit->node));
}

/* The body has each in turn as "edit". */
#define ringlb_for_each_edit(change) \
	for (struct ringlb_edit *edit = ringlb_edit_of(rb_first(&(change)->edits)); edit; \
	     edit = ringlb_edit_next(edit))

/* Counts @more bytes to the change, if the host can spare them. */
static inline bool ringlb_change_take(struct ringlb_change *change, u64 more)
{
	if (!ringlb_memory_allows(change->memory, more))
		return false;
	change->memory += more;
	return true;
}

#endif /* _RINGLB_EDIT_H */
