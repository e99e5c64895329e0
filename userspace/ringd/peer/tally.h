/* SPDX-License-Identifier: GPL-2.0 */
/* What the peers' thread counts, for the exporter's thread to read. */
#ifndef RINGD_PEER_TALLY_H
#define RINGD_PEER_TALLY_H

#include <stdatomic.h>

#include "syntax/address.h"

enum tally {
	TALLY_SENT,
	TALLY_RECEIVED,
	TALLY_SKIPPED,
	TALLY_NO_ROOM,
	TALLY_COPIES,
	TALLY_OVERRUNS,
	TALLY_BAD_HANDSHAKES,
	TALLY_BAD_MESSAGES,
	TALLY_COUNT,
};

struct standing {
	struct endpoint at;
	atomic_bool is_self;
	atomic_bool up;
	atomic_bool agrees;
};

void tally_add(enum tally tally, u64 amount);
void tally_write(FILE *out, const struct standing *peers, size_t count);

#endif
