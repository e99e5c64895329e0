/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_FASTPATH_H
#define _RINGLB_FASTPATH_H

#include "datapath/path.h"

unsigned int ringlb_fastpath(void *priv, struct sk_buff *skb,
			     const struct nf_hook_state *state);
void ringlb_fastpath_learn(struct ringlb_packet *pkt, struct ringlb_flow *flow,
			   const struct ringlb_lineup *lineup, enum ringlb_dir dir);

#endif /* _RINGLB_FASTPATH_H */
