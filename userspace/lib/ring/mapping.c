// SPDX-License-Identifier: GPL-2.0
#include "ring/mapping.h"

#include <inttypes.h>
#include <xxhash.h>

#include "model/names.h"

struct ringlb_claim backend_claim(const struct service *service, const struct backend *backend)
{
	struct ringlb_claim claim;

	ringlb_claim_init(&claim, backend_identity(backend).s, service->options.seed,
			  backend->weight * service->options.vnodes);
	return claim;
}

struct ringlb_ring *ring_of_claims(const struct ringlb_claim *claims, unsigned int count)
{
	struct ringlb_ring *ring;
	u32 vnodes = 0, *scratch;

	for (unsigned int i = 0; i < count; i++)
		vnodes += claims[i].vnodes;
	ring = must(malloc(ringlb_ring_size(vnodes)));
	scratch = allocate(vnodes, sizeof(*scratch));
	ringlb_ring_build(ring, claims, count, scratch);
	free(scratch);
	return ring;
}

void mapping_build(struct mapping *mapping, const struct service *service)
{
	static const struct service nothing;
	struct ringlb_claim *claims;
	unsigned int count = 0;

	service = service ?: &nothing;
	claims = allocate(service->count, sizeof(*claims));
	mapping->service = service;
	mapping->owners = service_by_identity(service);
	for (size_t i = 0; i < service->count; i++) {
		const struct backend *backend = mapping->owners[i];

		if (!service_takes(service, backend))
			continue;
		claims[count] = backend_claim(service, backend);
		mapping->owners[count++] = backend;
	}
	mapping->ring = ring_of_claims(claims, count);
	free(claims);
}

void mapping_free(struct mapping *mapping)
{
	free(mapping->ring);
	free(mapping->owners);
}

static const struct backend *vnode_owner(const struct mapping *mapping, u32 vnode)
{
	return mapping->ring->count ? mapping->owners[mapping->ring->owner[vnode]] : NULL;
}

const struct backend *mapping_owner(const struct mapping *mapping, u32 point)
{
	return vnode_owner(mapping, ringlb_ring_find(mapping->ring, point));
}

bool mapping_next_arc(const struct mapping *mapping, struct arc *arc)
{
	const struct ringlb_ring *ring = mapping->ring;
	bool wraps;

	if (arc->end == HASH_SPACE)
		return false;
	arc->start = arc->end;
	while (arc->vnode < ring->count && ring->position[arc->vnode] < arc->start)
		arc->vnode++;
	wraps = arc->vnode == ring->count;
	arc->end = wraps ? HASH_SPACE : ring->position[arc->vnode] + 1ULL;
	arc->owner = vnode_owner(mapping, wraps ? 0 : arc->vnode);
	return true;
}

/* Sums of multiples of 2^-32 that stay within 1 are exact in a double. */
double *mapping_shares(const struct mapping *mapping)
{
	const struct service *service = mapping->service;
	double *shares = allocate(service->count, sizeof(*shares));

	for_each_arc(arc, mapping)
		if (arc.owner)
			shares[arc.owner - service->backends] +=
				(double)(arc.end - arc.start) / HASH_SPACE;
	return shares;
}

double *service_shares(const struct service *service)
{
	struct mapping mapping;
	double *shares;

	if (service->count < 2)
		return service_ideals(service);
	mapping_build(&mapping, service);
	shares = mapping_shares(&mapping);
	mapping_free(&mapping);
	return shares;
}

u64 service_taking_weight(const struct service *service)
{
	u64 weight = 0;

	for_each_backend(backend, service)
		if (service_takes(service, backend))
			weight += backend->weight;
	return weight;
}

double *service_ideals(const struct service *service)
{
	double *ideals = allocate(service->count, sizeof(*ideals));
	double total = (double)service_taking_weight(service);

	for (size_t i = 0; i < service->count; i++)
		if (service_takes(service, &service->backends[i]))
			ideals[i] = service->backends[i].weight / total;
	return ideals;
}

unsigned int service_host_bits(const struct service *service)
{
	if (!ringlb_hashes_source(&service->options))
		return 0;
	return ringlb_host_bits(service->options.host_bits, service->match.addr.words);
}

u32 service_point(const struct service *service, const struct endpoint *client, u16 port)
{
	const struct address *from = &client->address;

	if (ringlb_hashes_source(&service->options))
		return ringlb_client_point(from->word, from->words, service->options.host_bits,
					   service->options.seed);
	return ringlb_flow_point(from->word, service->match.addr.word, from->words, client->port,
				 port, service_protocol(service), service->options.seed);
}

/* The text is a format, which docs/ring.md defines. */
static void write_inputs(FILE *out, const struct service *service)
{
	const struct backend **order = service_by_identity(service);
	const struct options *options = &service->options;

	if (service_host_bits(service))
		fprintf(out, "%u source /%u\n", options->seed,
			32 * service->match.addr.words - service_host_bits(service));
	else if (ringlb_hashes_source(options))
		fprintf(out, "%u source\n", options->seed);
	else
		fprintf(out, "%u flow %s\n", options->seed, match_text(&service->match).s);
	for (size_t i = 0; i < service->count; i++)
		if (order[i]->weight)
			fprintf(out, "%s %s %u %s%s\n", backend_identity(order[i]).s,
				endpoint_text(&order[i]->at).s, order[i]->weight * options->vnodes,
				name_of(state_names, order[i]->state),
				order[i]->backup ? " backup" : "");
	free(order);
}

struct text service_fingerprint(const struct service *service)
{
	struct text fingerprint;
	char *inputs;
	size_t size;
	FILE *out = must(open_memstream(&inputs, &size));

	write_inputs(out, service);
	fclose(out);
	fingerprint = text_of("%016" PRIx64, (u64)XXH64(must(inputs), size, 0));
	free(inputs);
	return fingerprint;
}
