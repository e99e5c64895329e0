/* SPDX-License-Identifier: GPL-2.0 */
/* What SCTP's packets do to their flow, for track.c. */
#ifndef _RINGLB_ASSOCIATION_H
#define _RINGLB_ASSOCIATION_H

#include "flow/state.h"
#include "packet/segment.h"

bool ringlb_association_owns(const struct ringlb_flow *flow, const struct ringlb_segment *seg,
			     enum ringlb_dir dir);
bool ringlb_association_track(struct ringlb_net *rn, struct ringlb_flow *flow,
			      const struct ringlb_segment *seg, enum ringlb_dir dir);

#endif /* _RINGLB_ASSOCIATION_H */
