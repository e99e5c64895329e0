/* SPDX-License-Identifier: GPL-2.0 */
/* Fits another balancer's weights to a ring of sensible size. */
#ifndef RINGLB_WEIGHTS_H
#define RINGLB_WEIGHTS_H

#include "util/base.h"

enum fit {
	FIT_UNCHANGED,
	FIT_DIVIDED,	/* by a common factor, so the ratios are exact */
	FIT_ROUNDED,
};

/* Lowers the weights only if it must, and picks the vnodes for each unit. */
enum fit weights_fit(u32 *weights, size_t count, u32 *vnodes);

#endif
