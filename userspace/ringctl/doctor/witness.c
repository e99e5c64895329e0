// SPDX-License-Identifier: GPL-2.0
#include "doctor/witness.h"

#include "client/flows.h"
#include "shared/mode.h"

/* In an outage or a flood, every flow of a large table may be unanswered. */
#define SAMPLE	16384

static int compare_witnesses(const void *a, const void *b)
{
	return COMPARE((uintptr_t)((const struct witness *)a)->backend,
		       (uintptr_t)((const struct witness *)b)->backend);
}

static struct witness *find(const struct witnesses *witnesses, const struct backend *backend)
{
	return search(&(struct witness){ .backend = backend }, witnesses->list, witnesses->count,
		      sizeof(struct witness), compare_witnesses);
}

static void consider(const struct flow *flow, void *context)
{
	const struct witnesses *witnesses = context;
	const struct service *service = config_find(witnesses->config, flow->service);
	struct witness *witness;

	if (!service)
		return;
	witness = find(witnesses, service_find_target(service, &flow->record.backend));
	if (witness && flow->record.idle < witness->idle) {
		witness->client = flow->record.client.address;
		witness->idle = flow->record.idle;
	}
}

static bool needs_one(const struct service *service, const struct backend *backend)
{
	const struct evidence *evidence = &backend->status.evidence;

	return !ringlb_mode_is_direct(service->options.mode) && evidence->failure_device &&
	       evidence->failure != RINGLB_FAILURE_REFUSED;
}

void witnesses_find(struct witnesses *witnesses, struct client *client, const struct config *config)
{
	struct filter filter = { .has_state = true, .state = RINGLB_FLOW_UNANSWERED, .most = SAMPLE };
	const char *only = NULL;
	struct error ignored;

	*witnesses = (struct witnesses){ config };
	for_each_service(service, config) {
		for_each_backend(backend, service) {
			if (!needs_one(service, backend))
				continue;
			only = !witnesses->count || only == service->name ? service->name : NULL;
			witnesses->list = grow(witnesses->list, witnesses->count, sizeof(struct witness));
			witnesses->list[witnesses->count++] = (struct witness){ backend, .idle = UINT32_MAX };
		}
	}
	sort(witnesses->list, witnesses->count, sizeof(struct witness), compare_witnesses);
	snprintf(filter.service, sizeof(filter.service), "%s", only ?: "");
	if (witnesses->count)
		client_flows(client, &filter, consider, witnesses, &ignored);
}

void witnesses_free(struct witnesses *witnesses)
{
	free(witnesses->list);
}

const struct address *witness_of(const struct witnesses *witnesses, const struct backend *backend)
{
	const struct witness *witness = find(witnesses, backend);

	return witness && witness->client.words ? &witness->client : NULL;
}
