/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a new flow gets another source, and from which addresses. */
#ifndef _RINGLB_SNAT_H
#define _RINGLB_SNAT_H

#include "datapath/path.h"

struct ringlb_flow *ringlb_snat_open_by(struct ringlb_net *rn, struct ringlb_opening *o,
					const struct net_device *dev, const __be32 *saddr);
struct ringlb_flow *ringlb_snat_open(const struct ringlb_packet *pkt, struct ringlb_opening *o);
struct ringlb_flow *ringlb_snat_open_loopback(const struct ringlb_packet *pkt,
					      struct ringlb_opening *o);

/* Opens a flow for this request, as ringlb_flow_open() does. */
static inline struct ringlb_flow *ringlb_open_for(const struct ringlb_packet *pkt,
						  struct ringlb_opening *o)
{
	if (ringlb_is_loopback4(o->backend->addr.word, o->backend->addr.words))
		return ringlb_snat_open_loopback(pkt, o);
	if (o->lineup->opts.snat != RINGLB_SNAT_OFF)
		return ringlb_snat_open(pkt, o);
	return ringlb_flow_open(pkt->rn, o);
}

#endif /* _RINGLB_SNAT_H */
