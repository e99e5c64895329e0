/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels, by feature: version numbers mislead. */
#ifndef _RINGLB_COMPAT_H
#define _RINGLB_COMPAT_H

#include <linux/compiler.h>

#ifdef RINGLB_HAVE_NET_GSO_H
#include <net/gso.h>
#endif

#ifndef __flatten
#define __flatten __attribute__((flatten))
#endif

#endif /* _RINGLB_COMPAT_H */
