// SPDX-License-Identifier: GPL-2.0
/* TCP tracking: what changes a flow's state, and what must not. */
#include "flow/former.h"
#include "world.h"

#define NAT	RINGLB_MODE_NAT
#define DR	RINGLB_MODE_DR
#define FORGED	12345

#define assert_state(flow, state)	assert_int_equal(ringlb_flow_state(flow), RINGLB_FLOW_##state)
#define assert_lasts(flow, seconds) \
	assert_int_equal(ringlb_flow_timeout(flow, ringlb_flow_lineup(flow)), (seconds) * HZ)

/* As the packet path does it. Returns whether the segment would start a new flow. */
static bool offer(struct ringlb_flow *flow, struct ringlb_segment seg)
{
	if (ringlb_supersedes(flow, &seg, &lineup))
		return true;
	request(flow, seg);
	return false;
}

/* Of either kind of number, far from both of the connection's. */
static u32 wild_number(void)
{
	return (get_random_u32() & 0x9fffffff) | 0x20000000;
}

TEST(only_the_right_ack_confirms_a_handshake)
{
	struct ringlb_segment syn = segment(S, CLIENT_SEQ - 1, 0, 0);
	struct ringlb_flow *flow = flow_of(NAT, &syn);

	assert_state(flow, UNANSWERED);
	reply(flow, segment(SA, BACKEND_SEQ - 1, CLIENT_SEQ, 0));
	request(flow, segment(A, CLIENT_SEQ, BACKEND_SEQ + 1, 0));
	request(flow, segment(A, CLIENT_SEQ, BACKEND_SEQ - 1, 0));
	assert_state(flow, ANSWERED);
	assert_lasts(flow, 30);
	request(flow, segment(A, CLIENT_SEQ, BACKEND_SEQ, 0));
	assert_state(flow, ESTABLISHED);
	assert_lasts(flow, 3 * 3600);
}

TEST(a_half_closed_connection_is_open_until_the_other_fin)
{
	struct ringlb_flow *flow = connection(NAT);

	reply(flow, segment(FA, BACKEND_SEQ, CLIENT_SEQ, 100));
	assert_state(flow, CLOSING);
	assert_lasts(flow, 3 * 3600);
	assert_int_equal(backends[0].open, 1);
	request(flow, segment(FA, CLIENT_SEQ, BACKEND_SEQ + 101, 100));
	assert_state(flow, CLOSED);
	assert_lasts(flow, 60);
	assert_int_equal(backends[0].open, 0);
}

TEST(a_direct_flow_outlasts_its_fin_by_two_minutes_of_silence)
{
	struct ringlb_flow *flow = connection(DR);

	request(flow, segment(FA, CLIENT_SEQ, BACKEND_SEQ, 0));
	assert_int_equal(backends[0].open, 0);
	wait_seconds(119);
	request(flow, segment(A, CLIENT_SEQ + 1, BACKEND_SEQ + 1000, 0));
	wait_seconds(119);
	assert_false(is_removed(flow));
	wait_seconds(2);
	assert_true(is_removed(flow));
}

TEST(tracking_goes_on_after_lost_segments)
{
	struct ringlb_flow *nat = connection(NAT), *direct = connection(DR);

	request(nat, segment(FA, CLIENT_SEQ + 5000, BACKEND_SEQ, 0));
	assert_state(nat, CLOSING);
	request(direct, segment(A, CLIENT_SEQ + 5000, BACKEND_SEQ + 5000, 10));
	request(direct, segment(FA, CLIENT_SEQ + (1U << 30), BACKEND_SEQ + 5000, 0));
	assert_false(ringlb_flow_is_open(direct));
}

/* Each run goes on from its own last segment half of the time, as a forger can. */
TEST(no_run_of_forged_segments_ends_or_moves_a_connection)
{
	static const u8 kinds[] = { A, A, A, A, S, SA, FA, R, RA };

	for (u32 round = 0; round < 400; round++) {
		bool direct = round & 1, half_closed = !direct && round & 2;
		struct ringlb_flow *flow = connection(direct ? DR : NAT);
		struct ringlb_segment seg = segment(A, wild_number(), 0, 0);

		if (half_closed)
			request(flow, segment(FA, CLIENT_SEQ, BACKEND_SEQ, 0));
		for (u32 i = 0; i < 100; i++) {
			bool from_client = direct || get_random_u32() % 2;
			u8 kind = kinds[get_random_u32() % sizeof(kinds)];

			/* One who can forge both ends of a handshake is beyond any tracker. */
			if (kind == SA && round & 4)
				kind = A;
			if (kind == S && !(round & 4))
				kind = A;
			seg = segment(kind, get_random_u32() % 2 ? seg.end : wild_number(),
				      wild_number(), get_random_u32() % 3);
			if (from_client)
				assert_false(offer(flow, seg));
			else if (kind != S)
				reply(flow, seg);
		}
		assert_int_equal(ringlb_flow_state(flow),
				 half_closed ? RINGLB_FLOW_CLOSING : RINGLB_FLOW_ESTABLISHED);
		request(flow, segment(R, CLIENT_SEQ + half_closed, 0, 0));
		assert_state(flow, CLOSED);
	}
}

TEST(a_backend_that_is_down_may_challenge_a_syn_once)
{
	struct ringlb_flow *flow = connection(NAT);

	backends[0].down = true;
	wait_seconds(1);
	assert_false(offer(flow, segment(S, FORGED, 0, 0)));
	reply(flow, segment(A, BACKEND_SEQ, CLIENT_SEQ, 0));
	/* The backend limits its challenges, and would not answer this one. */
	assert_false(offer(flow, segment(S, FORGED, 0, 0)));
	wait_seconds(1);
	assert_false(offer(flow, segment(S, FORGED, 0, 0)));
	assert_false(offer(flow, segment(S, FORGED, 0, 0)));
	wait_seconds(1);
	assert_true(offer(flow, segment(S, FORGED, 0, 0)));
}

TEST(a_backend_that_accepts_a_stray_syn_has_forgotten_the_fin)
{
	struct ringlb_flow *flow = connection(NAT);

	request(flow, segment(FA, CLIENT_SEQ, BACKEND_SEQ, 0));
	assert_false(offer(flow, segment(S, 99, 0, 0)));
	reply(flow, segment(SA, 499, 100, 0));
	assert_state(flow, ESTABLISHED);
	reply(flow, segment(FA, 500, 100, 0));
	assert_state(flow, CLOSING);
}

TEST(a_direct_flow_follows_a_reused_port_only_after_a_long_silence)
{
	struct ringlb_flow *flow = connection(DR);

	assert_false(offer(flow, segment(S, (1U << 29) - 1, 0, 0)));
	wait_seconds(14 * 60);
	request(flow, segment(A, 1U << 29, FORGED, 0));
	request(flow, segment(FA, 1U << 29, FORGED, 0));
	assert_state(flow, ESTABLISHED);
	wait_seconds(61);
	request(flow, segment(A, 1U << 29, FORGED, 0));
	request(flow, segment(FA, 1U << 29, FORGED, 0));
	assert_false(ringlb_flow_is_open(flow));
}

static struct ringlb_flow *successor(struct ringlb_flow *old, u32 seq, u32 backend)
{
	struct ringlb_segment syn = segment(S, seq - 1, 0, 0);
	struct ringlb_flow *flow = flow_of(DR, &syn);

	assert_true(offer(old, syn));
	ringlb_flow_retire(&net, old);
	ringlb_backend_close(flow->backend);
	flow->backend = &backends[backend];
	ringlb_backend_open(flow->backend);
	ringlb_former_inherit(flow, old);
	return flow;
}

static bool is_formers(const struct ringlb_flow *flow, struct ringlb_segment seg)
{
	return ringlb_former_owns(flow, &seg);
}

TEST(two_connections_on_one_direct_tuple_are_told_apart)
{
	struct ringlb_segment download = segment(A, CLIENT_SEQ + 1, BACKEND_SEQ + 9000, 0);
	struct ringlb_flow *flow = connection(DR);
	const u32 seq = CLIENT_SEQ - 500;

	request(flow, segment(FA, CLIENT_SEQ, BACKEND_SEQ, 0));
	flow = successor(flow, seq, 1);
	assert_false(is_formers(flow, segment(A, seq, FORGED, 0)));
	request(flow, segment(A, seq, FORGED, 100));
	/* The new connection passes the old one's sequence number, after a loss. */
	assert_false(is_formers(flow, segment(A, CLIENT_SEQ + 1, FORGED, 100)));
	assert_true(is_formers(flow, download));

	/* A whole forged connection, and then another SYN, do not push it out. */
	request(flow, segment(FA, seq + 100, FORGED, 0));
	flow = successor(flow, FORGED, 2);
	wait_seconds(119);
	assert_false(is_removed(flow));
	assert_true(is_formers(flow, download));
	assert_ptr_equal(ringlb_former_track(flow, &download), &backends[0]);
	jiffies += 120 * HZ;
	assert_false(is_formers(flow, download));
}

TEST(a_cut_connection_is_reset_once_and_stays_cut)
{
	struct ringlb_segment syn = segment(S, FORGED, 0, 0);
	struct ringlb_flow *flow = connection(NAT), *opening = flow_of(NAT, &syn);

	backends[0].phase = RINGLB_PHASE_ABSENT;
	assert_true(ringlb_flow_age(&net, flow));
	assert_false(ringlb_flow_age(&net, flow));
	assert_false(ringlb_flow_age(&net, opening));
	assert_lasts(flow, 3 * 3600);
	assert_lasts(opening, 60);
	assert_int_equal(ringlb_gauge_sum(&service.open), 0);
}
