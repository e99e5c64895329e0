/* SPDX-License-Identifier: GPL-2.0 */
/* The addresses, ranges and marks of a keepalived.conf. */
#ifndef RINGLB_KEEPALIVED_KEYS_H
#define RINGLB_KEEPALIVED_KEYS_H

#include "import/keepalived_tree.h"
#include "import/virtual.h"

/* ADDRESS [PORT] */
int parse_keepalived_endpoint(struct words *words, struct endpoint *at);
/*
 * Takes "fwmark N [inet|inet6]", or an address, a range or a subnet and perhaps a port, and
 * adds entries like @like for it. The key of @like has the protocol, and a mark's usual family.
 */
int parse_keepalived_keys(struct words *words, struct ipvs_entry like, struct ipvs_table *table);
int parse_keepalived_family(struct words *words, struct address *address);

#endif
