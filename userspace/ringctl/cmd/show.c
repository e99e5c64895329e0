// SPDX-License-Identifier: GPL-2.0
#include "advice.h"
#include "cli.h"
#include "doctor/balancer.h"
#include "doctor/traffic.h"
#include "model/grammar.h"
#include "model/names.h"
#include "output/human.h"
#include "output/json.h"
#include "ring/mapping.h"
#include "shared/mode.h"
#include "util/unicode.h"

static u64 ring_bytes(const struct service *service)
{
	return ringlb_ring_size(service_vnodes(service));
}

static void put_handshakes(json_object *object, const struct evidence *evidence)
{
	u64 count = evidence_handshakes(evidence);
	json_object *buckets;

	object = put(object, "handshakes", count ? new_object() : NULL);
	if (!object)
		return;
	put_count(object, "count", count);
	put_count(object, "total_us", evidence->handshake_time);
	buckets = put_array(object, "buckets");
	for (size_t i = 0; i < ARRAY_SIZE(evidence->handshakes); i++) {
		json_object *bucket = append(buckets, new_object());
		bool bounded = i < ARRAY_SIZE(handshake_bounds);

		put_optional(bucket, "max_us", bounded, bounded ? handshake_bounds[i] : 0);
		put_count(bucket, "count", evidence->handshakes[i]);
	}
}

static void put_evidence(json_object *object, const struct evidence *evidence)
{
	put_count(object, "refused", evidence->refused);
	put_count(object, "unanswered", evidence->unanswered);
	put_count(object, "unsent", evidence->unsent);
	put_text(object, "failure", evidence->failure ? name_of(failure_names, evidence->failure) : NULL);
	put_optional(object, "failure_age_ms", evidence->failure, evidence->failure_age);
	put_handshakes(object, evidence);
}

static void put_backend_status(json_object *object, const struct backend_status *status)
{
	put_real(object, "warmth", (double)status->warmth / RINGLB_WARM);
	put_count(object, "flows", status->flows);
	put_count(object, "tied_clients", status->ties);
	put_count(object, "placed", status->placed);
	put_count(object, "retried", status->retried);
	put_count(object, "packets", status->packets);
	put_count(object, "bytes", status->bytes);
	put_count(object, "reply_packets", status->reply_packets);
	put_count(object, "reply_bytes", status->reply_bytes);
	put_evidence(object, &status->evidence);
}

static json_object *running_service_json(const struct service *service, const struct info *info)
{
	json_object *object = service_json(service), *backends;
	double *shares = service_shares(service);

	put_text(object, "fingerprint", service_fingerprint(service).s);
	put_text(object, "fastpath_obstacle",
		 service->status.obstacle ? name_of(obstacle_names, service->status.obstacle) : NULL);
	put_count(object, "ring_vnodes", service_vnodes(service));
	put_count(object, "ring_bytes", ring_bytes(service));
	put_count(object, "flows", service->status.flows);
	put_count(object, "overflows", service->status.overflows);
	put_flag(object, "leaving", service->leaving);
	put_count(object, "usable_backends", service_usable_count(service));
	put_count(object, "healthy_backends", service_healthy_count(service));
	put_flag(object, "health_ignored", service->status.health_ignored);
	put_flag(object, "health_stale", health_is_stale(info, service));
	put_flag(object, "peer_disagrees", peer_disagrees(info, service));
	backends = put_array(object, "backends");
	for (size_t i = 0; i < service->count; i++) {
		json_object *backend = append(backends, backend_json(&service->backends[i]));

		put_real(backend, "share", shares[i]);
		put_backend_status(backend, &service->backends[i].status);
	}
	free(shares);
	return object;
}

static bool any_stale(const struct snapshot *snapshot)
{
	for_each_service(service, &snapshot->config)
		if (health_is_stale(&snapshot->info, service))
			return true;
	return false;
}

static void show_json(const struct snapshot *snapshot)
{
	const struct info *info = &snapshot->info;
	json_object *top = new_object(), *counters, *services;

	put_count(top, "flows", config_flows(&snapshot->config));
	put_count(top, "max_flows", info->max_flows);
	put_count(top, "table_entries", info->entries);
	put_count(top, "ring_memory", info->ring_memory);
	put_count(top, "max_ring_memory", info->max_ring_memory);
	put_count(top, "generation", info->generation);
	put_optional(top, "health_age_ms", info->health_age != UINT64_MAX, info->health_age);
	put_flag(top, "health_stale", any_stale(snapshot));
	counters = put(top, "counters", new_object());
	for (size_t i = 0; i < ARRAY_SIZE(counter_names); i++)
		put_count(counters, counter_names[i].name, info->counters[i]);
	services = put_array(top, "services");
	for_each_service(service, &snapshot->config)
		append(services, running_service_json(service, info));
	print_json(top, "\n");
}

static struct text state_text(const struct backend *backend)
{
	const char *state = backend->leaving ? "leaving" : name_of(state_names, backend->state);
	const char *role = backend->backup ? "backup, " : "";

	if (backend->state == RINGLB_STATE_ACTIVE && backend->status.warmth < RINGLB_WARM &&
	    backend->status.health == RINGLB_HEALTH_UP)
		return text_of("%sactive, %u%% warm", role, 100 * backend->status.warmth / RINGLB_WARM);
	if (backend->has_deadline && backend->deadline)
		return text_of("%s%s, %s left", role, state, time_text(backend->deadline).s);
	if (backend->has_deadline)
		return text_of("%s%s, past deadline", role, state);
	return text_of("%s%s", role, state);
}

static struct text flows_text(const struct backend *backend)
{
	struct text open = grouped_text(backend->status.flows);

	return backend->max_flows ? text_of("%s of %s", open.s, grouped_text(backend->max_flows).s) : open;
}

static void show_backends(const struct service *service)
{
	struct table table = { .indent = "  ", .align = "llrllrrrrrr" };
	bool checked = service->options.check.method.kind != CHECK_NONE;
	double *shares = service_shares(service);

	table_add(&table, "BACKEND\tID\tWEIGHT\tSTATE\tHEALTH\tSHARE\tFLOWS\tRETRIED\tPACKETS\tBYTES\tREPLIES");
	for_each_backend(backend, service) {
		const struct backend_status *status = &backend->status;
		char id[4 * RINGLB_ID_SIZE];

		unicode_escape(id, sizeof(id), backend->id);
		table_add(&table, "%s\t%s\t%u\t%s\t%s", endpoint_text(&backend->at).s, id,
			  backend->weight, state_text(backend).s,
			  checked || status->health ? health_word(backend) : "");
		table_add(&table, "%s\t%s\t%s\t%s\t%s\t%s",
			  percent_text(shares[backend - service->backends]).s,
			  flows_text(backend).s,
			  service->options.retry || status->retried ? grouped_text(status->retried).s : "",
			  grouped_text(status->packets).s,
			  bytes_text(status->bytes).s,
			  ringlb_mode_is_direct(service->options.mode) ? "" :
			  bytes_text(status->reply_bytes).s);
	}
	table_print(&table);
	free(shares);
}

static void show_reasons(const struct service *service)
{
	for_each_backend(backend, service)
		if (check_cannot_run(backend->status.reason) ||
		    (backend->status.health != RINGLB_HEALTH_UP && *backend->status.reason))
			printf("  %s is %s\n", endpoint_text(&backend->at).s, health_text(backend).s);
}

static void show_failures(const struct service *service)
{
	size_t failing = service_outlook(service).failing;

	if (failing)
		printf("  new flows fail on %s; 'ringctl doctor' says why\n",
		       count_of(failing, "backend").s);
}

static void show_remarks(const struct service *service, const struct info *info)
{
	show_failures(service);
	show_reasons(service);
	if (service->leaving)
		puts("  it is leaving, and is deleted with its last backend");
	if (!service_taking_weight(service))
		puts("  no backend takes new flows, so they are refused");
	if (service->status.overflows)
		printf("  %s sent on by the bound\n", count_of(service->status.overflows, "flow").s);
	if (service->status.health_ignored)
		puts("  every backend that could take flows fails its check, so the check is ignored");
	if (service->status.obstacle)
		printf("  the fast path has stepped aside for %s\n",
		       obstacle_text(service->status.obstacle));
	if (service->status.unreadable_check)
		puts("  its check was stored by another program, and cannot be read");
	if (peer_disagrees(info, service))
		puts("  a peer disagrees about its fingerprint or health, so every flow is shared");
	if (!health_is_stale(info, service))
		return;
	if (!health_is_unreported(info, service))
		puts("  health is stale: there is a check that ringd cannot run");
	else if (info->health_age == UINT64_MAX)
		puts("  health is stale: ringd has never reported; start it");
	else
		printf("  health is stale: ringd last reported %s ago; restart it\n",
		       time_text(info->health_age).s);
}

static void show_service(const struct service *service, const struct info *info)
{
	service_write(stdout, service);
	putchar('\n');
	if (service->count) {
		show_backends(service);
		printf("  ring of %s in %s, fingerprint %s\n",
		       count_of(service_vnodes(service), "vnode").s,
		       bytes_text(ring_bytes(service)).s, service_fingerprint(service).s);
	}
	show_remarks(service, info);
	putchar('\n');
}

static void show_counters(const struct info *info)
{
	struct table table = { .indent = "  ", .align = "lrl" };

	for (size_t i = 0; i < ARRAY_SIZE(counter_names); i++) {
		if (!info->counters[i])
			continue;
		if (!table.count)
			table_add(&table, "COUNTER\tVALUE\tMEANING");
		table_add(&table, "%s\t%s\t%s", counter_names[i].name,
			  grouped_text(info->counters[i]).s, counter_names[i].meaning);
	}
	table_print(&table);
}

static void show_text(const struct snapshot *snapshot)
{
	const struct info *info = &snapshot->info;

	if (!snapshot->config.count)
		puts("There are no services. Add one with 'ringctl service add NAME tcp VIP:PORT'.\n");
	for_each_service(service, &snapshot->config)
		show_service(service, info);
	printf("%s; table entries %s of %s; ring memory %s of %s\n",
	       count_of(config_flows(&snapshot->config), "open flow").s,
	       grouped_text(info->entries).s, grouped_text(info->max_flows).s,
	       bytes_text(info->ring_memory).s, bytes_text(info->max_ring_memory).s);
	show_counters(info);
}

int cmd_show(struct cli *cli)
{
	struct snapshot snapshot;

	if (cli_read_named(cli, &snapshot))
		return -1;
	(cli->json ? show_json : show_text)(&snapshot);
	if (!cli->json)
		advise_on_host(&snapshot.config, NULL);
	config_free(&snapshot.config);
	return 0;
}
