/* SPDX-License-Identifier: GPL-2.0 */
/* Applies shared/rules.h to a change, and puts each refusal in a sentence. */
#ifndef _RINGLB_RULES_H
#define _RINGLB_RULES_H

#include <linux/netlink.h>

#include "service/backend.h"

/* @text must be a literal. */
#define ringlb_fail(extack, err, text) ({ NL_SET_ERR_MSG(extack, text); (err); })

int ringlb_check_name(const char *name, struct netlink_ext_ack *extack);
int ringlb_check_options(const struct ringlb_options *opts, struct netlink_ext_ack *extack);
int ringlb_check_size(u32 backends, u64 vnodes, struct netlink_ext_ack *extack);
int ringlb_check_member(const struct ringlb_lineup *lineup, const struct ringlb_member *member,
			struct netlink_ext_ack *extack);
int ringlb_check_loop(const struct ringlb_backend *backend, struct netlink_ext_ack *extack);

#endif /* _RINGLB_RULES_H */
