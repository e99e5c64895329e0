// SPDX-License-Identifier: GPL-2.0
#include "shared/succession.h"

#ifdef __KERNEL__
#include <linux/sort.h>
#endif

static int place_cmp(const struct ringlb_seat *a, const struct ringlb_seat *b)
{
	return ringlb_place_cmp(a->match, b->match);
}

static int match_cmp(const struct ringlb_seat *a, const struct ringlb_seat *b)
{
	return place_cmp(a, b) ?: memcmp(a->match, b->match, sizeof(*a->match));
}

static int seat_cmp(const void *left, const void *right, const void *unused)
{
	const struct ringlb_seat *const *a = left, *const *b = right;

	return match_cmp(*a, *b);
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
	if (ringlb_keeps_vip(predecessor->match, seat->match))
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

static void find_holders(struct ringlb_seats running, struct ringlb_seats staged,
			 int (*cmp)(const struct ringlb_seat *a, const struct ringlb_seat *b))
{
	for (size_t i = 0, at = 0; i < staged.count; i++) {
		while (at < running.count && cmp(running.seat[at], staged.seat[i]) < 0)
			at++;
		if (at < running.count && !cmp(running.seat[at], staged.seat[i]))
			staged.seat[i]->holder = running.seat[at];
	}
}

static bool moves_to_new_place(const struct ringlb_seat *running)
{
	return running->namesake && !running->namesake->holder;
}

static void succeed_holders(struct ringlb_seats staged, bool same_ports)
{
	for (size_t i = 0; i < staged.count; i++) {
		struct ringlb_seat *seat = staged.seat[i], *holder = seat->holder;

		if (holder && !moves_to_new_place(holder) && same_ports == !match_cmp(seat, holder))
			succeed(seat, holder);
	}
}

static bool is_behind(const struct ringlb_seat *running, const struct ringlb_seat *staged)
{
	const struct ringlb_match *a = running->match, *b = staged->match;
	int order = ringlb_site_cmp(a, b);

	return running->is_donor || order < 0 ||
	       (!order && !ringlb_ports_meet(a, b) && ringlb_place_cmp(a, b) < 0);
}

/* One pass over both, so that it stays linear. It may miss a donor among nested services. */
static void find_other_donors(struct ringlb_seats running, struct ringlb_seats staged)
{
	for (size_t i = 0, at = 0; i < staged.count; i++) {
		struct ringlb_seat *seat = staged.seat[i];

		while (at < running.count && is_behind(running.seat[at], seat))
			at++;
		if (!seat->donor && at < running.count &&
		    !ringlb_site_cmp(running.seat[at]->match, seat->match) &&
		    ringlb_ports_meet(running.seat[at]->match, seat->match))
			take_flows(seat, running.seat[at]);
	}
}

/*
 * Fills in the results of every seat, and scrambles the two arrays. Services
 * that keep both name and match affect no other, and may be left out.
 */
void ringlb_succeed(struct ringlb_seats running, struct ringlb_seats staged)
{
	size_t i;

	for (i = 0; i < staged.count; i++) {
		struct ringlb_seat *seat = staged.seat[i];

		if (seat->namesake && !match_cmp(seat, seat->namesake))
			succeed(seat, seat->namesake);
	}
	keep_unsettled(&running);
	if (!running.count)
		return;
	keep_unsettled(&staged);

	find_holders(running, staged, place_cmp);
	find_holders(running, staged, match_cmp);
	succeed_holders(staged, true);
	for (i = 0; i < staged.count; i++)
		if (staged.seat[i]->namesake &&
		    !place_cmp(staged.seat[i], staged.seat[i]->namesake))
			succeed(staged.seat[i], staged.seat[i]->namesake);
	succeed_holders(staged, false);
	for (i = 0; i < staged.count; i++)
		succeed(staged.seat[i], staged.seat[i]->namesake);
	find_other_donors(running, staged);
}

/*
 * On a service of port 80 alone, 10.0.0.1 and 10.0.0.1:80 are one endpoint.
 * Given one spelling's @port, this finds the @other's, if there is one and the
 * service still has that port after the change.
 */
bool ringlb_other_spelling(const struct ringlb_match *before, const struct ringlb_match *after,
			   u16 port, u16 *other)
{
	u16 only = ringlb_match_port(before);

	*other = port ? 0 : only;
	return only && ringlb_ports_meet(before, after) && (!port || port == only);
}
