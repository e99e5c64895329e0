/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_ICMP_H
#define _RINGLB_ICMP_H

#include "datapath/path.h"

unsigned int ringlb_error_early(struct ringlb_packet *pkt);
unsigned int ringlb_error_unknown(struct ringlb_packet *pkt, const struct ringlb_lineup *lineup);
unsigned int ringlb_error_late(struct ringlb_packet *pkt);

#endif /* _RINGLB_ICMP_H */
