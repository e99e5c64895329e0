/* SPDX-License-Identifier: GPL-2.0 */
/* keepalived's kinds of checker, each as the nearest check. */
#ifndef RINGLB_KEEPALIVED_CHECKER_H
#define RINGLB_KEEPALIVED_CHECKER_H

#include "import/keepalived_tree.h"

struct checker {
	struct tree *tree;
	struct directive *block;
	struct directive *virtualhost;	/* that it inherits, or NULL */
	u8 protocol;			/* of the service; 0 for a mark */
	struct check check;
};

struct checker_kind {
	const char *keyword;
	/* Sets the method, and the settings that only this kind has. */
	void (*read)(struct checker *checker);
	u32 retry;		/* keepalived's defaults */
	u32 retry_delay;	/* ms; 0 for that of delay_loop */
};

/* NULL if @directive is no checker. A kind that tests more comes earlier in memory. */
const struct checker_kind *checker_kind_of(const struct directive *directive);

#endif
