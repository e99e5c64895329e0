/* SPDX-License-Identifier: GPL-2.0 */
/* Shares flows with other balancers, from a thread of its own so that no check is delayed. */
#ifndef RINGD_PEERS_H
#define RINGD_PEERS_H

#include "peer/agreement.h"

#define DEFAULT_PEER_PORT	9783

/* All 0 is no peers. */
struct peer_settings {
	struct endpoint peers[MAX_PEERS];
	size_t count;
	struct endpoint listen;	/* all 0 for every address */
	const char *key;	/* NULL for systemd's credential */
};

/* These take the value of --peer and of --listen. */
int peers_parse_peer(struct words *words, struct peer_settings *settings);
int peers_parse_listen(struct words *words, struct peer_settings *settings);
/* NULL if there is none. */
const char *peers_key_path(const struct peer_settings *settings);
/* The most files that the peers have open. */
size_t peers_descriptors(const struct peer_settings *settings);

int peers_start(const struct peer_settings *settings, struct error *err);
/* Any thread may call it. */
void peers_write_metrics(FILE *out);

#endif
