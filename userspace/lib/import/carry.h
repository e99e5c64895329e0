/* SPDX-License-Identifier: GPL-2.0 */
/* Turns IPVS's virtual services into services, and notes every difference. */
#ifndef RINGLB_CARRY_H
#define RINGLB_CARRY_H

#include "import/virtual.h"

/* Fills in the configuration and sorts the notes. It reorders @table. */
int carry_table(struct import *import, struct ipvs_table *table, struct error *err);

#endif
