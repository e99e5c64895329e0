/* SPDX-License-Identifier: GPL-2.0 */
/* Warnings about a change that is valid, but may not do what was meant. */
#ifndef RINGCTL_ADVICE_H
#define RINGCTL_ADVICE_H

#include "model/plan.h"

void advise_on_plan(const struct plan *plan);
/* Looks at the host, in the caller's network namespace. */
void advise_on_host(const struct plan *plan);

#endif
