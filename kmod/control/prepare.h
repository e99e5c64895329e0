/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_PREPARE_H
#define _RINGLB_PREPARE_H

#include "control/change.h"

int ringlb_prepare(struct ringlb_net *rn, struct ringlb_change *change,
		   struct netlink_ext_ack *extack);
void ringlb_abandon(struct ringlb_change *change);

/* These take off the marks that the preparation has put on what runs. */
void ringlb_release_vips(struct ringlb_change *change);
void ringlb_unmark(struct ringlb_service *service);

#endif /* _RINGLB_PREPARE_H */
