/* SPDX-License-Identifier: GPL-2.0 */
/* What 'simulate' tries: one service, before and after some changes. */
#ifndef RINGCTL_SCENARIO_H
#define RINGCTL_SCENARIO_H

#include "cli.h"

#define MAX_KEYS	100000000

struct scenario {
	struct config before;	/* each holds one service */
	struct config after;
	u32 keys;
	const char *picture;
};

/* Takes every word that is left. The caller frees it, also after an error. */
int scenario_parse(struct cli *cli, struct scenario *scenario);
void scenario_free(struct scenario *scenario);
/* Adds a service of equal backends, at 10.0.0.1:80 and on. */
struct service *scenario_invent(struct config *config, u32 backends);

#endif
