/* SPDX-License-Identifier: GPL-2.0 */
/* Each service's digest here and at each peer, and so which services must share every flow. */
#ifndef RINGD_PEER_AGREEMENT_H
#define RINGD_PEER_AGREEMENT_H

#include "client/client.h"
#include "model/message.h"

#define MAX_PEERS	64	/* the bits of a mask */

typedef void tell_fn(const struct message *message, void *context);

/* @tell gets each change to this host's digests. */
void agreement_init(size_t peers, tell_fn *tell);

/* This host's side. */
void agreement_follow(const struct changes *changes);
void agreement_list(tell_fn *tell, void *context);

/* A peer's side: takes its 'service', 'deleted' or 'listed'. */
int agreement_hear(size_t peer, const struct message *message, struct error *err);
void agreement_forget(size_t peer);
/* The number of services that only one of the two has, or whose fingerprints differ. */
size_t agreement_differences(size_t peer);

/* Tells the module of each service that must start or stop sharing every flow. */
int agreement_enforce(struct client *client, struct error *err);

#endif
