/* SPDX-License-Identifier: GPL-2.0 */
/* A folder with all that a namespace must keep through a reload of the module. */
#ifndef RINGCTL_STATE_H
#define RINGCTL_STATE_H

#include "cli.h"
#include "client/records.h"

struct state {
	struct config config;	/* with health */
	struct config drained;	/* the same, with deadlines and what is leaving */
	struct records flows;
};

/* Writes a file of flows, of the service @name or of all. */
int state_write_flows(struct cli *cli, const char *name, FILE *out);
int state_read_flows(struct cli *cli, const char *path, struct records *flows);

int state_save(struct cli *cli, const char *folder);
/* Free @state whatever the result. */
int state_read(struct cli *cli, const char *folder, struct state *state);
void state_free(struct state *state);

#endif
