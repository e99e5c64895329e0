// SPDX-License-Identifier: GPL-2.0
#include "shared/nesting.h"

#ifdef __KERNEL__
#include <linux/sort.h>
#endif

/* Returns how many stakes @match has, and writes them unless @stakes is NULL. */
size_t ringlb_stakes_of(const struct ringlb_match *match, void *service,
			struct ringlb_stake *stakes)
{
	struct ringlb_span span;
	unsigned int count;
	u32 breadth = 0;

	for (count = 0; ringlb_match_span(match, 0, count, &span); count++)
		breadth += span.last - span.first + 1;
	for (unsigned int i = 0; stakes && ringlb_match_span(match, 0, i, &span); i++)
		stakes[i] = (struct ringlb_stake){ match, service, span, breadth };
	return count;
}

/* An outer stake comes before those inside it. */
static int stake_cmp(const void *left, const void *right, const void *unused)
{
	const struct ringlb_stake *a = left, *b = right;

	return ringlb_site_cmp(a->match, b->match) ?: (int)a->span.first - (int)b->span.first ?:
	       (int)b->breadth - (int)a->breadth;
}

static bool lies_inside(const struct ringlb_match *inner, const struct ringlb_match *outer)
{
	const struct ringlb_port_range *around = outer->range, *end = around + outer->range_count;

	for (unsigned int i = 0; i < inner->range_count; i++) {
		while (around < end && around->last < inner->range[i].last)
			around++;
		if (around == end || around->first > inner->range[i].first)
			return false;
	}
	return !(inner->protocols & ~outer->protocols);
}

/* Sorts them by site and first port, and fills in their results. False if any has a rival. */
bool ringlb_stakes_nest(struct ringlb_stake *stakes, size_t count)
{
	const struct ringlb_stake *open = NULL;
	bool nested = true;

	sort_r(stakes, count, sizeof(*stakes), stake_cmp, NULL, NULL);
	for (size_t i = 0; i < count; i++) {
		struct ringlb_stake *stake = &stakes[i];

		if (open && ringlb_site_cmp(open->match, stake->match))
			open = NULL;
		while (open && open->span.last < stake->span.first)
			open = open->outer;
		if (open && (stake->breadth == open->breadth ||
			     !lies_inside(stake->match, open->match))) {
			stake->rival = open;
			nested = false;
		} else {
			stake->outer = open;
			open = stake;
		}
		cond_resched();
	}
	return nested;
}
