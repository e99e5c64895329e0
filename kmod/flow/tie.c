// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "flow/evict.h"
#include "flow/expire.h"
#include "flow/state.h"
#include "flow/table.h"
#include "flow/tie.h"

/* What a tie learns from its flows. They rank it as they rank a UDP flow. */
#define PROOF		(RINGLB_ANSWERED | RINGLB_CONFIRMED)

/* Two hosts' ties count as equally recent within this, which is more than two sweeps. */
#define SAME_AGE	(10 * HZ)

struct draft {
	const struct ringlb_lineup *lineup;
	const struct ringlb_tuple *request;
	struct ringlb_backend *backend;
	u32 flags;
	u32 idle;
	bool local;
};

/* No packet has protocol 0. The destination holds the number of bits that are ignored. */
static void make_key(struct ringlb_tuple *key, const struct ringlb_lineup *lineup,
		     const struct ringlb_tuple *request)
{
	unsigned int words = request->words;
	unsigned int host_bits = ringlb_host_bits(lineup->opts.host_bits, words);
	struct ringlb_addr client = ringlb_prefix_of(request->addr, words, host_bits);

	*key = (struct ringlb_tuple){ .words = words, .kind = RINGLB_KEY_REPLY };
	key->raw[0] = lineup->service->id;
	ringlb_words_copy(key->addr, client.word, words);
	key->addr[words] = htonl(host_bits);
}

unsigned int ringlb_tie_host_bits(const struct ringlb_flow *tie)
{
	return ntohl(*ringlb_tuple_addr(ringlb_flow_tuple(tie, RINGLB_KEY_REPLY), RINGLB_DST));
}

/* The tie of the client that sends @request, or NULL. Its backend may be gone. */
static struct ringlb_flow *find(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
				const struct ringlb_tuple *request)
{
	struct ringlb_tuple key;

	make_key(&key, lineup, request);
	return ringlb_flow_find(rn, &key, RINGLB_KEY_REPLY);
}

/* A drain, a weight of 0, a warm-up and a load do not move a client. */
static bool keeps_clients(const struct ringlb_backend *backend)
{
	return ringlb_backend_lineup(backend) && !READ_ONCE(backend->out);
}

/* The tie that places this request, or NULL if that is for the ring to do. */
const struct ringlb_flow *ringlb_tie_in_force(struct ringlb_net *rn,
					      const struct ringlb_lineup *lineup,
					      const struct ringlb_tuple *request)
{
	const struct ringlb_flow *tie;

	if (!lineup->persist)
		return NULL;
	tie = find(rn, lineup, request);
	return tie && keeps_clients(tie->backend) ? tie : NULL;
}

static struct ringlb_flow *tie_alloc(const struct draft *d)
{
	const struct ringlb_tuple *request = d->request;
	size_t key_size = RINGLB_KEY_SIZE(request->words);
	struct ringlb_tuple key;
	struct ringlb_flow *tie;

	tie = kzalloc(sizeof(*tie) + 2 * key_size, GFP_ATOMIC | __GFP_NOWARN);
	if (!tie)
		return NULL;
	ringlb_backend_get(d->backend);
	atomic_inc(&d->backend->ties);
	tie->backend = d->backend;
	tie->used = ((u32)jiffies - d->idle) & ~RINGLB_REFERENCED;
	tie->flags = RINGLB_TIE | d->flags;
	tie->nr_keys = 2;
	tie->is_local = d->local;

	make_key(&key, d->lineup, request);
	ringlb_tuple_make(ringlb_flow_tuple(tie, RINGLB_KEY_REQUEST), request->protocol, key.words,
			  key.addr, 0, request->addr + key.words, request->port[RINGLB_DST]);
	memcpy(ringlb_flow_tuple(tie, RINGLB_KEY_REPLY), &key,
	       key_size - offsetof(struct ringlb_key, tuple));
	return tie;
}

/*
 * Only a client that has shown itself to be real makes room for its tie. False if there
 * is none. If another CPU is first with this client, its tie stands.
 */
static bool enter(struct ringlb_net *rn, const struct draft *d)
{
	u32 index = ringlb_shard_of_tuple(rn, d->request);
	struct ringlb_shard *shard = &rn->shards[index];
	struct ringlb_flow *tie;

	if (!ringlb_entry_take_free(rn, index) &&
	    ((d->flags & (RINGLB_CONFIRMED | RINGLB_HINT)) != RINGLB_CONFIRMED ||
	     !ringlb_entry_trade_for_tie(rn, d->lineup, index)))
		return false;
	tie = tie_alloc(d);
	if (!tie) {
		atomic_dec(&rn->entries);
		return false;
	}
	tie->shard = index;

	spin_lock(&shard->lock);
	if (ringlb_key_insert(rn, ringlb_flow_key(tie, RINGLB_KEY_REPLY)))
		ringlb_flow_release(rn, tie);
	else
		ringlb_flow_enter_locked(rn, tie);
	spin_unlock(&shard->lock);
	return true;
}

static void renew(struct ringlb_net *rn, struct ringlb_flow *tie, const struct draft *d)
{
	u32 flags = ringlb_flow_flags(tie), gained = d->flags & PROOF & ~flags;
	u32 lost = flags & ~d->flags & RINGLB_HINT;

	if (d->idle < ringlb_flow_idle(tie))
		WRITE_ONCE(tie->used, ((u32)jiffies - d->idle) | RINGLB_REFERENCED);
	if (tie->backend == d->backend && (gained || lost))
		ringlb_flow_update(rn, tie, gained, lost);
}

/* A backend that has never served the client has no claim to it once "retry" has passed it. */
static void attach(struct ringlb_net *rn, const struct draft *d, bool retried)
{
	struct ringlb_flow *tie = find(rn, d->lineup, d->request);

	if (tie && tie->backend != d->backend &&
	    (!keeps_clients(tie->backend) || (retried && !(ringlb_flow_flags(tie) & PROOF)))) {
		ringlb_flow_remove(rn, tie);
		tie = NULL;
	}
	if (tie)
		renew(rn, tie, d);
	else
		enter(rn, d);
}

static struct draft draft_of(const struct ringlb_flow *flow, const struct ringlb_lineup *lineup)
{
	u32 proof = RINGLB_ANSWERED | (ringlb_flow_flags(flow) & RINGLB_CONFIRMED);

	return (struct draft){
		.lineup = lineup,
		.request = ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST),
		.backend = flow->backend,
		.flags = ringlb_flow_is_real(flow) ? proof : 0,
		.local = flow->is_local,
	};
}

/* For a new flow, once the host has let its first packet through. */
void ringlb_tie_flow(struct ringlb_net *rn, const struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(flow);
	struct draft d;

	if (!lineup || !lineup->persist || flow->is_adopted)
		return;
	d = draft_of(flow, lineup);
	attach(rn, &d, flow->moves);
}

/* For a datagram that a direct mode sends with no flow. */
void ringlb_tie_datagram(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
			 const struct ringlb_tuple *request, struct ringlb_backend *backend)
{
	if (lineup->persist)
		attach(rn, &(struct draft){ lineup, request, backend, RINGLB_ANSWERED }, false);
}

/* Has it been idle since before the last whole sweep? */
static bool missed_a_sweep(const struct ringlb_net *rn, const struct ringlb_flow *flow)
{
	u32 idle = ringlb_flow_idle(flow);
	u64 since = get_jiffies_64() - READ_ONCE(rn->sweep_began[1]);

	/* The low bit of a flow's time of use has another meaning. */
	return idle > since + 1;
}

/* A flow that is over must not bring back a tie that has lapsed, or was flushed. */
static bool has_just_ended(const struct ringlb_net *rn, const struct ringlb_flow *flow)
{
	u64 used = get_jiffies_64() - ringlb_flow_idle(flow);

	return !missed_a_sweep(rn, flow) && used > READ_ONCE(rn->tie_flushed) + 1;
}

/*
 * For any flow of a service that has "persist". A client that has no tie gets one from
 * a flow that is real: the flow was adopted, is older than the option, or found no room.
 */
void ringlb_tie_review(struct ringlb_net *rn, const struct ringlb_flow *flow,
		       const struct ringlb_lineup *lineup)
{
	struct draft d = draft_of(flow, lineup);
	bool open = ringlb_flow_is_open(flow);
	struct ringlb_flow *tie;

	if (!ringlb_flow_is_shown(flow) || ringlb_flow_is_unsent(flow))
		return;
	d.idle = open ? 0 : ringlb_flow_idle(flow);
	tie = find(rn, lineup, d.request);
	if (tie)
		renew(rn, tie, &d);
	else if (d.flags && keeps_clients(d.backend) && (open || has_just_ended(rn, flow)))
		enter(rn, &d);
}

void ringlb_tie_flush(struct ringlb_net *rn, struct ringlb_flow *tie)
{
	WRITE_ONCE(rn->tie_flushed, get_jiffies_64());
	ringlb_flow_remove(rn, tie);
}

/* However short "persist" is, a sweep must have had the chance to find an open flow. */
bool ringlb_tie_has_lapsed(const struct ringlb_net *rn, const struct ringlb_flow *tie)
{
	const struct ringlb_lineup *lineup = ringlb_flow_lineup(tie);
	unsigned int words = ringlb_flow_tuple(tie, RINGLB_KEY_REQUEST)->words;

	if (!lineup || !lineup->persist ||
	    ringlb_tie_host_bits(tie) != ringlb_host_bits(lineup->opts.host_bits, words))
		return true;
	return ringlb_flow_idle(tie) >= ringlb_flow_timeout(tie, lineup) && missed_a_sweep(rn, tie);
}

/* Two hosts that have tied a client to different backends must agree on whose tie goes. */
static bool yields(const struct ringlb_flow *tie, const struct draft *d)
{
	s32 older = ringlb_flow_idle(tie) - d->idle;

	if (!keeps_clients(tie->backend) || !keeps_clients(d->backend))
		return !keeps_clients(tie->backend);
	if (!(d->flags & RINGLB_HINT) || !(ringlb_flow_flags(tie) & PROOF))
		return true;
	if (older > SAME_AGE || older < -SAME_AGE)
		return older > 0;
	return (ringlb_addr_cmp(&d->backend->addr, &tie->backend->addr) ?:
		READ_ONCE(d->backend->port) - READ_ONCE(tie->backend->port)) < 0;
}

/* Enters the record of a tie, or withdraws it. */
enum ringlb_outcome ringlb_tie_restore(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
				       struct ringlb_backend *backend,
				       const struct ringlb_record *record)
{
	struct ringlb_flow *tie = find(rn, lineup, &record->request);
	struct draft d = { lineup, &record->request, backend, PROOF, record->idle };
	bool same = tie && tie->backend == backend;

	/* As a tie does that outlives its "source-prefix". */
	if (record->host_bits != ringlb_host_bits(lineup->opts.host_bits, record->request.words))
		return RINGLB_OUTCOME_EXPIRED;
	d.flags |= record->hint ? RINGLB_HINT : 0;
	if (record->ended) {
		if (same)
			ringlb_flow_remove_hint(rn, tie);
		return RINGLB_OUTCOME_ENTERED;
	}
	if (record->idle >= lineup->persist)
		return RINGLB_OUTCOME_EXPIRED;
	if (same) {
		bool own = !ringlb_flow_is_hint(tie);

		renew(rn, tie, &d);
		return own ? RINGLB_OUTCOME_KNOWN : RINGLB_OUTCOME_ENTERED;
	}
	if (tie && !yields(tie, &d))
		return RINGLB_OUTCOME_KNOWN;
	if (tie)
		ringlb_flow_remove(rn, tie);
	return enter(rn, &d) ? RINGLB_OUTCOME_ENTERED : RINGLB_OUTCOME_NO_ROOM;
}
