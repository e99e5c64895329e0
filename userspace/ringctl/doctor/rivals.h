/* SPDX-License-Identifier: GPL-2.0 */
/* Rules about what else on this host wants a service's packets. */
#ifndef RINGCTL_RIVALS_H
#define RINGCTL_RIVALS_H

#include "doctor/exam.h"
#include "doctor/firewall.h"

void examine_ipvs(struct exam *exam);
void examine_flowtable(struct exam *exam, const struct firewall *firewall);

#endif
