/* SPDX-License-Identifier: GPL-2.0 */
/* Which rules run when: all for 'doctor', and those that need no traffic for a change or 'show'. */
#ifndef RINGCTL_DOCTOR_H
#define RINGCTL_DOCTOR_H

#include "client/client.h"
#include "doctor/finding.h"
#include "model/plan.h"

/* Each fills in @findings, sorted. They point into what was examined. */
int doctor_examine(struct client *client, const struct snapshot *snapshot, struct findings *findings,
		   struct error *err);
/* The settings that hamper @config, and the ways to the backends that @plan adds, if it is given. */
int doctor_glance(const struct config *config, const struct plan *plan, struct findings *findings,
		  struct error *err);

#endif
