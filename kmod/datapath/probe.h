/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_PROBE_H
#define _RINGLB_PROBE_H

#include "datapath/path.h"

unsigned int ringlb_probe(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup);
unsigned int ringlb_probe_answer(struct ringlb_packet *pkt, struct ringlb_flow *flow,
				 const struct ringlb_lineup *lineup);

#endif /* _RINGLB_PROBE_H */
