/* SPDX-License-Identifier: GPL-2.0 */
/* Making room in the flow table. No shard may be locked. */
#ifndef _RINGLB_EVICT_H
#define _RINGLB_EVICT_H

#include "flow/flow.h"

u32 ringlb_entries(struct ringlb_net *rn);
bool ringlb_entry_take_free(struct ringlb_net *rn, u32 shard);
bool ringlb_entry_reserve(struct ringlb_net *rn, const struct ringlb_lineup *lineup, u32 shard);
bool ringlb_entry_trade_for_tie(struct ringlb_net *rn, const struct ringlb_lineup *lineup,
				u32 shard);
bool ringlb_evict_unsent(struct ringlb_net *rn, const struct ringlb_service *service, u32 shard);
void ringlb_evict(struct ringlb_net *rn);

#endif /* _RINGLB_EVICT_H */
