/* SPDX-License-Identifier: GPL-2.0 */
/* The peers' own connection to the module, which may come and go. */
#ifndef RINGD_PEER_MODULE_H
#define RINGD_PEER_MODULE_H

#include "client/records.h"

/* What module_poll() has seen, as bits. */
enum {
	MODULE_ATTACHED = 1,
	MODULE_WANTS_COPY = 2,	/* it may keep records now that it has dropped */
	MODULE_CHANGED = 4,	/* any change to the configuration */
};

/* NULL while there is no module that can share. */
struct client *module_client(void);
/* Brings the agreement up to date, and passes on the flows that peers must hear of. */
unsigned int module_poll(record_fn *handle);

#endif
