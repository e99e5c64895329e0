// SPDX-License-Identifier: GPL-2.0
/* The ring against its definition: fixed vectors, and properties over random services. */
#include <math.h>

#include "naive.h"
#include "ring/mapping.h"
#include "unit.h"

#define ROUNDS	200

static void check_vector(const struct config *config, char *line)
{
	char *word[6];
	const struct service *service;
	struct mapping mapping;
	struct endpoint client;
	u32 point;

	for (size_t i = 0; i < ARRAY_SIZE(word); i++)
		word[i] = strsep(&line, " ");
	service = config_find(config, word[1]);
	client = endpoint_of(word[2]);
	point = service_point(service, &client, strtoul(word[3], NULL, 10));
	assert_int_equal(point, strtoul(word[4], NULL, 10));

	mapping_build(&mapping, service);
	assert_string_equal(endpoint_text(&mapping_owner(&mapping, point)->at).s, word[5]);
	mapping_free(&mapping);
}

TEST(fixed_vectors_hold)
{
	char *text = slurp(fixture_path("vectors.txt")), *services = format("%s", text), *line;
	const struct config *config;
	size_t checked = 0;

	for (char *vector = services; (vector = strstr(vector, "\nvector "));)
		*++vector = '#';
	config = config_of(services);
	while ((line = strsep(&text, "\n"))) {
		if (strncmp(line, "vector ", strlen("vector ")) != 0)
			continue;
		check_vector(config, line);
		checked++;
	}
	assert_true(checked > 100);
}

TEST(identities_are_canonical_text)
{
	static const char *const rows[][2] = {
		{ "10.0.0.1", "10.0.0.1" },
		{ "255.0.10.100:65535", "255.0.10.100:65535" },
		{ "[2001:DB8:0:0:0:0:0:0001]:80", "[2001:db8::1]:80" },
		{ "[2001:db8::1]", "2001:db8::1" },
		{ "2001:db8::1:2:3:4:5", "2001:db8:0:1:2:3:4:5" },
		{ "2001:db8:0:0:1::1", "2001:db8::1:0:0:1" },
		{ "2001::1:0:0:0:1", "2001:0:0:1::1" },
		{ "1:0:0:0:0:0:0:0", "1::" },
		{ "::10.0.0.1", "::a00:1" },
		{ "::", "::" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct endpoint at = endpoint_of(rows[i][0]);

		assert_string_equal(endpoint_text(&at).s, rows[i][1]);
	}
}

static void assert_same_owner(const struct mapping *mapping, const struct naive *naive, u32 point)
{
	assert_ptr_equal(mapping_owner(mapping, point), naive_owner(naive, point));
}

TEST(owners_match_the_naive_ring_at_every_edge)
{
	for (int round = 0; round < ROUNDS; round++) {
		const struct service *service = random_config()->services;
		struct naive naive = naive_make(service);
		struct mapping mapping;

		mapping_build(&mapping, service);
		for (size_t i = 0; i < naive.count; i++)
			for (u32 near = 0; near < 3; near++)
				assert_same_owner(&mapping, &naive, naive.marks[i].position + near - 1);
		for (u32 slot = 0; slot < 256; slot++) {
			assert_same_owner(&mapping, &naive, slot << 24);
			assert_same_owner(&mapping, &naive, (slot << 24) - 1);
		}
		mapping_free(&mapping);
	}
}

TEST(points_past_the_last_vnode_wrap_round)
{
	struct service *service = equal_backends(5, 3)->services;

	for (; service->options.seed < ROUNDS; service->options.seed++) {
		struct mapping mapping;
		const struct ringlb_ring *ring;
		u32 last;

		mapping_build(&mapping, service);
		ring = mapping.ring;
		last = ring->count - 1;
		assert_int_equal(ringlb_ring_find(ring, ring->position[last]), last);
		assert_int_equal(ringlb_ring_find(ring, ring->position[last] + 1), 0);
		assert_int_equal(ringlb_ring_find(ring, UINT32_MAX), 0);
		assert_int_equal(ringlb_ring_next(ring, last), 0);
		assert_int_equal(ringlb_ring_prev(ring, 0), last);
		mapping_free(&mapping);
	}
}

TEST(ties_go_to_the_lower_identity)
{
	/* By address the order is 9, 10, 11; by identity, 10, 9, 11. */
	const struct service *service = service_of("service s tcp 192.0.2.1:80 vnodes 100000\n"
						   "backend 10.0.0.9\nbackend 10.0.0.10\n"
						   "backend 10.0.0.11 id \xc3\xa9");
	struct naive naive = naive_make(service);
	const struct ringlb_ring *ring;
	struct mapping mapping;
	int ties = 0;

	mapping_build(&mapping, service);
	ring = mapping.ring;
	for (u32 i = 1; i < ring->count; i++) {
		assert_true(ring->position[i - 1] <= ring->position[i]);
		if (ring->position[i - 1] == ring->position[i] && ring->owner[i - 1] != ring->owner[i]) {
			assert_same_owner(&mapping, &naive, ring->position[i]);
			ties++;
		}
	}
	assert_true(ties >= 3);
	mapping_free(&mapping);
}

static struct ringlb_ring *ring_of(const struct ringlb_claim *claims, u32 count)
{
	return keep(ring_of_claims(claims, count));
}

TEST(a_merged_ring_is_the_one_that_is_built_afresh)
{
	enum { MOST = 12 };
	int merges = 0, kept_numbers = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct ringlb_claim before[MOST], after[MOST], gone[MOST], fresh[MOST];
		u32 old_count = 0, count = 0, most_vnodes = round % 20 ? 40 : 9000;
		struct ringlb_ring *old, *built, *merged;
		u16 heirs[MOST];
		struct ringlb_ring_edit edit = { .heirs = heirs };

		for (u32 i = 0; i < MOST; i++) {
			/* Claims with one digest tie at every vnode. */
			struct ringlb_claim claim = { { round, random_below(8) },
						      random_below(most_vnodes) };
			bool was = round % 2 || random_below(4), is = round % 2 || random_below(4);
			bool stays = was && is && random_below(4);

			if (was) {
				edit.renumbers |= stays && old_count != count;
				heirs[old_count] = stays ? count : RINGLB_NO_HEIR;
				before[old_count] = gone[old_count] = claim;
				gone[old_count++].vnodes *= !stays;
			}
			if (is) {
				claim.vnodes = stays ? claim.vnodes : random_below(most_vnodes);
				after[count] = fresh[count] = claim;
				fresh[count++].vnodes *= !stays;
			}
		}
		old = ring_of(before, old_count);
		built = ring_of(after, count);
		if (!ringlb_ring_can_merge(old, built->count))
			continue;
		edit.gone = ring_of(gone, old_count);
		edit.fresh = ring_of(fresh, count);
		merged = keep(allocate(1, ringlb_ring_size(built->count)));
		memset(merged, 0xa5, ringlb_ring_size(built->count));
		ringlb_ring_merge(merged, old, &edit);
		assert_int_equal(merged->count, built->count);
		assert_int_equal(merged->shift, built->shift);
		assert_memory_equal(merged->index, built->index,
				    ringlb_ring_size(built->count) - sizeof(*built));
		merges++;
		kept_numbers += !edit.renumbers;
	}
	assert_true(kept_numbers > 0 && merges > kept_numbers);
}

TEST(shares_are_exactly_the_arcs)
{
	for (int round = 0; round < ROUNDS; round++) {
		const struct service *service = random_config()->services;
		u64 *points = keep(allocate(service->count, sizeof(u64))), total = 0;
		double *shares = keep(service_shares(service));
		struct naive naive = naive_make(service);

		for (size_t i = 0; i < naive.count; i++)
			points[naive.marks[i].backend - service->backends] +=
				naive_arc(&naive, &naive.marks[i]);
		for (size_t i = 0; i < service->count; i++) {
			assert_near(shares[i] * HASH_SPACE, (double)points[i], 0);
			total += points[i];
		}
		assert_true(total == (service_taking_weight(service) ? HASH_SPACE : 0));
	}
}

TEST(the_order_of_backends_does_not_matter)
{
	for (int round = 0; round < ROUNDS; round++) {
		const struct config *config = random_config();
		struct service *shuffled = service_of(text_of_config(config));
		struct mapping a, b;

		for (size_t i = shuffled->count; i > 1; i--) {
			struct backend *other = &shuffled->backends[random_below(i)], held = *other;

			*other = shuffled->backends[i - 1];
			shuffled->backends[i - 1] = held;
		}
		mapping_build(&a, config->services);
		mapping_build(&b, shuffled);
		assert_int_equal(a.ring->count, b.ring->count);
		for_each_arc(arc, &a)
			if (arc.owner)
				assert_int_equal(endpoint_compare(&arc.owner->at,
								  &mapping_owner(&b, arc.start)->at), 0);
		assert_string_equal(service_fingerprint(config->services).s,
				    service_fingerprint(shuffled).s);
		mapping_free(&a);
		mapping_free(&b);
	}
}

/* Adding, deleting and draining are the same as a weight from or to 0. */
TEST(more_weight_only_draws_points_to_that_backend)
{
	size_t moved = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct service *service = random_config()->services;
		struct backend *raised = &service->backends[random_below(service->count)];
		struct mapping before, after;

		mapping_build(&before, service);
		raised->weight += 1 + random_below(3);
		mapping_build(&after, service);
		for_each_arc(arc, &after) {
			if (arc.owner == raised) {
				moved += mapping_owner(&before, arc.start) != raised;
				continue;
			}
			assert_ptr_equal(mapping_owner(&before, arc.start), arc.owner);
			assert_ptr_equal(mapping_owner(&before, arc.end - 1), arc.owner);
		}
		mapping_free(&before);
		mapping_free(&after);
	}
	assert_true(moved > ROUNDS);
}

TEST(the_busiest_of_100_averages_at_most_1_10_times_the_mean)
{
	struct service *service = equal_backends(100, RINGLB_DEFAULT_VNODES)->services;
	const int seeds = 40;
	double sum = 0;

	for (int i = 0; i < seeds; i++) {
		double *shares, busiest = 0;

		service->options.seed = random_word();
		shares = keep(service_shares(service));
		for (size_t j = 0; j < service->count; j++)
			busiest = fmax(busiest, shares[j] * 100);
		sum += busiest;
	}
	assert_near(sum / seeds, 1.05, 0.05);
}

TEST(shares_follow_weights)
{
	static const u32 weights[][2] = { { 1, 9 }, { 100, 900 } };

	for (size_t i = 0; i < ARRAY_SIZE(weights); i++) {
		struct service *service = equal_backends(2, RINGLB_DEFAULT_VNODES)->services;
		/* Five standard deviations of a share of 10%. */
		double tolerance = 5 * 0.1 / sqrt(weights[i][0] * RINGLB_DEFAULT_VNODES);

		service->options.seed = random_word();
		service->backends[0].weight = weights[i][0];
		service->backends[1].weight = weights[i][1];
		assert_near(*(double *)keep(service_shares(service)), 0.1, tolerance);
	}
}

TEST(down_backends_are_out_unless_all_are)
{
	struct service *service = equal_backends(3, 64)->services;
	double *healthy = keep(service_shares(service)), *shares;

	service->backends[0].status.health = RINGLB_HEALTH_DOWN;
	service_judge_health(service);
	shares = keep(service_shares(service));
	assert_near(shares[0], 0, 0);
	assert_near(shares[1] + shares[2], 1, 0);

	for_each_backend(backend, service)
		backend->status.health = RINGLB_HEALTH_DOWN;
	service_judge_health(service);
	assert_memory_equal(keep(service_shares(service)), healthy, 3 * sizeof(double));
}

TEST(a_vnode_takes_at_most_8_bytes)
{
	for (u32 vnodes = 64; vnodes <= RINGLB_MAX_VNODES; vnodes += vnodes / 3)
		assert_true(ringlb_ring_size(vnodes) <= (size_t)8 * vnodes);
}

#define WEB	"service web tcp 192.0.2.1:80 "
#define POOL	"\nbackend 10.0.0.1\nbackend 10.0.0.2"

static const char *fingerprint_of(const char *text)
{
	return format("%s", service_fingerprint(service_of(text)).s);
}

TEST(the_fingerprint_changes_with_every_input)
{
	static const char *const services[] = {
		WEB POOL, WEB "seed 1" POOL, WEB "hash source" POOL, WEB "vnodes 1023" POOL,
		"service web udp 192.0.2.1:80" POOL, "service web tcp 192.0.2.2:80" POOL,
		"service web tcp 192.0.2.1:81" POOL, "service web tcp 192.0.2.1:80-81" POOL,
		WEB POOL ":80", WEB POOL " weight 2", WEB POOL " weight 0", WEB POOL " id b",
		WEB POOL " state draining", WEB "\nbackend 10.0.0.1\nbackend 10.0.0.3 id 10.0.0.2",
	};

	for (size_t i = 0; i < ARRAY_SIZE(services); i++)
		for (size_t j = 0; j < i; j++)
			assert_string_not_equal(fingerprint_of(services[i]),
						fingerprint_of(services[j]));
}

TEST(the_fingerprint_changes_with_nothing_else)
{
	static const char *const services[] = {
		WEB POOL,
		"service other tcp 192.0.2.1:80" POOL,
		WEB "fastpath on bound 1.25 slow-start 1m mark 1 mode dr check tcp" POOL,
		WEB "vnodes 512\nbackend 10.0.0.2 weight 2\nbackend 10.0.0.1 weight 2",
		WEB POOL " id 10.0.0.2\nbackend 10.0.0.3 weight 0",
	};

	/* XXH64 of the text that docs/ring.md gives. */
	for (size_t i = 0; i < ARRAY_SIZE(services); i++)
		assert_string_equal(fingerprint_of(services[i]), "42c9bb02433ea6ff");
	assert_string_equal(fingerprint_of(WEB "hash source" POOL),
			    fingerprint_of("service tls tcp 192.0.2.1:443 hash source" POOL));
}
