// SPDX-License-Identifier: GPL-2.0
#include "flow/evict.h"
#include "flow/former.h"
#include "flow/state.h"
#include "flow/table.h"
#include "shared/mode.h"

#define ANSWER_TIME		HZ
#define UNANSWERED_RESERVE	8	/* one for this many answered flows */
#define KEPT_PART		8	/* of the table, for services that hold little */
#define MOST_SHARERS		8U	/* of that part */
#define EVICT_TRIES		8
#define NEAR_SHARDS		8U	/* to search, of those that have a flow of the rank */
#define COMPARED_SHARDS		4U	/* to take the idlest flow of */
#define NEXT_CPU		(RINGLB_SHARDS_PER_CPU + 1)	/* odd, so it reaches every shard */
#define LIST_STEPS		16
#define CREDIT			32	/* entries that a shard takes at once */

struct search {
	struct ringlb_net *rn;
	u32 first_shard;
	bool modest;		/* direct modes need no entry, so they evict no active flow */
	bool for_tie;		/* evict no flow that may be in use, however idle */
	bool spare_small;	/* pass over the open flows of services that hold little */
	bool patient;		/* spare flows that are young */
};

/* Its count includes a flow that is being opened. */
static bool holds_little(const struct ringlb_net *rn, const struct ringlb_service *service)
{
	u32 services = READ_ONCE(rn->service_count), kept = READ_ONCE(rn->max_flows) / KEPT_PART;

	return services <= 1 ||
	       ringlb_gauge_at_most(&service->open,
				    max(kept / min(services - 1, MOST_SHARERS), 1U));
}

/* A direct flow that is not open, or not confirmed, can still be serving a connection. */
static bool may_download(const struct ringlb_flow *flow)
{
	const u32 half_closed = RINGLB_CONFIRMED | RINGLB_CLIENT_FIN;

	return ringlb_former_is_alive(flow) ||
	       (flow->is_direct &&
		(ringlb_flow_flags(flow) & (half_closed | RINGLB_CLOSED)) == half_closed);
}

static bool may_evict(const struct search *search, const struct ringlb_flow *flow,
		      enum ringlb_rank rank)
{
	if (search->spare_small && ringlb_flow_is_open(flow) &&
	    holds_little(search->rn, flow->backend->service))
		return false;
	if (search->for_tie && rank >= RINGLB_RANK_ACTIVE)
		return false;
	if (rank == RINGLB_RANK_HINT)
		return true;
	if (rank < RINGLB_RANK_ACTIVE)
		return !may_download(flow) || ringlb_flow_idle(flow) >= RINGLB_IDLE_TIME;
	/* It may have woken since the sweep listed it. */
	if (rank > RINGLB_RANK_ACTIVE)
		return ringlb_flow_idleness(flow);
	if (search->modest)
		return ringlb_flow_idle(flow) >= RINGLB_DORMANT_TIME;
	return !flow->is_connection || ringlb_flow_idle(flow) >= RINGLB_IDLE_TIME;
}

/* Has it had a packet since it was last asked? */
static bool was_referenced(struct ringlb_flow *flow)
{
	u32 used = READ_ONCE(flow->used);

	if (!(used & RINGLB_REFERENCED))
		return false;
	/* If this fails, a packet has just come, and its time must stand. */
	cmpxchg(&flow->used, used, used & ~RINGLB_REFERENCED);
	return true;
}

static struct ringlb_flow *idler(struct ringlb_flow *a, struct ringlb_flow *b)
{
	return !a || (b && ringlb_flow_idle(b) > ringlb_flow_idle(a)) ? b : a;
}

/* Packets write no list, so a flow that has been used goes to the back only now. */
static struct ringlb_flow *pick(const struct search *search, struct ringlb_shard *shard,
				enum ringlb_rank rank)
{
	struct list_head *list = &shard->oldest[rank];
	struct ringlb_flow *flow, *best = NULL;
	u32 steps;

	spin_lock(&shard->lock);
	for (steps = min_t(u32, shard->count[rank], LIST_STEPS); steps; steps--) {
		flow = list_first_entry(list, struct ringlb_flow, rank_node);
		if (may_evict(search, flow, rank)) {
			best = idler(best, flow);
			if (!was_referenced(flow))
				break;
		}
		list_move_tail(&flow->rank_node, list);
	}
	if (best && search->patient && ringlb_flow_idle(best) < ANSWER_TIME)
		best = NULL;
	spin_unlock(&shard->lock);
	return best;
}

static struct ringlb_shard *shard_at(const struct ringlb_net *rn, u32 index)
{
	return &rn->shards[index & rn->shard_mask];
}

/*
 * A shard may hold only busy flows, and a CPU only young ones, so shards of several CPUs
 * are compared. RCU keeps what they offer.
 */
static struct ringlb_flow *pick_idlest(const struct search *search, enum ringlb_rank rank)
{
	struct ringlb_flow *flow, *best = NULL;
	u32 i, searched = 0, offers = 0;

	for (i = 0; i <= search->rn->shard_mask; i++) {
		struct ringlb_shard *shard = shard_at(search->rn,
						      search->first_shard + i * NEXT_CPU);

		if (!READ_ONCE(shard->count[rank]))
			continue;
		flow = pick(search, shard, rank);
		best = idler(best, flow);
		offers += !!flow;
		if (++searched == NEAR_SHARDS || offers == COMPARED_SHARDS)
			break;
	}
	return best;
}

static bool evict_rank(const struct search *search, enum ringlb_rank rank)
{
	static const enum ringlb_counter counter[] = {
		[RINGLB_RANK_CUT]		= RINGLB_COUNT_EVICT_ANSWERED,
		[RINGLB_RANK_HINT]		= RINGLB_COUNT_EVICT_HINT,
		[RINGLB_RANK_UNANSWERED]	= RINGLB_COUNT_EVICT_UNANSWERED,
		[RINGLB_RANK_ANSWERED]		= RINGLB_COUNT_EVICT_ANSWERED,
		[RINGLB_RANK_ACTIVE]		= RINGLB_COUNT_EVICT_ACTIVE,
		[RINGLB_RANK_STALLED]		= RINGLB_COUNT_EVICT_IDLE,
		[RINGLB_RANK_DORMANT]		= RINGLB_COUNT_EVICT_IDLE,
	};
	struct ringlb_flow *flow = pick_idlest(search, rank);
	struct ringlb_shard *shard;
	struct search any = *search;

	/* Or a flood that is spread over many services would keep the large ones out. */
	any.spare_small = false;
	if (!flow && search->spare_small && !search->patient)
		flow = pick_idlest(&any, rank);
	if (!flow)
		return false;
	/* If another CPU has removed or promoted it meanwhile, the caller tries again. */
	shard = ringlb_flow_shard(search->rn, flow);
	spin_lock(&shard->lock);
	if (!(flow->flags & RINGLB_REMOVED) && ringlb_flow_rank(flow) == rank) {
		ringlb_flow_remove_locked(search->rn, flow);
		ringlb_count(search->rn, counter[rank]);
	}
	spin_unlock(&shard->lock);
	return true;
}

/*
 * When answered flows fill the table, the few unanswered ones are real clients
 * waiting for a SYN-ACK, and are given the time. One shard is too small a sample.
 */
static bool few_are_unanswered(const struct search *search)
{
	u32 i, unanswered = 0, answered = 0, sampled = 0;

	for (i = 0; i <= search->rn->shard_mask && sampled < NEAR_SHARDS; i++) {
		const struct ringlb_shard *shard = shard_at(search->rn, search->first_shard + i);
		u32 before = unanswered + answered;

		unanswered += READ_ONCE(shard->count[RINGLB_RANK_UNANSWERED]);
		answered += READ_ONCE(shard->count[RINGLB_RANK_ANSWERED]);
		sampled += unanswered + answered > before;
	}
	return unanswered <= answered / UNANSWERED_RESERVE;
}

static bool evict(const struct search *search)
{
	struct search patient = *search;

	patient.patient = few_are_unanswered(search);
	return evict_rank(search, RINGLB_RANK_CUT) ||
	       evict_rank(search, RINGLB_RANK_HINT) ||
	       evict_rank(&patient, RINGLB_RANK_UNANSWERED) ||
	       evict_rank(search, RINGLB_RANK_ANSWERED) ||
	       evict_rank(search, RINGLB_RANK_UNANSWERED) ||
	       evict_rank(search, RINGLB_RANK_ACTIVE) ||
	       evict_rank(search, RINGLB_RANK_STALLED) ||
	       evict_rank(search, RINGLB_RANK_DORMANT);
}

/* Removes one flow, if any may go. */
void ringlb_evict(struct ringlb_net *rn)
{
	evict(&(struct search){ .rn = rn, .first_shard = get_random_u32() });
}

static bool evict_unsent_from(struct ringlb_net *rn, struct ringlb_shard *shard,
			      const struct ringlb_service *service)
{
	struct ringlb_flow *flow;
	int steps = LIST_STEPS;
	bool found = false;

	spin_lock(&shard->lock);
	list_for_each_entry_reverse(flow, &shard->oldest[RINGLB_RANK_UNANSWERED], rank_node) {
		found = flow->backend->service == service && ringlb_flow_is_open(flow) &&
			ringlb_flow_is_unsent(flow);
		if (found)
			ringlb_flow_remove_locked(rn, flow);
		if (found || !--steps)
			break;
	}
	spin_unlock(&shard->lock);
	return found;
}

/* So that packets which the host rejects cannot hold a service at its max-flows. */
bool ringlb_evict_unsent(struct ringlb_net *rn, const struct ringlb_service *service, u32 shard)
{
	u32 i;

	/* They may have come in on any CPU. */
	for (i = 0; i <= rn->shard_mask; i++) {
		struct ringlb_shard *other = shard_at(rn, shard + i);

		if (READ_ONCE(other->count[RINGLB_RANK_UNANSWERED]) &&
		    evict_unsent_from(rn, other, service)) {
			ringlb_count(rn, RINGLB_COUNT_EVICT_UNANSWERED);
			return true;
		}
	}
	return false;
}

static bool lists_more_than(const struct ringlb_net *rn, u32 flows)
{
	u32 i, rank, listed = 0;

	for (i = 0; i <= rn->shard_mask && listed <= flows; i++)
		for (rank = 0; rank < RINGLB_RANK_PROTECTED; rank++)
			listed += READ_ONCE(rn->shards[i].count[rank]);
	return listed > flows;
}

/* The exact number, for which the shards give their credit back. */
u32 ringlb_entries(struct ringlb_net *rn)
{
	u32 i;

	if (READ_ONCE(rn->credit_given)) {
		/* Pairs with take_credit(): credit that we miss leaves the flag set. */
		smp_store_mb(rn->credit_given, false);
		for (i = 0; i <= rn->shard_mask; i++)
			atomic_sub(atomic_xchg(&rn->shards[i].credit, 0), &rn->entries);
	}
	return atomic_read(&rn->entries);
}

static bool take_entry(struct ringlb_net *rn, u32 limit)
{
	int entries = ringlb_entries(rn);

	while (entries < limit)
		if (atomic_try_cmpxchg(&rn->entries, &entries, entries + 1))
			return true;
	return false;
}

/*
 * Past its room, a service trades one entry for another. It may not if all that
 * could go is what others have put in the part that is kept for them.
 */
static noinline bool trade_entry(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
				 u32 shard, bool for_tie)
{
	u32 cap = READ_ONCE(rn->max_flows);
	const struct search search = {
		.rn = rn,
		.first_shard = shard,
		.modest = ringlb_mode_is_direct(lineup->opts.mode),
		.for_tie = for_tie,
		.spare_small = !holds_little(rn, lineup->service),
	};
	u32 room = search.spare_small ? cap - cap / KEPT_PART : cap, entries;
	int tries;

	if (take_entry(rn, room))
		return true;
	entries = min_t(u32, atomic_read(&rn->entries), cap);
	if (entries > room && !lists_more_than(rn, entries - room))
		return false;

	for (tries = 0; tries < EVICT_TRIES; tries++) {
		if (!evict(&search))
			break;
		if (take_entry(rn, max(entries, room)))
			return true;
	}
	return false;
}

/* Far from the cap, a shard counts many entries at once, and mostly writes only its own line. */
static noinline bool take_credit(struct ringlb_net *rn, struct ringlb_shard *shard)
{
	u32 cap = READ_ONCE(rn->max_flows), room = cap - cap / KEPT_PART;

	ringlb_table_fit(rn);
	if (atomic_read(&rn->entries) + CREDIT * (rn->shard_mask + 1) >= room)
		return take_entry(rn, room);
	atomic_add(CREDIT, &rn->entries);
	atomic_add_return(CREDIT - 1, &shard->credit);
	WRITE_ONCE(rn->credit_given, true);
	return true;
}

/* Counts one more entry if there is room for it without evicting, outside the kept part. */
bool ringlb_entry_take_free(struct ringlb_net *rn, u32 shard)
{
	return ringlb_entry_from_credit(rn, shard) || take_credit(rn, &rn->shards[shard]);
}

/* For ringlb_entry_reserve(), once the shard's credit is spent. */
bool __ringlb_entry_reserve(struct ringlb_net *rn, const struct ringlb_lineup *lineup, u32 shard)
{
	return take_credit(rn, &rn->shards[shard]) || trade_entry(rn, lineup, shard, false);
}

/* The same for a tie, which is worth less than any client's connection. */
bool ringlb_entry_trade_for_tie(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
				u32 shard)
{
	return trade_entry(rn, lineup, shard, true);
}
