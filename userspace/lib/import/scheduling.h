/* SPDX-License-Identifier: GPL-2.0 */
/* Turns IPVS's schedulers and persistence into options of the ring. */
#ifndef RINGLB_SCHEDULING_H
#define RINGLB_SCHEDULING_H

#include "import/virtual.h"

/* Whether only the heaviest server takes connections. */
bool scheduling_fails_over(const struct ipvs_scheduling *scheduling);
void carry_scheduling(struct import *import, const struct ipvs_virtual *virtual,
		      struct service *service);

#endif
