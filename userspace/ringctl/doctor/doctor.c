// SPDX-License-Identifier: GPL-2.0
#include "doctor/doctor.h"

#include "doctor/balancer.h"
#include "doctor/ports.h"
#include "doctor/rivals.h"
#include "doctor/traffic.h"
#include "doctor/ways.h"
#include "doctor/witness.h"

static void conclude(struct exam *exam, struct findings *findings)
{
	examine_lro(exam);
	examine_ports(exam);
	host_free(&exam->host);
	findings_sort(&exam->findings);
	*findings = exam->findings;
}

/* A fault on the way explains the backend's failures, so they are not reported again. */
static void examine_backend(struct exam *exam, struct failing failing)
{
	const struct service *service = failing.service;
	const struct backend *backend = failing.backend;
	struct way way = routing_to_backend(&exam->host.routing, service, backend);

	if (examine_way(exam, service, backend, &way) || examine_link(exam, service, backend, &way))
		return;
	examine_mtu(exam, service, backend, &way);
	failing.way = &way;
	if (backend->status.evidence.failure)
		examine_failure(exam, &failing);
}

int doctor_examine(struct client *client, const struct snapshot *snapshot, struct findings *findings,
		   struct error *err)
{
	struct exam exam = { &snapshot->config, &snapshot->info };
	struct witnesses witnesses;
	struct firewall firewall;

	if (host_read(&exam.host, err))
		return -1;
	firewall_read(&firewall);
	witnesses_find(&witnesses, client, exam.config);
	for_each_service(service, exam.config) {
		struct failing failing = { service, .firewall = &firewall, service_outlook(service) };

		examine_service(&exam, service);
		for_each_backend(backend, service) {
			failing.backend = backend;
			failing.client = witness_of(&witnesses, backend);
			examine_backend(&exam, failing);
		}
	}
	examine_table(&exam);
	examine_drops(&exam);
	examine_ipvs(&exam);
	examine_flowtable(&exam, &firewall);
	witnesses_free(&witnesses);
	firewall_free(&firewall);
	conclude(&exam, findings);
	return 0;
}

static void examine_additions(struct exam *exam, const struct change *change)
{
	for_each_pair(pair, change) {
		if (!pair.before) {
			struct way way = routing_to_backend(&exam->host.routing, change->after, pair.after);

			examine_way(exam, change->after, pair.after, &way);
		}
	}
}

int doctor_glance(const struct config *config, const struct plan *plan, struct findings *findings,
		  struct error *err)
{
	struct exam exam = { config };

	if (host_read(&exam.host, err))
		return -1;
	for (size_t i = 0; plan && i < plan->count; i++)
		examine_additions(&exam, &plan->changes[i]);
	conclude(&exam, findings);
	return 0;
}
