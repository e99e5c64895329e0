/* SPDX-License-Identifier: GPL-2.0 */
/* Where a service sends new flows, worked out with the module's own ring code. */
#ifndef RINGLB_MAPPING_H
#define RINGLB_MAPPING_H

#include "model/config.h"
#include "shared/ring.h"

#define HASH_SPACE	(1ULL << 32)

/*
 * The ring of the backends that take new flows. Passing over a backend's vnodes
 * and leaving them out give every point the same owner.
 */
struct mapping {
	const struct service *service;
	struct ringlb_ring *ring;
	const struct backend **owners;	/* by number of claim */
};

/* The points from @start up to, but not including, @end. */
struct arc {
	u64 start;
	u64 end;
	const struct backend *owner;	/* NULL if the ring is empty */
	u32 vnode;
};

#define for_each_arc(item, mapping) \
	for (struct arc item = {}; mapping_next_arc(mapping, &(item));)

struct ringlb_claim backend_claim(const struct service *service, const struct backend *backend);
/* For the caller to free. */
struct ringlb_ring *ring_of_claims(const struct ringlb_claim *claims, unsigned int count);

/* A NULL @service has an empty ring. */
void mapping_build(struct mapping *mapping, const struct service *service);
void mapping_free(struct mapping *mapping);
const struct backend *mapping_owner(const struct mapping *mapping, u32 point);
/* Steps from an arc of all 0 round the whole space, skipping empty arcs. */
bool mapping_next_arc(const struct mapping *mapping, struct arc *arc);
/* Each backend's exact share, in the service's order, for the caller to free. */
double *mapping_shares(const struct mapping *mapping);

double *service_shares(const struct service *service);
/* Likewise, the shares that the weights ask for. */
double *service_ideals(const struct service *service);
u64 service_taking_weight(const struct service *service);
u32 service_point(const struct service *service, const struct endpoint *client, u16 port);
struct text service_fingerprint(const struct service *service);

/* How many bits at the end of a client's address 'source-prefix' keeps out of its point. */
unsigned int service_host_bits(const struct service *service);

#endif
