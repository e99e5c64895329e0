/* SPDX-License-Identifier: GPL-2.0 */
/* The one way in which commands change the running configuration. */
#ifndef RINGCTL_EDIT_H
#define RINGCTL_EDIT_H

#include "cli.h"
#include "model/plan.h"

enum scope {
	SCOPE_SERVICE,
	SCOPE_LIMITS,
	SCOPE_CHOSEN,			/* the services that chooses() picks */
	SCOPE_MERGE,			/* everything, and the result depends on what runs */
	SCOPE_ALL,			/* everything, and it does not */
};

struct edit {
	enum scope scope;		/* what is read, and so what can change */
	char name[RINGLB_NAME_SIZE];	/* of the service */
	/* Turns a copy of what runs into what shall. Called again after a lost race. */
	int (*apply)(struct cli *cli, const struct edit *edit, struct config *config);
	/* These two may be NULL. */
	bool (*chooses)(const struct edit *edit, const struct service *service);
	/* Sees each plan before it is sent, and may refuse it. */
	int (*review)(struct cli *cli, const struct edit *edit, const struct plan *plan);
	void *context;
};

/* Commits the edit, or only tries it under --dry-run, and reports what moved. */
int edit_run(struct cli *cli, const struct edit *edit);

#endif
