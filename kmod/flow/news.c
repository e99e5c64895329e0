// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "flow/news.h"

/* 16 MiB, if the daemon stops reading. */
#define MAX_NEWS	131072

struct item {
	struct list_head node;
	struct ringlb_record record;
};

/* With BH off. False if there is no room. */
bool ringlb_news_post(struct ringlb_net *rn, const struct ringlb_record *record)
{
	struct ringlb_news *news = &rn->news;
	struct item *item;

	if (READ_ONCE(news->count) >= MAX_NEWS)
		return false;
	item = kmalloc(sizeof(*item), GFP_ATOMIC | __GFP_NOWARN);
	if (!item)
		return false;
	item->record = *record;

	spin_lock(&news->lock);
	list_add_tail(&item->node, &news->items);
	WRITE_ONCE(news->count, news->count + 1);
	spin_unlock(&news->lock);
	return true;
}

/* False if there is none. */
bool ringlb_news_take(struct ringlb_net *rn, struct ringlb_record *record)
{
	struct ringlb_news *news = &rn->news;
	struct item *item;

	spin_lock_bh(&news->lock);
	item = list_first_entry_or_null(&news->items, struct item, node);
	if (item) {
		list_del(&item->node);
		WRITE_ONCE(news->count, news->count - 1);
	}
	spin_unlock_bh(&news->lock);

	if (!item)
		return false;
	*record = item->record;
	kfree(item);
	return true;
}

/* Sharing is off, so no more are coming. */
void ringlb_news_clear(struct ringlb_net *rn)
{
	struct ringlb_record record;

	while (ringlb_news_take(rn, &record))
		cond_resched();
}
