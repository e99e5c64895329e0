/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_SHARE_H
#define _RINGLB_SHARE_H

#include "service/service.h"

s64 ringlb_share(const struct ringlb_lineup *lineup, const struct ringlb_member *member);

#endif /* _RINGLB_SHARE_H */
