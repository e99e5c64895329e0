/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a plan: what differs, and how much traffic that moves. */
#ifndef RINGCTL_REPORT_H
#define RINGCTL_REPORT_H

#include "model/plan.h"

enum detail {
	DETAIL_MOVED,		/* a line for each service, changed or not */
	DETAIL_DIFF,		/* the services that differ, and how */
	DETAIL_TRANSFERS,	/* also from whom to whom */
};

struct report {
	bool json;
	bool done;		/* or else it only would be */
	enum detail detail;
	size_t hidden;		/* services that differ too, but were taken out of the plan */
};

void report_print(const struct report *report, const struct plan *plan);

#endif
