// SPDX-License-Identifier: GPL-2.0
/* SCTP tracking, in the orders of events that real sockets seldom show. */
#include "world.h"

/* The tags that the client's packets bear, and the backend's. */
enum { CLIENTS = 0x1111, BACKENDS_TAG = 0x2222, FORGED = 77, ANEW = 0x10000 };
enum { DATA, COOKIE = RINGLB_SEGMENT_COOKIE, F = TCPHDR_FIN };

#define assert_state(flow, state)	assert_int_equal(ringlb_flow_state(flow), RINGLB_FLOW_##state)

static struct ringlb_segment chunk(u8 flags, u32 own_tag, u32 other_tag)
{
	return (struct ringlb_segment){ own_tag, own_tag, other_tag, flags };
}

static struct ringlb_flow *initiated(enum ringlb_mode mode)
{
	struct ringlb_segment init = chunk(S, 0, BACKENDS_TAG);
	struct ringlb_flow *flow = flow_of(mode, &init);

	ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST)->protocol = IPPROTO_SCTP;
	return flow;
}

static void shake_hands(struct ringlb_flow *flow, u32 offset)
{
	reply(flow, chunk(SA, BACKENDS_TAG + offset, CLIENTS + offset));
	request(flow, chunk(COOKIE, CLIENTS + offset, 0));
	request(flow, chunk(COOKIE, FORGED, 0));
	reply(flow, chunk(COOKIE, BACKENDS_TAG + offset, 0));
}

TEST(the_tag_that_counts_is_the_one_whose_cookie_is_accepted)
{
	struct ringlb_flow *flow = initiated(RINGLB_MODE_NAT);

	reply(flow, chunk(SA, BACKENDS_TAG, CLIENTS));
	reply(flow, chunk(SA, BACKENDS_TAG, CLIENTS + 1));
	request(flow, chunk(COOKIE, CLIENTS, 0));
	assert_state(flow, ANSWERED);
	reply(flow, chunk(COOKIE, BACKENDS_TAG, 0));
	request(flow, chunk(R, CLIENTS + 1, 0));
	assert_state(flow, ESTABLISHED);
	request(flow, chunk(R, CLIENTS, 0));
	assert_state(flow, CLOSED);
}

TEST(a_restart_stays_on_its_backend_and_changes_the_tags)
{
	struct ringlb_segment init = chunk(S, 0, BACKENDS_TAG + ANEW);
	struct ringlb_flow *flow = initiated(RINGLB_MODE_NAT);

	shake_hands(flow, 0);
	assert_false(ringlb_supersedes(flow, &init, &lineup));
	request(flow, init);
	shake_hands(flow, ANEW);
	request(flow, chunk(R, FORGED, 0));
	request(flow, chunk(R, CLIENTS, 0));
	reply(flow, chunk(R, 0, CLIENTS));
	assert_state(flow, ESTABLISHED);
	reply(flow, chunk(F, BACKENDS_TAG + ANEW, 0));
	assert_state(flow, CLOSING);
	request(flow, chunk(F, CLIENTS + ANEW, 0));
	assert_state(flow, CLOSED);
}

TEST(a_client_that_starts_anew_leaves_a_backend_that_is_down)
{
	struct ringlb_segment init = chunk(S, 0, ANEW), refusal = chunk(R, ANEW, 0);
	struct ringlb_flow *flow = initiated(RINGLB_MODE_NAT);

	shake_hands(flow, 0);
	backends[0].down = true;
	jiffies += 3 * HZ;
	assert_false(ringlb_supersedes(flow, &init, &lineup));
	request(flow, init);
	assert_false(ringlb_track_admits_reply(&net, flow, &refusal));
	jiffies += 3 * HZ;
	assert_true(ringlb_supersedes(flow, &init, &lineup));
}

TEST(a_direct_flow_takes_a_new_tag_only_when_the_old_one_has_long_been_silent)
{
	struct ringlb_segment init = chunk(S, 0, ANEW);
	struct ringlb_flow *flow = initiated(RINGLB_MODE_DR);

	request(flow, chunk(COOKIE, CLIENTS, 0));
	assert_false(ringlb_supersedes(flow, &init, &lineup));
	request(flow, init);
	request(flow, chunk(COOKIE, CLIENTS + ANEW, 0));
	request(flow, chunk(R, CLIENTS + ANEW, 0));
	assert_state(flow, ESTABLISHED);
	jiffies += RINGLB_DORMANT_TIME + HZ;
	request(flow, chunk(DATA, CLIENTS + ANEW, 0));
	request(flow, chunk(R, CLIENTS + ANEW, 0));
	assert_state(flow, CLOSED);
}
