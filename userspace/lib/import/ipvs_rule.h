/* SPDX-License-Identifier: GPL-2.0 */
/* One line of 'ipvsadm -Sn', as it stands. */
#ifndef RINGLB_IPVS_RULE_H
#define RINGLB_IPVS_RULE_H

#include "import/virtual.h"

struct ipvs_rule {
	unsigned int place;
	bool is_server;
	struct ipvs_key key;
	union {
		struct ipvs_virtual virtual;
		struct ipvs_server server;
	};
};

/* @rule starts as all zero, but for its place. */
int parse_ipvs_rule(struct words *words, struct ipvs_rule *rule);

#endif
