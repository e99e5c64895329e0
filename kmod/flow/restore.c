// SPDX-License-Identifier: GPL-2.0
#include "flow/open.h"
#include "flow/restore.h"
#include "flow/sharing.h"
#include "flow/state.h"
#include "flow/tie.h"
#include "packet/route.h"
#include "shared/mode.h"
#include "shared/rules.h"

/* A record gives the port that packets go to, however the backend is spelled. */
static struct ringlb_backend *find_backend(const struct ringlb_lineup *lineup,
					   const struct ringlb_record *record)
{
	struct ringlb_backend *backend;

	backend = ringlb_backend_find(lineup->service, &record->backend, record->backend_port);
	if (!backend && record->backend_port == ntohs(record->request.port[RINGLB_DST]))
		backend = ringlb_backend_find(lineup->service, &record->backend, 0);
	return backend && ringlb_backend_lineup(backend) ? backend : NULL;
}

static bool goes_the_same_way(const struct ringlb_flow *flow, const struct ringlb_record *record)
{
	struct ringlb_record own;

	ringlb_record_of(&own, flow);
	return !ringlb_addr_cmp(&own.backend, &record->backend) &&
	       own.backend_port == record->backend_port &&
	       !ringlb_addr_cmp(&own.source, &record->source) &&
	       own.source_port == record->source_port;
}

/* Only the hash says that it belongs where it is. A direct backend never confirms that. */
static bool is_guess(const struct ringlb_flow *flow)
{
	bool confirmed = ringlb_flow_flags(flow) & RINGLB_CONFIRMED;

	if (!flow->is_connection)
		return !confirmed;
	return flow->is_adopted && (!confirmed || flow->is_direct);
}

/* By more than a record takes to come. */
static bool is_newer(const struct ringlb_record *record, const struct ringlb_flow *flow)
{
	return record->idle + HZ < ringlb_flow_idle(flow);
}

static bool yields_to(const struct ringlb_flow *flow, const struct ringlb_record *record)
{
	u32 flags = ringlb_flow_flags(flow);

	if (flags & RINGLB_HINT)
		return true;
	/* A connection that this host has cut stays cut, and a check goes on. */
	if (flags & (RINGLB_SEVERED | RINGLB_PINNED))
		return false;
	if (is_guess(flow) && !goes_the_same_way(flow, record))
		return true;
	/* The client has used the port again, by way of another host. */
	return !(flags & RINGLB_OPEN) && is_newer(record, flow);
}

static void withdraw(struct ringlb_net *rn, const struct ringlb_record *record)
{
	struct ringlb_flow *flow = ringlb_flow_find(rn, &record->request, RINGLB_KEY_REQUEST);

	if (!flow || !goes_the_same_way(flow, record))
		return;
	if (ringlb_flow_remove_hint(rn, flow))
		return;
	/* It moved away and closed there. Otherwise it moved here, and the peers need it again. */
	if (record->state == RINGLB_FLOW_CLOSED && is_newer(record, flow))
		ringlb_flow_close(rn, flow);
	else
		ringlb_sharing_review(rn, flow, true);
}

static enum ringlb_outcome open_flow(struct ringlb_net *rn, struct ringlb_opening *o)
{
	const struct ringlb_record *record = o->record;
	const struct ringlb_tuple *t = &record->request;
	struct ringlb_flow *flow;

	o->local = !record->hint && ringlb_addr_is_local(rn->net, NULL, t->addr, t->words);
	flow = ringlb_flow_open(rn, o);
	if (flow)
		return flow->backend == o->backend ? RINGLB_OUTCOME_ENTERED : RINGLB_OUTCOME_KNOWN;
	if (o->failure == RINGLB_COUNT_DROP_TABLE_FULL || o->failure == RINGLB_COUNT_DROP_NO_MEMORY)
		return RINGLB_OUTCOME_NO_ROOM;
	return RINGLB_OUTCOME_CLASH;
}

/* Returns false if the service's flows cannot have the record's source. */
static bool take_source(struct ringlb_opening *o, struct ringlb_pool *pool)
{
	const struct ringlb_record *record = o->record;
	const struct ringlb_tuple *t = &record->request;

	if (!record->source.words)
		return true;
	if (ringlb_mode_is_direct(o->lineup->opts.mode))
		return false;
	if (ringlb_words_equal(record->source.word, t->addr, t->words)) {
		o->client_port = htons(record->source_port);
		return true;
	}
	*pool = (struct ringlb_pool){ .addrs = 1, .port = record->source_port };
	ringlb_words_copy(pool->first, record->source.word, t->words);
	o->snat = pool;
	if (ringlb_addr_is_loopback(&record->backend))
		return ringlb_addr_is_loopback(&record->source);
	return o->lineup->opts.snat != RINGLB_SNAT_OFF;
}

static enum ringlb_outcome restore(struct ringlb_net *rn, const struct ringlb_record *record)
{
	struct ringlb_opening o = {
		.lineup = ringlb_service_for(rn, &record->request, record->fwmark),
		.request = &record->request,
		.record = record,
		.origin = RINGLB_ORIGIN_RECORD,
	};
	struct ringlb_flow *flow;
	struct ringlb_pool pool;

	if (!o.lineup)
		return RINGLB_OUTCOME_NO_SERVICE;
	o.backend = find_backend(o.lineup, record);
	if (!o.backend)
		return RINGLB_OUTCOME_NO_BACKEND;
	if (record->state == RINGLB_FLOW_TIE)
		return ringlb_tie_restore(rn, o.lineup, o.backend, record);
	if (record->state == RINGLB_FLOW_CLOSED ||
	    record->idle >= o.lineup->idle[ringlb_protocol_has_connections(o.request->protocol)])
		return RINGLB_OUTCOME_EXPIRED;
	if (!take_source(&o, &pool))
		return RINGLB_OUTCOME_CLASH;

	flow = ringlb_flow_find(rn, &record->request, RINGLB_KEY_REQUEST);
	if (flow && !yields_to(flow, record))
		return RINGLB_OUTCOME_KNOWN;
	/* A packet must never miss the flow, so a hint that is only renewed stays in the table. */
	if (flow && ringlb_flow_is_hint(flow) && goes_the_same_way(flow, record)) {
		ringlb_flow_renew_hint(rn, flow, ringlb_record_flags(record, flow->is_direct),
				       record->idle);
		return RINGLB_OUTCOME_ENTERED;
	}
	if (flow)
		ringlb_flow_retire(rn, flow);
	return open_flow(rn, &o);
}

/* Under the net's lock, while it has a service. */
enum ringlb_outcome ringlb_restore(struct ringlb_net *rn, const struct ringlb_record *record)
{
	enum ringlb_outcome outcome = RINGLB_OUTCOME_ENTERED;

	rcu_read_lock();
	local_bh_disable();
	if (!record->ended || record->state == RINGLB_FLOW_TIE)
		outcome = restore(rn, record);
	else
		withdraw(rn, record);
	local_bh_enable();
	rcu_read_unlock();
	return outcome;
}
