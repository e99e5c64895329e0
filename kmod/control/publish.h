/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_PUBLISH_H
#define _RINGLB_PUBLISH_H

#include "control/change.h"

void ringlb_publish(struct ringlb_net *rn, struct ringlb_change *change);
void ringlb_publish_lineup(struct ringlb_lineup *lineup);

#endif /* _RINGLB_PUBLISH_H */
