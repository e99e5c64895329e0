/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_MARKED_H
#define _RINGLB_MARKED_H

#include "datapath/path.h"

unsigned int ringlb_marked(struct ringlb_packet *pkt);

#endif /* _RINGLB_MARKED_H */
