/* SPDX-License-Identifier: GPL-2.0 */
/* Which flows a command is about. */
#ifndef RINGLB_FILTER_H
#define RINGLB_FILTER_H

#include "syntax/address.h"

/* All zero matches every flow. */
struct filter {
	char service[RINGLB_NAME_SIZE];
	struct endpoint client;
	struct endpoint backend;
	u8 client_bits;
	bool has_state;
	enum ringlb_flow_state state;
	u32 most;	/* if not 0, a list is only a sample of so many */
};

/* "[NAME] [client PREFIX] [backend ADDR] [state STATE]", to the last word. */
int parse_filter(struct words *words, struct filter *filter);
/* Whether it asks for more than a service. */
bool filter_narrows(const struct filter *filter);

#endif
