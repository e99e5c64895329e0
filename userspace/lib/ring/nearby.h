/* SPDX-License-Identifier: GPL-2.0 */
/* What a small change to a large ring moves, found without building the ring. */
#ifndef RINGLB_NEARBY_H
#define RINGLB_NEARBY_H

#include "model/plan.h"

typedef void arc_fn(const struct backend *from, const struct backend *to, u64 points,
		    void *context);

/*
 * Visits arcs that include all those whose owner changes. @unchanged marks the
 * backends of change->before that keep their vnodes. The service's seed and
 * 'vnodes' must stay. False, with nothing visited, if whole rings are needed.
 */
bool nearby_arcs(const struct change *change, const bool *unchanged, arc_fn *visit, void *context);

#endif
