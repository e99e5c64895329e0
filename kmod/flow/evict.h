/* SPDX-License-Identifier: GPL-2.0 */
/* Making room in the flow table. No shard may be locked. */
#ifndef _RINGLB_EVICT_H
#define _RINGLB_EVICT_H

#include "flow/flow.h"

u32 ringlb_entries(struct ringlb_net *rn);
bool ringlb_entry_take_free(struct ringlb_net *rn, u32 shard);
bool __ringlb_entry_reserve(struct ringlb_net *rn, const struct ringlb_lineup *lineup, u32 shard);
bool ringlb_entry_trade_for_tie(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
				u32 shard);
bool ringlb_evict_unsent(struct ringlb_net *rn, const struct ringlb_service *service, u32 shard);
void ringlb_evict(struct ringlb_net *rn);

static inline bool ringlb_entry_from_credit(struct ringlb_net *rn, u32 shard)
{
	return likely(atomic_dec_if_positive(&rn->shards[shard].credit) >= 0);
}

/* Counts one more entry, for a flow of this service. False if there is no room. */
static inline bool ringlb_entry_reserve(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
					u32 shard)
{
	return ringlb_entry_from_credit(rn, shard) || __ringlb_entry_reserve(rn, lineup, shard);
}

#endif /* _RINGLB_EVICT_H */
