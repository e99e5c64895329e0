/* SPDX-License-Identifier: GPL-2.0 */
/* Carries the rules of 'ipvsadm -Sn' over, and accounts for every difference. */
#ifndef RINGLB_IPVS_H
#define RINGLB_IPVS_H

#include "model/config.h"

enum loss {
	LOSS_DIFFERS,
	LOSS_LEFT_OUT,	/* the whole line */
};

struct note {
	unsigned int line;
	enum loss loss;
	char *text;
};

struct import {
	struct config config;	/* sorted and valid */
	struct note *notes;	/* by line */
	size_t count;
};

/* Fails, leaving nothing to free, only for what ipvsadm could not have saved. */
int ipvs_import(FILE *in, struct import *import, struct error *err);
void import_free(struct import *import);

#endif
