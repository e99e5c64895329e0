// SPDX-License-Identifier: GPL-2.0
#include "advice.h"

#include "cli.h"
#include "doctor/doctor.h"
#include "output/human.h"
#include "ring/mapping.h"

#define LARGE_RING	(1 << 20)

static void advise_on_rings(const struct plan *plan)
{
	const struct service *largest = NULL;
	u64 most = LARGE_RING;

	for (size_t i = 0; i < plan->count; i++) {
		const struct change *change = &plan->changes[i];
		u64 vnodes = change->after ? service_vnodes(change->after) : 0;

		if (vnodes > most && (!change->before || vnodes > service_vnodes(change->before))) {
			largest = change->after;
			most = vnodes;
		}
	}
	if (largest)
		warning("the ring of service '%s' has %s vnodes and takes %s; a lower 'vnodes' shrinks it, but lowering it later moves flows",
			largest->name, grouped_text(most).s, bytes_text(ringlb_ring_size(most)).s);
}

/* A service that a command has just added is expected to be empty. */
static void advise_on_backends(const struct change *change)
{
	const struct service *service = change->after;

	if (change->kind == CHANGE_NONE || !service || service->leaving ||
	    !(service->count || service->line || (change->before && change->before->count)))
		return;
	if (!service_taking_weight(service))
		warning("this leaves service '%s' with no backend that can take flows, so new ones are refused; add one, or make one active",
			service->name);
	else if (service->status.health_ignored)
		warning("this leaves service '%s' with no backend that passes its check, so new flows go to those that fail it",
			service->name);
}

void advise_on_plan(const struct plan *plan)
{
	for_each_of(const struct change, change, plan->changes, plan->count)
		advise_on_backends(change);
	for_each_of(const struct change, change, plan->changes, plan->count)
		if (change->kind != CHANGE_NONE && change->before && change->after &&
		    change->before->status.unreadable_check)
			warning("the check of service '%s' was stored by another program, and this change drops it",
				change->before->name);
	advise_on_rings(plan);
}

void advise_on_host(const struct config *config, const struct plan *plan)
{
	struct findings findings;
	struct error err;

	if (doctor_glance(config, plan, &findings, &err)) {
		warning("this host's settings were not checked: %s", err.text);
		return;
	}
	for (size_t first = 0, alike; first < findings.count; first += alike) {
		const struct finding *finding = &findings.list[first];

		alike = findings_alike(&findings, finding);
		warning("%s; run '%s'%s", finding->text, finding->mend, alike == 1 ? "" :
			text_of("; 'ringctl doctor' has %s more like this", grouped_text(alike - 1).s).s);
	}
	findings_free(&findings);
}
