/* SPDX-License-Identifier: GPL-2.0 */
/*
 * "persist": a tie binds a client to a backend of one service. It is an entry of the
 * flow table that no packet finds, so it is capped, evicted, listed, saved and shared
 * as flows are. Its REQUEST key is not in the table, and only names the client and the
 * service. Its second key is, and has the service's id in place of the ports.
 *
 * Flows hold no reference to their tie. A new flow renews it, and so does each sweep
 * that finds a flow of the client. All of these run under RCU with BH off, and no shard
 * locked.
 */
#ifndef _RINGLB_TIE_H
#define _RINGLB_TIE_H

#include "flow/record.h"
#include "flow/state.h"

const struct ringlb_flow *ringlb_tie_in_force(struct ringlb_net *rn,
					      const struct ringlb_lineup *lineup,
					      const struct ringlb_tuple *request);
unsigned int ringlb_tie_host_bits(const struct ringlb_flow *tie);

void ringlb_tie_flow(struct ringlb_net *rn, const struct ringlb_flow *flow);
void ringlb_tie_datagram(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
			 const struct ringlb_tuple *request, struct ringlb_backend *backend);
void ringlb_tie_review(struct ringlb_net *rn, const struct ringlb_flow *flow,
		       const struct ringlb_lineup *lineup);
void ringlb_tie_flush(struct ringlb_net *rn, struct ringlb_flow *tie);
bool ringlb_tie_has_lapsed(const struct ringlb_net *rn, const struct ringlb_flow *tie);

enum ringlb_outcome ringlb_tie_restore(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
				       struct ringlb_backend *backend,
				       const struct ringlb_record *record);

static inline struct ringlb_backend *ringlb_tied_backend(struct ringlb_net *rn,
							 const struct ringlb_lineup *lineup,
							 const struct ringlb_tuple *request)
{
	const struct ringlb_flow *tie = ringlb_tie_in_force(rn, lineup, request);

	return tie ? tie->backend : NULL;
}

/* A request of this NAT flow is leaving the host. The first to do so ties its client. */
static inline void ringlb_request_sent(struct ringlb_net *rn, struct ringlb_flow *flow)
{
	const struct ringlb_lineup *lineup;

	if (!ringlb_flow_is_unsent(flow))
		return;
	ringlb_flow_sent(rn, flow);
	lineup = rcu_dereference(flow->backend->service->lineup);
	if (unlikely(lineup && lineup->persist))
		ringlb_tie_flow(rn, flow);
}

#endif /* _RINGLB_TIE_H */
