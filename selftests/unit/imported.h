/* SPDX-License-Identifier: GPL-2.0 */
/* The outcome of an import, as text that a test can search. */
#ifndef RINGLB_IMPORTED_H
#define RINGLB_IMPORTED_H

#include "import/import.h"
#include "unit.h"

struct imported {
	const char *config;	/* empty if it failed */
	const char *notes;	/* "[FILE:]LINE: left out: TEXT", each after a newline */
	struct error err;
};

/* Frees @import. */
struct imported imported_of(struct import *import, const struct error *err);

#endif
