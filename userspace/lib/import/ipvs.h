/* SPDX-License-Identifier: GPL-2.0 */
/* Carries the rules of 'ipvsadm -Sn' over, and accounts for every difference. */
#ifndef RINGLB_IPVS_H
#define RINGLB_IPVS_H

#include "import/import.h"

/* Fails only for what ipvsadm could not have saved. Either way, free @import. */
int ipvs_import(FILE *in, struct import *import, struct error *err);

#endif
