/* SPDX-License-Identifier: GPL-2.0 */
/* Carries the virtual servers of a keepalived.conf over, and accounts for every directive. */
#ifndef RINGLB_KEEPALIVED_H
#define RINGLB_KEEPALIVED_H

#include "import/keepalived_text.h"

/* Free @import even if it fails, and only after using @err, whose file it holds. */
int keepalived_import(const struct keepalived_file *file, struct import *import, struct error *err);

#endif
