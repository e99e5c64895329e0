// SPDX-License-Identifier: GPL-2.0
/* The clients with the most flows, among few and among far more than there are slots. */
#include "flow/ranking.h"
#include "world.h"

#define LARGE	10

static void add(struct ringlb_ranking *ranking, u32 client, unsigned int words)
{
	const __be32 addr[RINGLB_IPV6_WORDS] = { htonl(client) };

	ringlb_ranking_add(ranking, addr, words);
}

TEST(a_few_clients_are_counted_exactly_in_each_family)
{
	struct ringlb_ranking *ranking = ringlb_ranking_new(5050);

	for (u32 round = 1; round <= 100; round++)
		for (u32 flows = round; flows <= 100; flows++)
			add(ranking, flows / 2, flows % 2 ? RINGLB_IPV4_WORDS : RINGLB_IPV6_WORDS);
	assert_int_equal(ringlb_ranking_sort(ranking, 64), 64);
	assert_false(ranking->crowded);
	for (u32 i = 0; i < 64; i++) {
		assert_int_equal(ranking->slots[i].flows, 100 - i);
		assert_int_equal(ntohl(ranking->slots[i].addr.word[0]), (100 - i) / 2);
	}
	free(ranking);
}

TEST(the_families_stay_apart_in_one_set)
{
	struct ringlb_ranking *ranking = ringlb_ranking_new(2);

	ranking->sets = 1;
	add(ranking, 1, RINGLB_IPV4_WORDS);
	add(ranking, 1, RINGLB_IPV6_WORDS);
	assert_int_equal(ringlb_ranking_sort(ranking, 2), 2);
	free(ranking);
}

/* Client N has 100 (N + 1) flows. A flood of others, with one each, fills the slots first. */
TEST(large_clients_are_found_in_a_flood)
{
	struct ringlb_ranking *ranking = ringlb_ranking_new(1000000);

	for (u32 i = 0; i < 200000; i++)
		add(ranking, LARGE + 1000000 + i, RINGLB_IPV4_WORDS);
	assert_true(ranking->crowded);
	for (u32 i = 0; i < 1000000; i++) {
		add(ranking, LARGE + i, RINGLB_IPV4_WORDS);
		for (u32 client = i / 1000 % LARGE; i % 1000 == 999 && client < LARGE; client++)
			add(ranking, client, RINGLB_IPV4_WORDS);
	}
	ringlb_ranking_sort(ranking, LARGE);
	for (u32 i = 0; i < LARGE; i++) {
		u32 client = LARGE - 1 - i, flows = 100 * (client + 1);

		assert_int_equal(ntohl(ranking->slots[i].addr.word[0]), client);
		assert_in_range(ranking->slots[i].flows, flows - 10, flows);
	}
	free(ranking);
}
