// SPDX-License-Identifier: GPL-2.0
/*
 * The one way to change the configuration: stage, prepare aside, publish.
 * Whatever can fail is in the preparation, and only what the change names is
 * visited.
 */
#include <linux/slab.h>

#include "control/edit.h"
#include "control/prepare.h"
#include "control/publish.h"
#include "datapath/hooks.h"

int ringlb_no_memory(struct netlink_ext_ack *extack)
{
	return ringlb_fail(extack, -ENOMEM, "the kernel has no memory for this change");
}

struct ringlb_change *ringlb_change_alloc(void)
{
	struct ringlb_change *change = kzalloc(sizeof(*change), GFP_KERNEL);

	if (!change)
		return NULL;
	change->edits = RB_ROOT;
	change->revision = RINGLB_GENL_VERSION;
	INIT_LIST_HEAD(&change->vips);
	INIT_LIST_HEAD(&change->exclusive);
	return change;
}

void ringlb_change_free(struct ringlb_change *change)
{
	struct ringlb_edit *edit, *next;

	if (!change)
		return;
	rbtree_postorder_for_each_entry_safe(edit, next, &change->edits, node) {
		if (edit->lineup)
			ringlb_lineup_free(edit->lineup);
		kfree(edit);
		cond_resched();
	}
	kfree(change);
}

static int edit_cmp(struct rb_node *a, const struct rb_node *b)
{
	return strcmp(ringlb_edit_of(a)->name, ringlb_edit_of(b)->name);
}

/* On success the change owns @lineup, which is NULL for a deletion. */
int ringlb_change_stage(struct ringlb_change *change, const char *name,
			struct ringlb_lineup *lineup, struct netlink_ext_ack *extack)
{
	struct ringlb_edit *edit;

	/* Enough to replace every service with another. */
	if (change->edit_count == 2 * RINGLB_MAX_SERVICES)
		return ringlb_fail(extack, -E2BIG,
				   "a namespace holds at most 65536 services");

	/* A deletion frees memory, so a shortage is no reason to refuse it. */
	if (lineup && !ringlb_change_take(change, sizeof(*edit)))
		return ringlb_no_memory(extack);
	edit = kzalloc(sizeof(*edit), RINGLB_GFP);
	if (!edit)
		return ringlb_no_memory(extack);
	strscpy(edit->name, name, sizeof(edit->name));
	if (rb_find_add(&edit->node, &change->edits, edit_cmp)) {
		kfree(edit);
		return ringlb_fail(extack, -EEXIST,
				   "the change names one service twice");
	}
	if (change->last)
		change->memory += sizeof(*change->last) + change->last->check.length +
				  change->last->check_more.length +
				  change->last->room * sizeof(struct ringlb_member);
	edit->lineup = lineup;
	change->edit_count++;
	change->last = lineup;
	return 0;
}

/* Those that the staged services need. Publishing takes away any that are then unused. */
static int register_hooks(struct ringlb_net *rn, const struct ringlb_change *change)
{
	bool puts = false, marks = false;

	ringlb_for_each_edit(change) {
		puts |= !!edit->lineup;
		marks |= edit->lineup && edit->lineup->opts.match.fwmark;
	}
	return puts ? ringlb_hooks_register(rn, marks) : 0;
}

int ringlb_change_commit(struct ringlb_net *rn, struct ringlb_change *change,
			 bool dry_run, struct netlink_ext_ack *extack)
{
	int err;

	lockdep_assert_held(&rn->lock);

	err = ringlb_prepare(rn, change, extack);
	if (!err && !dry_run) {
		err = register_hooks(rn, change);
		if (err)
			NL_SET_ERR_MSG(extack, "the netfilter hooks could not be registered");
	}
	if (err || dry_run) {
		ringlb_abandon(change);
		return err;
	}
	ringlb_publish(rn, change);
	return 0;
}
