/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_LISTEN_H
#define _RINGLB_LISTEN_H

#include "service/service.h"

int ringlb_listen_prepare(struct ringlb_host *vip);

#endif /* _RINGLB_LISTEN_H */
