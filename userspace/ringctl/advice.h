/* SPDX-License-Identifier: GPL-2.0 */
/* Warnings about a change that is valid, but may not do what was meant. */
#ifndef RINGCTL_ADVICE_H
#define RINGCTL_ADVICE_H

#include "model/plan.h"

void advise_on_plan(const struct plan *plan);
/* What doctor_glance() finds, as one warning for each cause. */
void advise_on_host(const struct config *config, const struct plan *plan);

#endif
