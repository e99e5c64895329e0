/* SPDX-License-Identifier: GPL-2.0 */
/* Makes one check for a service out of the checkers of its real servers. */
#ifndef RINGLB_KEEPALIVED_CHECK_H
#define RINGLB_KEEPALIVED_CHECK_H

#include "import/keepalived_tree.h"
#include "import/virtual.h"

/*
 * @virtual has a server for each real_server of @block, in order. @protocol is 0 for a mark.
 * Returns false if there is no check.
 */
bool keepalived_read_health(struct tree *tree, struct directive *block,
			    const struct ipvs_virtual *virtual, u8 protocol,
			    struct ipvs_health *health);

#endif
