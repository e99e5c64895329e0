/* SPDX-License-Identifier: GPL-2.0 */
/* Rules about ringlb's own state: backends, health, peers, caps and drops. */
#ifndef RINGCTL_BALANCER_H
#define RINGCTL_BALANCER_H

#include "doctor/exam.h"

void examine_service(struct exam *exam, const struct service *service);
void examine_table(struct exam *exam);
/* Drops that leave no flow behind, so that only the host's counters know of them. */
void examine_drops(struct exam *exam);
/* What the fast path has stepped aside for. */
const char *obstacle_text(enum ringlb_obstacle obstacle);

#endif
