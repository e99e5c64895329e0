/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_XDP_H
#define _RINGLB_XDP_H

#include "core/compat.h"

struct xdp_md;

#ifdef RINGLB_HAVE_KFUNCS
int bpf_ringlb_xdp(struct xdp_md *ctx);
void ringlb_xdp_init(void);
#else
static inline void ringlb_xdp_init(void) { }
#endif

#endif /* _RINGLB_XDP_H */
