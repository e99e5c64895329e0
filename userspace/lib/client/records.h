/* SPDX-License-Identifier: GPL-2.0 */
/* Records out of the flow table and into it. */
#ifndef RINGLB_RECORDS_H
#define RINGLB_RECORDS_H

#include "client/netlink.h"
#include "model/record.h"

#define OUTCOME_COUNT	(RINGLB_OUTCOME_EXPIRED + 2)	/* the last is for a newer module's */

typedef void record_fn(const struct record *record, void *context);

/* What became of some records, by enum ringlb_outcome. It starts as all 0. */
struct outcomes {
	u64 count[OUTCOME_COUNT];
	const struct record *first[OUTCOME_COUNT];
};

/* Fails if the module cannot take records, or share them. */
int client_knows_records(const struct client *client, struct error *err);
/* All that a reload must keep, of the service @name or of all. Every module can give these. */
int client_records(struct client *client, const char *name, record_fn *handle, void *context,
		   struct error *err);
int client_put_records(struct client *client, const struct records *records,
		       struct outcomes *outcomes, struct error *err);

/* Of the service @name, or of the namespace for NULL. */
int client_set_sharing(struct client *client, const char *name, enum ringlb_sharing sharing,
		       struct error *err);
int client_news(struct client *client, record_fn *handle, void *context, struct error *err);
/*
 * A copy of all that peers should have, at the reader's pace. The client serves nothing else
 * meanwhile. A step returns 1 if there is more, and 0 at the end.
 */
int client_copy_start(struct client *client, struct error *err);
int client_copy_step(struct client *client, record_fn *handle, void *context, struct error *err);

#endif
