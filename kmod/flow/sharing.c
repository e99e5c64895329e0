// SPDX-License-Identifier: GPL-2.0
#include <linux/math64.h>

#include "flow/news.h"
#include "flow/sharing.h"
#include "flow/state.h"
#include "flow/tie.h"
#include "service/place.h"

/* Its client or its source is this host's own address. */
static bool dies_with_host(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup)
{
	return flow->is_local || (ringlb_flow_last(flow) == RINGLB_KEY_RETURN &&
				  lineup->opts.snat != RINGLB_SNAT_RANGE);
}

/* Would a host with this lineup and no entry send the client's next packet to the same place? */
static bool ring_finds(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup)
{
	const struct ringlb_tuple *request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);
	u32 point = ringlb_point(lineup, request);
	struct ringlb_preference owner;
	struct ringlb_backend *tied;

	/* That host will have the client's tie, and follow it. */
	tied = ringlb_tied_backend(lineup->service->rn, lineup, request);
	if (tied && tied != flow->backend)
		return false;
	/* A datagram is placed as if it were new, by a load and a warmth that differ there. */
	if (!flow->is_connection)
		return !lineup->opts.bound && !READ_ONCE(flow->backend->warming) &&
		       ringlb_place_stateless(lineup, point) == flow->backend;
	if (lineup->opts.adopt == RINGLB_ADOPT_OFF || lineup->opts.adopt == RINGLB_ADOPT_PASS)
		return false;
	return ringlb_adopters(lineup, point, &owner, 1) && owner.member->backend == flow->backend;
}

bool ringlb_flow_is_exception(const struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	u32 flags = ringlb_flow_flags(flow);

	if (!lineup || flags & RINGLB_HINT || !ringlb_flow_is_real(flow) ||
	    !ringlb_flow_is_worth_a_record(flow) || dies_with_host(flow, lineup))
		return false;
	if (flags & RINGLB_TIE || READ_ONCE(lineup->service->shares_all) ||
	    ringlb_flow_has_new_source(flow))
		return true;
	/* The next packet may be a reply. */
	if (!flow->is_direct && !lineup->opts.exclusive)
		return true;
	return !ring_finds(flow, lineup);
}

static bool is_wanted(const struct ringlb_net *rn, const struct ringlb_flow *flow)
{
	return READ_ONCE(rn->sharing) && ringlb_flow_is_exception(flow);
}

static bool announce(struct ringlb_net *rn, const struct ringlb_flow *flow, bool ended)
{
	struct ringlb_record record;

	/* When a host gives up a whole service, its peers are about to need the records. */
	if (!READ_ONCE(rn->sharing) || !rcu_access_pointer(flow->backend->service->lineup))
		return false;
	ringlb_record_of(&record, flow);
	record.ended = ended;
	/* Only the connection's own ends close it for all. This may be a stale copy that we cut. */
	if (!ringlb_flow_lineup(flow) && !ringlb_flow_is_tie(flow))
		record.state = RINGLB_FLOW_ESTABLISHED;
	return ringlb_news_post(rn, &record);
}

void __ringlb_sharing_review_locked(struct ringlb_net *rn, struct ringlb_flow *flow, bool again)
{
	bool was = flow->flags & RINGLB_SHARED, is = is_wanted(rn, flow);

	lockdep_assert_held(&ringlb_flow_shard(rn, flow)->lock);
	/* If the news has no room, the next sweep tries again; a withdrawal is lost. */
	if (is && (!was || again))
		is = announce(rn, flow, false);
	else if (was && !is)
		announce(rn, flow, true);
	if (is != was) {
		WRITE_ONCE(flow->flags, flow->flags ^ RINGLB_SHARED);
		atomic_add(is ? 1 : -1, &rn->shared);
	}
}

void ringlb_sharing_review(struct ringlb_net *rn, struct ringlb_flow *flow, bool again)
{
	struct ringlb_shard *shard = ringlb_flow_shard(rn, flow);

	spin_lock(&shard->lock);
	ringlb_sharing_review_locked(rn, flow, again);
	spin_unlock(&shard->lock);
}

/* Has its turn come since the last sweep? Turns are spread out, and take no room in a flow. */
static bool is_due(const struct ringlb_net *rn, const struct ringlb_flow *flow)
{
	const struct ringlb_tuple *t = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST);
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	u32 phase = __hash_32(t->raw[0] ^ t->raw[t->words]), period;

	if (!lineup)
		return false;
	period = ringlb_sharing_period(flow, lineup);
	return div_u64(rn->sweep_began[0] + phase, period) !=
	       div_u64(rn->sweep_began[1] + phase, period);
}

/* Mostly nothing has changed, and then it takes no lock. */
void ringlb_sharing_sweep(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	bool shared = ringlb_flow_flags(flow) & RINGLB_SHARED;

	if (shared != is_wanted(rn, flow) || (shared && is_due(rn, flow)))
		ringlb_sharing_review(rn, flow, true);
}

u32 ringlb_hints(const struct ringlb_net *rn)
{
	u32 i, hints = 0;

	for (i = 0; i <= rn->shard_mask; i++)
		hints += READ_ONCE(rn->shards[i].count[RINGLB_RANK_HINT]);
	return hints;
}
