// SPDX-License-Identifier: GPL-2.0
/* Which flows peers are told of, and what a flow from a record does with its first packets. */
#include "flow/evict.h"
#include "flow/sharing.h"
#include "service/place.h"
#include "world.h"

#define NAT	RINGLB_MODE_NAT
#define DR	RINGLB_MODE_DR
#define FORGED	0x12345678U

#define assert_news(told, withdrawn) do {		\
	assert_int_equal(news.shared, told);		\
	assert_int_equal(news.ended, withdrawn);	\
} while (0)

/* Every flow of the tests is on backend 0. */
static void give_ring_to(u32 backend)
{
	for (u32 i = 0; i < BACKENDS; i++)
		lineup.members[i].weight = i == backend;
	world_rebuild();
}

static void share(void)
{
	net.sharing = true;
	lineup.opts.adopt = RINGLB_ADOPT_HASH;
	give_ring_to(0);
}

/* As a peer's record of an established connection leaves it. */
static struct ringlb_flow *hint(enum ringlb_mode mode)
{
	struct ringlb_flow *flow = connection(mode);

	flow->sender[RINGLB_REQUEST] = flow->sender[RINGLB_REPLY] = (struct ringlb_sender){};
	ringlb_flow_update(&net, flow, RINGLB_HINT | RINGLB_UNSYNCED, RINGLB_OPEN);
	return flow;
}

TEST(a_direct_flow_is_shared_only_while_the_ring_would_miss_it)
{
	share();
	connection(DR);
	wait_seconds(1);
	assert_news(0, 0);
	give_ring_to(1);
	wait_seconds(1);
	wait_seconds(1);
	assert_news(1, 0);
	give_ring_to(0);
	wait_seconds(1);
	assert_news(1, 1);
	service.shares_all = true;
	wait_seconds(1);
	assert_news(2, 1);
	assert_int_equal(net.shared, 1);
}

TEST(a_nat_connection_is_shared_from_its_handshake_to_its_close)
{
	struct ringlb_segment syn = segment(S, 1, 0, 0);
	struct ringlb_flow *flow;

	share();
	reply(flow_of(NAT, &syn), segment(SA, 1, 2, 0));
	assert_news(0, 0);
	flow = connection(NAT);
	assert_news(1, 0);
	request(flow, segment(R, CLIENT_SEQ, 0, 0));
	assert_news(1, 1);

	lineup.opts.exclusive = true;
	connection(NAT);
	assert_news(1, 1);
	lineup.opts.adopt = RINGLB_ADOPT_PASS;
	connection(NAT);
	assert_news(2, 1);
}

TEST(a_shared_flow_is_announced_four_times_in_its_idle_timeout)
{
	share();
	connection(NAT);
	wait_seconds(1);
	news.shared = 0;
	for (u32 i = 0; i < 100; i++)
		wait_seconds(lineup.idle[true] / HZ / 101);
	assert_in_range(news.shared, 3, 4);
	wait_seconds(lineup.idle[true] / HZ);
	assert_int_equal(news.ended, 1);
}

TEST(a_flow_that_finds_no_room_in_the_news_comes_later)
{
	share();
	news.room = 0;
	connection(NAT);
	assert_int_equal(net.shared, 0);
	news.room = 1;
	wait_seconds(1);
	assert_news(1, 0);
}

TEST(a_host_that_gives_up_a_service_withdraws_nothing)
{
	share();
	connection(NAT);
	backends[0].phase = RINGLB_PHASE_ABSENT;
	service.lineup = NULL;
	wait_seconds(1);
	assert_news(1, 0);
	assert_int_equal(net.shared, 0);
}

TEST(a_hint_is_open_and_shared_from_its_first_packet)
{
	struct ringlb_flow *flow = hint(NAT);

	share();
	wait_seconds(lineup.idle[true] / HZ);
	assert_int_equal(backends[0].open, 0);
	assert_news(0, 0);
	request(flow, segment(A, CLIENT_SEQ, BACKEND_SEQ, 10));
	assert_int_equal(backends[0].open, 1);
	assert_news(1, 0);
}

TEST(a_hint_gives_way_before_any_flow_of_this_host)
{
	struct ringlb_segment syn = segment(S, 1, 0, 0);
	struct ringlb_flow *unanswered = flow_of(NAT, &syn), *flow;

	wait_seconds(2);
	flow = hint(NAT);
	net.max_flows = net.entries;
	assert_true(ringlb_entry_reserve(&net, &lineup, 0));
	assert_true(is_removed(flow));
	assert_false(is_removed(unanswered));
}

TEST(a_restored_nat_flow_believes_the_client_only_once_the_backend_agrees)
{
	struct ringlb_flow *flow = hint(NAT);

	request(flow, segment(R, 0, 0, 0));
	request(flow, segment(FA, FORGED, FORGED, 0));
	reply(flow, segment(A, BACKEND_SEQ, CLIENT_SEQ, 0));
	assert_int_equal(ringlb_flow_state(flow), RINGLB_FLOW_ESTABLISHED);
	request(flow, segment(R, CLIENT_SEQ, 0, 0));
	assert_int_equal(ringlb_flow_state(flow), RINGLB_FLOW_CLOSED);

	flow = hint(NAT);
	request(flow, segment(FA, CLIENT_SEQ, BACKEND_SEQ, 0));
	reply(flow, segment(FA, BACKEND_SEQ, CLIENT_SEQ + 1, 0));
	assert_int_equal(ringlb_flow_state(flow), RINGLB_FLOW_CLOSED);
}

TEST(a_syn_does_not_move_a_hint)
{
	struct ringlb_segment syn = segment(S, FORGED, 0, 0);

	assert_false(ringlb_supersedes(hint(NAT), &syn, &lineup));
	assert_false(ringlb_supersedes(hint(DR), &syn, &lineup));
}

TEST(a_fin_that_is_sent_again_does_not_close_a_restored_flow)
{
	struct ringlb_flow *flow = hint(NAT);

	ringlb_flow_update(&net, flow, RINGLB_HALF_CLOSED, 0);
	reply(flow, segment(FA, BACKEND_SEQ, CLIENT_SEQ, 0));
	assert_int_equal(ringlb_flow_state(flow), RINGLB_FLOW_CLOSING);
	request(flow, segment(FA, CLIENT_SEQ, BACKEND_SEQ + 1, 0));
	assert_int_equal(ringlb_flow_state(flow), RINGLB_FLOW_CLOSED);
}
