/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The journal says when each service's name was last in a change. A reader walks
 * it in that order, so a service that changes behind the reader is met again, and
 * the end of the walk is a consistent state. A writer asks it whether anything
 * that it is about to replace has changed since it was read.
 *
 * It has one entry for each running service, and for a limited number of deleted
 * ones. Readers hold no reference to it. All of it is under the net's lock.
 */
#ifndef _RINGLB_JOURNAL_H
#define _RINGLB_JOURNAL_H

#include <linux/list.h>
#include <linux/rbtree.h>

#include "uapi/ringlb.h"

/* The journal's order. A tick is a generation, widened so that it never wraps. */
struct ringlb_journal_key {
	u64 tick;
	char name[RINGLB_NAME_SIZE];
};

struct ringlb_journal_entry {
	struct ringlb_journal_key key;
	bool deleted;
	struct rb_node by_name;
	struct rb_node by_key;
	struct list_head node;	/* in its change; once committed, in the deletions */
};

struct ringlb_journal {
	u64 now;
	u64 limits_tick;	/* of the last change that set the limits */
	u64 forgotten;		/* deletions up to this tick may be missing */
	struct rb_root by_name;
	struct rb_root by_key;
	struct list_head deletions;	/* oldest first */
	u32 deletion_count;
};

void ringlb_journal_init(struct ringlb_journal *journal);
void ringlb_journal_free(struct ringlb_journal *journal);
u64 ringlb_journal_tick(const struct ringlb_journal *journal, u32 generation);

/* A change drafts its entries as it is staged, so that recording them cannot fail. */
int ringlb_journal_draft(struct list_head *drafts, const char *name, bool deleted);
void ringlb_journal_discard(struct list_head *drafts);
bool ringlb_journal_conflicts(const struct ringlb_journal *journal,
			      const struct list_head *drafts, u64 since);
void ringlb_journal_record(struct ringlb_journal *journal, struct list_head *drafts,
			   u32 generation);

int ringlb_journal_key_cmp(const struct ringlb_journal_key *a, const struct ringlb_journal_key *b);
struct ringlb_journal_entry *ringlb_journal_named(const struct ringlb_journal *journal,
						  const char *name);
struct ringlb_journal_entry *ringlb_journal_from(const struct ringlb_journal *journal,
						 const struct ringlb_journal_key *key);

static inline struct ringlb_journal_entry *
ringlb_journal_next(const struct ringlb_journal_entry *entry)
{
	return rb_entry_safe(rb_next(&entry->by_key), struct ringlb_journal_entry, by_key);
}

#endif /* _RINGLB_JOURNAL_H */
