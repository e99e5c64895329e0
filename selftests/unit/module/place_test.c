// SPDX-License-Identifier: GPL-2.0
/* Placement: each rule against a plain walk round the ring. */
#include "service/place.h"
#include "world.h"

#define POINTS	4000

/* The first backend clockwise from @point whose bit is set in @allowed, found the slow way. */
static struct ringlb_backend *first_of(u32 allowed, u32 point)
{
	struct ringlb_backend *best = NULL;
	u32 nearest = U32_MAX;

	for (u32 i = 0; i < BACKENDS; i++) {
		const struct ringlb_claim *claim = &lineup.members[i].claim;

		for (u32 vnode = 0; allowed & BIT(i) && vnode < claim->vnodes; vnode++) {
			u32 distance = ringlb_claim_position(claim, vnode) - point;

			if (distance < nearest) {
				nearest = distance;
				best = &backends[i];
			}
		}
	}
	return best;
}

/* Weights from 0 to 3, and some backends draining, down or standing by. Returns the usable. */
static u32 shuffle_members(u32 *up)
{
	u32 usable = 0;

	*up = 0;
	for (u32 i = 0; i < BACKENDS; i++) {
		struct ringlb_member *member = &lineup.members[i];

		member->weight = i ? get_random_u32() % 4 : 1;
		member->draining = get_random_u32() % 3 == 0;
		member->health = get_random_u32() % 3 ? RINGLB_HEALTH_UP : RINGLB_HEALTH_DOWN;
		member->backup = get_random_u32() % 5 == 0;
		*up |= member->health == RINGLB_HEALTH_UP && !member->backup ? BIT(i) : 0;
		member->usable = member->weight && !member->draining && *up & BIT(i);
		usable |= member->usable ? BIT(i) : 0;
	}
	world_rebuild();
	return usable;
}

TEST(new_flows_skip_the_unusable_and_adoption_only_the_dead_and_backups)
{
	for (u32 round = 0; round < 100; round++) {
		u32 up, usable = shuffle_members(&up);

		for (u32 i = 0; i < 20; i++) {
			u32 point = get_random_u32();
			struct ringlb_preference adopter;

			assert_ptr_equal(ringlb_place(&lineup, point), first_of(usable, point));
			assert_ptr_equal(ringlb_place_stateless(&lineup, point),
					 first_of(usable, point));
			assert_ptr_equal(ringlb_adopters(&lineup, point, &adopter, 1) ?
					 adopter.member->backend : NULL, first_of(up, point));
		}
	}
}

TEST(the_preference_list_is_the_order_in_which_backends_take_over)
{
	for (u32 round = 0; round < 100; round++) {
		struct ringlb_preference list[BACKENDS];
		u32 point = get_random_u32(), left = BIT(BACKENDS) - 1;

		assert_int_equal(ringlb_preferences(&lineup, point, list, BACKENDS), BACKENDS);
		for (u32 i = 0; i < BACKENDS; i++) {
			assert_ptr_equal(list[i].member->backend, first_of(left, point));
			left &= ~BIT(list[i].member - lineup.members);
		}
	}
}

TEST(the_count_of_open_flows_is_right_whether_or_not_it_is_gathered)
{
	for (u32 flows = 1; flows <= 300; flows++) {
		ringlb_place(&lineup, flows);
		assert_int_equal(ringlb_gauge_sum(&service.open), flows);
		assert_true(ringlb_gauge_at_most(&service.open, flows));
		assert_false(ringlb_gauge_at_most(&service.open, flows - 1));
	}
	assert_true(ringlb_gauge_read(&service.open) < 300);
	ringlb_gauge_keep_exact(&service.open, true);
	assert_int_equal(ringlb_gauge_read(&service.open), 300);
	ringlb_gauge_add(&service.open, -1);
	assert_int_equal(ringlb_gauge_read(&service.open), 299);
}

TEST(the_bound_holds_when_every_flow_has_one_point)
{
	lineup.members[3].weight = 3;
	world_rebuild();
	lineup.opts.bound = 1250;
	lineup.heeds_load = true;
	ringlb_gauge_keep_exact(&service.open, true);
	for (u32 flows = 1; flows <= POINTS; flows++) {
		const struct ringlb_backend *backend = ringlb_place(&lineup, 7);
		u32 weight = lineup.members[backend - backends].weight;

		/* ceil(1.25 * weight / 10 * flows) */
		assert_in_range(backend->open, 1, (weight * flows + 7) / 8);
	}
	assert_int_equal(ringlb_gauge_sum(&service.open), POINTS);
	assert_in_range(service.overflows, POINTS / 2, POINTS);
}

TEST(a_warming_backend_only_ever_gains_flows)
{
	static bool had[POINTS];
	u32 taken[5] = {};

	backends[0].warming = true;
	for (u32 quarter = 0; quarter <= 4; quarter++) {
		warmth = quarter * RINGLB_WARM / 4;
		for (u32 i = 0; i < POINTS; i++) {
			bool has = ringlb_place(&lineup, __hash_32(i)) == &backends[0];

			assert_true(has || !had[i]);
			had[i] = has;
			taken[quarter] += has;
		}
	}
	assert_int_equal(taken[0], 0);
	assert_in_range(taken[2], taken[4] * 2 / 5, taken[4] * 3 / 5 + 1);
	assert_in_range(taken[4], POINTS / BACKENDS / 2, 2 * POINTS / BACKENDS);
}

TEST(a_cold_backend_serves_when_no_other_can)
{
	for (u32 i = 1; i < BACKENDS; i++)
		lineup.members[i].usable = false;
	world_rebuild();
	backends[0].warming = true;
	warmth = 0;
	assert_ptr_equal(ringlb_place(&lineup, get_random_u32()), &backends[0]);
}

TEST(a_backend_at_its_cap_is_passed_over_whatever_the_bound)
{
	for (u32 bound = 0; bound <= RINGLB_BOUND_UNIT; bound += RINGLB_BOUND_UNIT) {
		u32 room = 0;

		lineup.opts.bound = bound;
		lineup.heeds_load = true;
		for (u32 i = 0; i < BACKENDS; i++) {
			lineup.members[i].max_flows = backends[i].open + 1 + i * i;
			room += 1 + i * i;
		}
		while (room--)
			assert_non_null(ringlb_place(&lineup, get_random_u32()));
		assert_null(ringlb_place(&lineup, get_random_u32()));
		for (u32 i = 0; i < BACKENDS; i++)
			assert_int_equal(backends[i].open, lineup.members[i].max_flows);
	}
}
