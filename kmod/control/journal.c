// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/slab.h>

#include "control/journal.h"

#define MAX_DELETIONS	4096

#define entry_of(node, tree)	rb_entry_safe(node, struct ringlb_journal_entry, tree)

/* A namespace starts at generation 1. */
void ringlb_journal_init(struct ringlb_journal *journal)
{
	*journal = (struct ringlb_journal){ .now = 1, .by_name = RB_ROOT, .by_key = RB_ROOT };
	INIT_LIST_HEAD(&journal->deletions);
}

void ringlb_journal_free(struct ringlb_journal *journal)
{
	struct ringlb_journal_entry *entry, *next;

	rbtree_postorder_for_each_entry_safe(entry, next, &journal->by_name, by_name)
		kfree(entry);
}

/* The last tick that had this generation; 0, before all others, if none has. */
u64 ringlb_journal_tick(const struct ringlb_journal *journal, u32 generation)
{
	u32 age = (u32)journal->now - generation;

	return generation && age < journal->now ? journal->now - age : 0;
}

int ringlb_journal_key_cmp(const struct ringlb_journal_key *a, const struct ringlb_journal_key *b)
{
	if (a->tick != b->tick)
		return a->tick < b->tick ? -1 : 1;
	return strcmp(a->name, b->name);
}

static int name_cmp(const void *name, const struct rb_node *node)
{
	return strcmp(name, entry_of(node, by_name)->key.name);
}

static bool name_less(struct rb_node *a, const struct rb_node *b)
{
	return name_cmp(entry_of(a, by_name)->key.name, b) < 0;
}

static bool key_less(struct rb_node *a, const struct rb_node *b)
{
	return ringlb_journal_key_cmp(&entry_of(a, by_key)->key, &entry_of(b, by_key)->key) < 0;
}

/* Matches every entry from @key on. */
static int from_cmp(const void *key, const struct rb_node *node)
{
	return ringlb_journal_key_cmp(key, &entry_of(node, by_key)->key) > 0;
}

struct ringlb_journal_entry *ringlb_journal_named(const struct ringlb_journal *journal,
						  const char *name)
{
	return entry_of(rb_find(name, &journal->by_name, name_cmp), by_name);
}

/* The first entry that is at @key or after it. */
struct ringlb_journal_entry *ringlb_journal_from(const struct ringlb_journal *journal,
						 const struct ringlb_journal_key *key)
{
	return entry_of(rb_find_first(key, &journal->by_key, from_cmp), by_key);
}

int ringlb_journal_draft(struct list_head *drafts, const char *name, bool deleted)
{
	struct ringlb_journal_entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL);

	if (!entry)
		return -ENOMEM;
	strscpy(entry->key.name, name, sizeof(entry->key.name));
	entry->deleted = deleted;
	list_add_tail(&entry->node, drafts);
	return 0;
}

void ringlb_journal_discard(struct list_head *drafts)
{
	struct ringlb_journal_entry *entry, *next;

	list_for_each_entry_safe(entry, next, drafts, node)
		kfree(entry);
	INIT_LIST_HEAD(drafts);
}

/* Whether one of these names has, or may have, been in a change after @since. */
bool ringlb_journal_conflicts(const struct ringlb_journal *journal,
			      const struct list_head *drafts, u64 since)
{
	const struct ringlb_journal_entry *draft, *entry;

	list_for_each_entry(draft, drafts, node) {
		entry = ringlb_journal_named(journal, draft->key.name);
		if ((entry ? entry->key.tick : journal->forgotten) > since)
			return true;
		cond_resched();
	}
	return false;
}

static void erase(struct ringlb_journal *journal, struct ringlb_journal_entry *entry)
{
	rb_erase(&entry->by_name, &journal->by_name);
	rb_erase(&entry->by_key, &journal->by_key);
	list_del(&entry->node);
	journal->deletion_count -= entry->deleted;
	kfree(entry);
}

static void add_deletion(struct ringlb_journal *journal, struct ringlb_journal_entry *entry)
{
	struct ringlb_journal_entry *oldest;

	list_add_tail(&entry->node, &journal->deletions);
	if (++journal->deletion_count <= MAX_DELETIONS)
		return;
	oldest = list_first_entry(&journal->deletions, struct ringlb_journal_entry, node);
	journal->forgotten = oldest->key.tick;
	erase(journal, oldest);
}

/* Takes over the drafts of the change that has just been published as @generation. */
void ringlb_journal_record(struct ringlb_journal *journal, struct list_head *drafts,
			   u32 generation)
{
	struct ringlb_journal_entry *entry, *next, *old;

	journal->now += generation - (u32)journal->now;
	list_for_each_entry_safe(entry, next, drafts, node) {
		old = ringlb_journal_named(journal, entry->key.name);
		if (old)
			erase(journal, old);
		entry->key.tick = journal->now;
		rb_add(&entry->by_name, &journal->by_name, name_less);
		rb_add(&entry->by_key, &journal->by_key, key_less);
		list_del_init(&entry->node);
		if (entry->deleted)
			add_deletion(journal, entry);
		cond_resched();
	}
}
