/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_EVENT_H
#define _RINGLB_EVENT_H

#include "service/backend.h"

void ringlb_event(enum ringlb_event event, const struct ringlb_lineup *lineup,
		  const struct ringlb_member *member);
void ringlb_event_limits(struct ringlb_net *rn);
void ringlb_event_service(const struct ringlb_lineup *old, const struct ringlb_lineup *lineup);
void ringlb_event_member(const struct ringlb_lineup *lineup, const struct ringlb_member *member);

#endif /* _RINGLB_EVENT_H */
