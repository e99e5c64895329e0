/* SPDX-License-Identifier: GPL-2.0 */
/* Lets what a change would delete drain first. The kernel deletes it afterwards. */
#ifndef RINGLB_LEAVING_H
#define RINGLB_LEAVING_H

#include "model/config.h"

/*
 * Adds to @wanted the backends and services of @running that it leaves out, as
 * leaving within @ms. Those whose flows would end in any case stay out. Both
 * must be sorted and valid, and @wanted must be validated again.
 */
void config_keep_leaving(struct config *wanted, const struct config *running, u32 ms);

#endif
