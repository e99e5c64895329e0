/* SPDX-License-Identifier: GPL-2.0 */
/* Entering a record in the table, where a flow may have its tuple already. */
#ifndef _RINGLB_RESTORE_H
#define _RINGLB_RESTORE_H

#include "flow/record.h"

enum ringlb_outcome ringlb_restore(struct ringlb_net *rn, const struct ringlb_record *record);

#endif /* _RINGLB_RESTORE_H */
