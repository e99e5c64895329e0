/* SPDX-License-Identifier: GPL-2.0 */
/* What follows from a lineup's members: who is usable, and the rings. */
#ifndef _RINGLB_DERIVE_H
#define _RINGLB_DERIVE_H

#include "service/service.h"

struct ringlb_ring *ringlb_ring_of(const struct ringlb_claim *claims, u32 count, u32 vnodes);
int ringlb_lineup_build(struct ringlb_lineup *lineup);
size_t ringlb_lineup_built_size(const struct ringlb_lineup *lineup);

#endif /* _RINGLB_DERIVE_H */
