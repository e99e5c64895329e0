// SPDX-License-Identifier: GPL-2.0
/* Who gives way in a full table. */
#include "flow/evict.h"
#include "world.h"

#define NAT	RINGLB_MODE_NAT

static const struct ringlb_segment datagram;

static struct ringlb_flow *exchange(void)
{
	struct ringlb_flow *flow = flow_of(NAT, NULL);

	reply(flow, datagram);
	request(flow, datagram);
	return flow;
}

/* Asks for an entry in a table that is just full, and gives it back. */
static bool finds_room(void)
{
	bool found;

	net.max_flows = net.entries;
	found = ringlb_entry_reserve(&net, &lineup, get_random_u32() & net.shard_mask);
	net.entries -= found;
	return found;
}

TEST(flows_give_way_rank_by_rank_and_busy_ones_never)
{
	struct ringlb_flow *dormant = connection(NAT), *busy = connection(NAT), *order[6];
	struct ringlb_flow *download = connection(RINGLB_MODE_DR);
	struct ringlb_segment syn = segment(S, 1, 0, 0);

	wait_seconds(15 * 60);
	order[5] = dormant;
	order[4] = connection(NAT);
	request(order[4], segment(FA, CLIENT_SEQ, BACKEND_SEQ, 0));
	order[3] = exchange();
	order[2] = flow_of(NAT, &syn);
	reply(order[2], segment(SA, 1, 2, 0));
	order[1] = flow_of(NAT, &syn);
	order[0] = connection(NAT);
	ringlb_flow_cut(&net, order[0]);
	wait_seconds(4);
	/* Both are woken after the sweep has listed them. */
	request(busy, segment(A, CLIENT_SEQ, BACKEND_SEQ, 1));
	request(download, segment(FA, CLIENT_SEQ, BACKEND_SEQ, 0));

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		assert_false(is_removed(order[i]));
		assert_true(finds_room());
		assert_true(is_removed(order[i]));
	}
	assert_false(finds_room());
	assert_int_equal(counted(RINGLB_COUNT_EVICT_IDLE), 2);
}

TEST(a_handshake_is_given_time_in_a_small_table_of_answered_flows)
{
	struct ringlb_segment syn = segment(S, 1, 0, 0);

	for (u32 i = 0; i < 20; i++)
		reply(flow_of(NAT, &syn), segment(SA, 1, 2, 0));
	for (u32 i = 0; i < 50; i++) {
		struct ringlb_flow *flow = flow_of(NAT, &syn);

		assert_true(finds_room());
		assert_false(is_removed(flow));
		reply(flow, segment(SA, 1, 2, 0));
	}
}

TEST(an_idle_connection_is_safe_for_fifteen_minutes_unless_its_backend_is_down)
{
	connection(NAT);
	wait_seconds(14 * 60);
	assert_false(finds_room());
	backends[0].down = true;
	wait_seconds(1);
	assert_true(finds_room());
}

TEST(talking_sessions_outlive_abandoned_ones)
{
	struct ringlb_flow *talking[10];

	for (size_t i = 0; i < ARRAY_SIZE(talking); i++)
		talking[i] = exchange();
	for (u32 i = 0; i < 2000; i++) {
		jiffies += 2;
		request(talking[i % ARRAY_SIZE(talking)], datagram);
		if (net.entries == 200)
			assert_true(finds_room());
		exchange();
	}
	for (size_t i = 0; i < ARRAY_SIZE(talking); i++)
		assert_false(is_removed(talking[i]));
}

TEST(old_flows_of_another_cpu_go_before_young_ones_of_this)
{
	struct ringlb_flow *young[40];

	run_on_cpu(0);
	for (u32 i = 0; i < 200; i++)
		exchange();
	wait_seconds(5);
	run_on_cpu(1);
	for (size_t i = 0; i < ARRAY_SIZE(young); i++)
		young[i] = exchange();
	for (size_t i = 0; i < ARRAY_SIZE(young); i++) {
		net.max_flows = net.entries;
		assert_true(ringlb_entry_reserve(&net, &lineup, RINGLB_SHARDS_PER_CPU));
		net.entries--;
	}
	for (size_t i = 0; i < ARRAY_SIZE(young); i++)
		assert_false(is_removed(young[i]));
}

TEST(one_service_cannot_take_the_last_eighth)
{
	struct ringlb_service small = { .open = { 1, 1, &(atomic_t){ 0 } } };
	struct ringlb_lineup other = { .service = &small };
	u32 taken = 0;

	net.max_flows = 80;
	net.service_count = 2;
	while (ringlb_entry_reserve(&net, &lineup, 0)) {
		net.entries--;
		connection(NAT);
	}
	assert_int_equal(net.entries, 70);
	for (; ringlb_entry_reserve(&net, &other, 0); ringlb_gauge_add(&small.open, 1))
		taken++;
	assert_int_equal(taken, 10);
}
