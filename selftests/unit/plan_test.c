// SPDX-License-Identifier: GPL-2.0
/* What a plan finds different, and what it says will move. */
#include <math.h>

#include "naive.h"
#include "ring/movement.h"
#include "ring/nearby.h"
#include "unit.h"

#define WEB	"service web tcp 192.0.2.1:80 "
#define POOL	"\nbackend 10.0.0.1\nbackend 10.0.0.2\nbackend 10.0.0.3"
#define KEYS	100000
#define ROUNDS	200

static struct plan plan_between(const struct config *before, struct config *after)
{
	struct plan plan;

	plan_make(&plan, before, after);
	keep(plan.changes);
	return plan;
}

static struct plan plan_of(const char *before, const char *after)
{
	return plan_between(config_of(before), config_of(after));
}

static struct movement movement_of(const struct plan *plan)
{
	struct movement movement;

	movement_measure(&movement, plan->changes, SIZE_MAX);
	if (movement.transfers)
		keep(movement.transfers);
	return movement;
}

TEST(a_plan_names_each_kind_of_change)
{
	struct plan plan = plan_of("service gone tcp 192.0.2.1:1\n"
				   "service old tcp 192.0.2.1:2\n"
				   "service same tcp 192.0.2.1:3" POOL "\n"
				   "service tuned tcp 192.0.2.1:4\n"
				   "service weighed tcp 192.0.2.1:5" POOL,
				   "service added udp 192.0.2.1:1\n"
				   "service new tcp 192.0.2.1:2\n"
				   "service same tcp 192.0.2.1:3 vnodes 1024" POOL " weight 1\n"
				   "service tuned tcp 192.0.2.1:4 announce on\n"
				   "service weighed tcp 192.0.2.1:5" POOL " weight 2");
	static const enum change_kind kinds[] = {
		CHANGE_ADDED, CHANGE_RENAMED, CHANGE_NONE, CHANGE_CHANGED, CHANGE_CHANGED,
		CHANGE_DELETED
	};

	assert_int_equal(plan.count, ARRAY_SIZE(kinds));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		assert_int_equal(plan.changes[i].kind, kinds[i]);
	assert_string_equal(plan.changes[1].before->name, "old");
	assert_string_equal(plan.changes[5].before->name, "gone");
}

TEST(a_name_that_lives_on_is_not_renamed)
{
	struct plan plan = plan_of("service b tcp 192.0.2.1:1",
				   "service a tcp 192.0.2.1:1\nservice b tcp 192.0.2.1:2");

	assert_int_equal(plan.changes[0].kind, CHANGE_ADDED);
	assert_int_equal(plan.changes[1].kind, CHANGE_CHANGED);
}

TEST(names_that_change_places_are_renames)
{
	struct plan plan = plan_of("service a tcp 192.0.2.1:1" POOL " state draining\n"
				   "service b tcp 192.0.2.2:1" POOL,
				   "service a tcp 192.0.2.2:1" POOL "\n"
				   "service b tcp 192.0.2.1:1" POOL);

	assert_int_equal(plan.count, 2);
	for (size_t i = 0; i < 2; i++) {
		assert_int_equal(plan.changes[i].kind, CHANGE_RENAMED);
		assert_false(plan.changes[i].frees_name);
	}
	assert_int_equal(plan.changes[0].after->backends[2].state, RINGLB_STATE_ACTIVE);
	assert_int_equal(plan.changes[1].after->backends[2].state, RINGLB_STATE_DRAINING);
	assert_near(movement_of(&plan).moved, 0, 0);
}

TEST(a_respelled_backend_is_the_same_one_in_a_new_place_on_the_ring)
{
	/* Port 70 sorts between the two spellings. */
	static const char *const files[] = {
		WEB "\nbackend 10.0.0.1\nbackend 10.0.0.1:70 weight 0",
		WEB "\nbackend 10.0.0.1:80\nbackend 10.0.0.1:70 weight 0",
	};
	struct plan plan;

	for (size_t from = 0; from < 2; from++) {
		size_t pairs = 0, differing = 0;

		plan = plan_of(files[from], files[!from]);
		for_each_pair(pair, plan.changes) {
			assert_true(pair.before && same_backend(pair.before, pair.after));
			assert_ptr_equal(pair.before, &plan.changes->before->backends[pair.from]);
			pairs++;
			differing += pairing_differs(&pair);
		}
		assert_int_equal(pairs, 2);
		assert_int_equal(differing, 1);
		assert_near(movement_of(&plan).moved, 0, 0);
	}

	/* It gives up half of its third of the space, and gains as much elsewhere. */
	plan = plan_of(WEB POOL, WEB POOL ":80");
	assert_near(movement_of(&plan).moved, 1.0 / 3, 0.05);
	assert_near(movement_of(&plan).between_unchanged, 0, 0);
}

TEST(only_the_services_one_port_is_another_spelling)
{
	static const char *const rows[][2] = {
		{ WEB POOL " state draining", WEB POOL ":81" },
		{ WEB POOL " state draining", WEB POOL "\nbackend 10.0.0.3:80" },
		{ WEB POOL " state draining", "service web tcp 192.0.2.1:81" POOL ":81" },
		{ "service web tcp 192.0.2.1:80-90" POOL " state draining", WEB POOL ":80" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct service *after = plan_of(rows[i][0], rows[i][1]).changes->after;

		assert_false(after->backends[after->count - 1].respelled);
		assert_int_equal(after->backends[after->count - 1].state, RINGLB_STATE_ACTIVE);
	}
}

TEST(max_flows_on_a_line_of_its_own_is_for_the_table)
{
	struct config *config = config_of(WEB "max-flows 7\nmax-flows 9");

	assert_int_equal(config->services->options.max_flows, 7);
	assert_int_equal(config->limits.max_flows, 9);
	assert_string_equal(text_of_config(config), "max-flows 9\n\n" WEB "max-flows 7\n");
	assert_false(plan_of(WEB, WEB "max-flows none").differs);
}

TEST(limits_are_part_of_a_plan)
{
	assert_true(plan_of("max-flows 5", "\n").differs);
	assert_true(plan_of("max-ring-memory 1M", "max-ring-memory 2M").differs);
	assert_false(plan_of("max-flows auto\nmax-ring-memory 1M", "max-ring-memory 1024K").differs);
}

TEST(a_file_that_gives_no_state_does_not_undo_a_drain)
{
	struct plan moved = plan_of(WEB POOL " state draining", "service web tcp 192.0.2.9:80" POOL);
	const struct backend *drained = &moved.changes->after->backends[2];

	assert_false(plan_of(WEB POOL " state draining", WEB POOL).differs);
	assert_true(plan_of(WEB POOL " state draining", WEB POOL " state active").differs);
	/* The kernel would forget the drain of a service that moves, so it is told. */
	assert_true(drained->state == RINGLB_STATE_DRAINING && drained->restates);
}

TEST(a_service_that_starts_or_stops_serving_moves_everything)
{
	static const struct {
		const char *before, *after;
		double moved;
	} rows[] = {
		{ "\n", WEB POOL, 1 }, { WEB POOL, "\n", 1 }, { WEB, WEB POOL, 1 },
		{ WEB "\nbackend 10.0.0.1", WEB "\nbackend 10.0.0.1 weight 0", 1 },
		{ "\n", WEB, 0 }, { WEB POOL, WEB "fastpath on" POOL, 0 },
		{ WEB POOL, "service www tcp 192.0.2.1:80-90" POOL, 0 },
		{ WEB POOL, WEB POOL " id 10.0.0.3", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct plan plan = plan_of(rows[i].before, rows[i].after);

		assert_near(movement_of(&plan).moved, rows[i].moved, 0);
	}
}

/* Each stretch that ends at a vnode of either ring has one owner in each. */
static double naive_moved(const struct naive *before, const struct naive *after)
{
	struct naive both = { .count = before->count + after->count };
	double points = 0;

	both.marks = keep(allocate(both.count, sizeof(struct mark)));
	memcpy(both.marks, before->marks, before->count * sizeof(struct mark));
	memcpy(both.marks + before->count, after->marks, after->count * sizeof(struct mark));
	for (size_t i = 0; i < both.count; i++) {
		u32 end = both.marks[i].position;
		u64 size = HASH_SPACE;

		for (size_t j = 0; j < both.count; j++) {
			u32 gap = end - both.marks[j].position;

			if (gap ? gap < size : j < i)
				size = gap;
		}
		if (!same_backend(naive_owner(before, end), naive_owner(after, end)))
			points += (double)size;
	}
	return points / HASH_SPACE;
}

static void change_at_random(struct service *service)
{
	struct backend *backend = &service->backends[random_below(service->count)];

	switch (random_below(5)) {
	case 0:
		add_random_backend(service);
		break;
	case 1:
		service_remove(service, backend);
		break;
	case 2:
		backend->weight = random_below(8);
		break;
	case 3:
		strcpy(backend->id, "renamed");
		break;
	default:
		backend->state = !backend->state;
		backend->sets_state = true;
	}
}

TEST(what_moves_is_exact_and_never_between_unchanged_backends)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct config *before = random_config(), *after = config_of(text_of_config(before));
		struct naive old_ring, new_ring;
		struct movement movement;
		double transferred = 0;
		struct plan plan;

		change_at_random(after->services);
		plan = plan_between(before, after);
		movement = movement_of(&plan);
		old_ring = naive_make(before->services);
		new_ring = naive_make(after->services);
		assert_near(movement.moved, naive_moved(&old_ring, &new_ring), 0);
		assert_near(movement.between_unchanged, 0, 0);

		for (size_t i = 0; i < movement.count; i++)
			transferred += movement.transfers[i].share;
		if (service_taking_weight(before->services) && service_taking_weight(after->services))
			assert_near(transferred, movement.moved, 0);
	}
}

/* A sum that tells who gives how much to whom. */
static void sum_arc(const struct backend *from, const struct backend *to, u64 points, void *sum)
{
	if (!same_backend(from, to))
		*(u64 *)sum += points * jhash_3words(from->at.address.word[0], to->at.address.word[0], 0, 0);
}

static void assert_nearby_arcs_suffice(const struct change *change)
{
	bool *unchanged = keep(allocate(change->before->count, sizeof(bool)));
	struct mapping before, after;
	u64 whole = 0, nearby = 0;

	for_each_pair(pair, change)
		if (!pairing_differs(&pair))
			unchanged[pair.from] = true;
	mapping_build(&before, change->before);
	mapping_build(&after, change->after);
	for_each_overlap(overlap, &before, &after)
		sum_arc(overlap.before.owner, overlap.after.owner, overlap.end - overlap.start, &whole);
	mapping_free(&before);
	mapping_free(&after);

	assert_true(nearby_arcs(change, unchanged, sum_arc, &nearby));
	assert_int_equal(nearby, whole);
}

TEST(a_small_change_is_measured_exactly_without_whole_rings)
{
	for (int round = 0; round < ROUNDS; round++) {
		/* Only a large ring has ties. */
		struct config *before = equal_backends(250, round % 100 ? 1 + random_below(3) : 5000);
		struct config *after;

		before->services->options.mode = RINGLB_MODE_IPIP;
		before->services->options.seed = random_word();
		after = config_of(text_of_config(before));
		change_at_random(after->services);
		if (round % 100 == 0)
			after->services->backends[100].weight = 3;
		assert_nearby_arcs_suffice(plan_between(before, after).changes);
	}
}

TEST(a_replacement_takes_over_exactly_the_place_of_its_id)
{
	struct plan plan = plan_of(WEB POOL, WEB "\nbackend 10.0.0.1\nbackend 10.0.0.2\n"
					     "backend 10.9.9.9 id 10.0.0.3");
	double *shares = keep(service_shares(plan.changes->before));
	struct movement movement = movement_of(&plan);

	assert_int_equal(movement.count, 1);
	assert_string_equal(endpoint_text(&movement.transfers->from->at).s, "10.0.0.3");
	assert_string_equal(endpoint_text(&movement.transfers->to->at).s, "10.9.9.9");
	assert_near(movement.moved, shares[2], 0);
}

TEST(deleting_a_backend_that_is_down_moves_nothing)
{
	struct config *running = config_of(WEB "check tcp" POOL);
	struct plan plan;

	running->services->backends[2].status.health = RINGLB_HEALTH_DOWN;
	running->services->backends[1].status.health = RINGLB_HEALTH_DOWN;
	plan = plan_between(running, config_of(WEB "check tcp\nbackend 10.0.0.1\nbackend 10.0.0.2"));
	assert_near(movement_of(&plan).moved, 0, 0);
}

/* Sends real keys through both rings. 10.0.0.3 is the one backend that may have changed. */
static struct movement sample(const struct change *change)
{
	struct endpoint client = endpoint_of("198.51.100.1:1"), third = endpoint_of("10.0.0.3");
	struct movement movement = {};
	struct mapping before, after;

	mapping_build(&before, change->before);
	mapping_build(&after, change->after);
	for (int i = 0; i < KEYS; i++) {
		const struct backend *from, *to;

		client.address.word[0] = random_word();
		from = mapping_owner(&before, service_point(change->before, &client, 80));
		to = mapping_owner(&after, service_point(change->after, &client, 80));
		if (same_backend(from, to))
			continue;
		movement.moved += 1.0 / KEYS;
		if (endpoint_compare(&from->at, &third) && endpoint_compare(&to->at, &third))
			movement.between_unchanged += 1.0 / KEYS;
	}
	mapping_free(&before);
	mapping_free(&after);
	return movement;
}

TEST(a_new_seed_hash_vnodes_or_address_moves_what_keys_do)
{
	static const char *const rows[][2] = {
		{ "seed", WEB "seed 1" POOL " weight 3" },
		{ "hash", WEB "hash source" POOL " weight 3" },
		{ "vnodes", WEB "vnodes 300" POOL " weight 3" },
		{ "address", "service web tcp 192.0.2.2:80" POOL " weight 3" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct plan plan = plan_of(WEB POOL, rows[i][1]);
		struct movement planned = movement_of(&plan), sampled = sample(plan.changes);

		assert_string_equal(planned.cause, rows[i][0]);
		assert_near(planned.moved, sampled.moved, 2.5 / sqrt(KEYS));
		assert_near(planned.between_unchanged, sampled.between_unchanged, 2.5 / sqrt(KEYS));
		assert_true(planned.between_unchanged > 0.05);
	}
}
