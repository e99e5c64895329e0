// SPDX-License-Identifier: GPL-2.0
#include "shared/succession.h"

#ifdef __KERNEL__
#include <linux/sort.h>
#endif

static int place_cmp(const struct ringlb_seat *a, const struct ringlb_seat *b)
{
	return ringlb_addr_cmp(&a->addr, &b->addr) ?: (int)a->span.first - (int)b->span.first;
}

static int seat_cmp(const void *left, const void *right, const void *unused)
{
	const struct ringlb_seat *const *a = left, *const *b = right;

	return place_cmp(*a, *b);
}

static void take_flows(struct ringlb_seat *seat, struct ringlb_seat *donor)
{
	seat->donor = donor;
	donor->is_donor = true;
}

static void succeed(struct ringlb_seat *seat, struct ringlb_seat *predecessor)
{
	if (seat->predecessor || !predecessor || predecessor->is_predecessor)
		return;
	seat->predecessor = predecessor;
	predecessor->is_predecessor = true;
	if (ringlb_seats_share_vip(seat, predecessor))
		take_flows(seat, predecessor);
}

/* Drops the seats that are settled, and sorts the rest by place. */
static void keep_unsettled(struct ringlb_seats *seats)
{
	size_t kept = 0;

	for (size_t i = 0; i < seats->count; i++)
		if (!seats->seat[i]->predecessor && !seats->seat[i]->is_predecessor)
			seats->seat[kept++] = seats->seat[i];
	seats->count = kept;
	sort_r(seats->seat, kept, sizeof(struct ringlb_seat *), seat_cmp, NULL, NULL);
}

static void find_holders(struct ringlb_seats running, struct ringlb_seats staged)
{
	for (size_t i = 0, at = 0; i < staged.count; i++) {
		while (at < running.count && place_cmp(running.seat[at], staged.seat[i]) < 0)
			at++;
		if (at < running.count && !place_cmp(running.seat[at], staged.seat[i]))
			staged.seat[i]->holder = running.seat[at];
	}
}

static bool moves_to_new_place(const struct ringlb_seat *running)
{
	return running->namesake && !running->namesake->holder;
}

/* Negative if all of @a's ports come before @b's, and 0 if they share one. */
static int ports_cmp(const struct ringlb_seat *a, const struct ringlb_seat *b)
{
	return ringlb_addr_cmp(&a->addr, &b->addr) ?:
	       (a->span.first > b->span.last) - (a->span.last < b->span.first);
}

static void find_other_donors(struct ringlb_seats running, struct ringlb_seats staged)
{
	for (size_t i = 0, at = 0; i < staged.count; i++) {
		struct ringlb_seat *seat = staged.seat[i];

		while (at < running.count &&
		       (running.seat[at]->is_donor || ports_cmp(running.seat[at], seat) < 0))
			at++;
		if (!seat->donor && at < running.count && !ports_cmp(running.seat[at], seat))
			take_flows(seat, running.seat[at]);
	}
}

/*
 * Fills in the results of every seat, and scrambles the two arrays. Services
 * that keep both name and place affect no other, and may be left out.
 */
void ringlb_succeed(struct ringlb_seats running, struct ringlb_seats staged)
{
	size_t i;

	for (i = 0; i < staged.count; i++) {
		struct ringlb_seat *seat = staged.seat[i];

		if (seat->namesake && !place_cmp(seat, seat->namesake))
			succeed(seat, seat->namesake);
	}
	keep_unsettled(&running);
	if (!running.count)
		return;
	keep_unsettled(&staged);

	find_holders(running, staged);
	for (i = 0; i < staged.count; i++)
		if (staged.seat[i]->holder && !moves_to_new_place(staged.seat[i]->holder))
			succeed(staged.seat[i], staged.seat[i]->holder);
	for (i = 0; i < staged.count; i++)
		succeed(staged.seat[i], staged.seat[i]->namesake);
	find_other_donors(running, staged);
}

/*
 * On a service of port 80 alone, 10.0.0.1 and 10.0.0.1:80 are one endpoint.
 * Given one spelling's @port, this finds the @other's, if there is one and the
 * service still has that port after the change.
 */
bool ringlb_other_spelling(struct ringlb_span before, struct ringlb_span after, u16 port,
			   u16 *other)
{
	u16 only = (u16)before.first;

	*other = port ? 0 : only;
	return before.first == before.last && ringlb_spans_meet(before, after) &&
	       (!port || port == only);
}
