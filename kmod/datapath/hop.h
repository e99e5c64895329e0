/* SPDX-License-Identifier: GPL-2.0 */
/* The way that a packet of a direct mode takes to its backend, under the host's policy. */
#ifndef _RINGLB_HOP_H
#define _RINGLB_HOP_H

#include "datapath/path.h"
#include "packet/tunnel.h"

/* Each sets hop->dst, which the caller releases. */
bool ringlb_hop_by_backend(const struct ringlb_packet *pkt, struct ringlb_backend *backend,
			   u32 mark, struct ringlb_hop *hop);
bool ringlb_hop_by_packet(struct ringlb_packet *pkt, struct ringlb_backend *backend, u32 mark,
			  struct ringlb_hop *hop, bool *as_backend);

static inline void ringlb_hop_init(struct ringlb_hop *hop, const struct ringlb_backend *backend,
				   const struct ringlb_lineup *lineup)
{
	hop->addr = &backend->addr;
	hop->mode = READ_ONCE(backend->direct_mode);
	hop->gue_port = lineup->opts.gue_port;
}

#endif /* _RINGLB_HOP_H */
