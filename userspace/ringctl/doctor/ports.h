/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RINGCTL_PORTS_H
#define RINGCTL_PORTS_H

#include "doctor/exam.h"

/* Has each service with 'snat' enough source ports? */
void examine_ports(struct exam *exam);

#endif
