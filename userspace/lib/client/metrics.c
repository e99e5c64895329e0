// SPDX-License-Identifier: GPL-2.0
#include "client/metrics.h"

#include <inttypes.h>

#include "model/names.h"
#include "ring/mapping.h"
#include "util/unicode.h"

#define HANDSHAKES	"backend_handshake_seconds"

struct metric {
	const char *name;
	const char *help;
};

enum service_metric {
	SERVICE_FLOWS,
	SERVICE_OVERFLOWS,
	SERVICE_VNODES,
	SERVICE_USABLE,
	SERVICE_HEALTHY,
	SERVICE_HEALTH_IGNORED,
	SERVICE_HEALTH_STALE,
};

static const struct metric service_metrics[] = {
	[SERVICE_FLOWS] = { "service_flows", "Open flows" },
	[SERVICE_OVERFLOWS] = { "service_overflows_total", "Flows sent on by the bound" },
	[SERVICE_VNODES] = { "service_vnodes", "Vnodes in the ring" },
	[SERVICE_USABLE] = { "service_usable_backends",
			     "Backends that take new flows, and do not fail their check" },
	[SERVICE_HEALTHY] = { "service_healthy_backends", "Backends that pass their check" },
	[SERVICE_HEALTH_IGNORED] = { "service_health_ignored",
				     "1 if checks marked every backend down, and so are ignored" },
	[SERVICE_HEALTH_STALE] = { "service_health_stale",
				   "1 if the service has a check that ringd is not running" },
};

enum backend_metric {
	BACKEND_WEIGHT,
	BACKEND_UP,
	BACKEND_CHECKING,
	BACKEND_BACKUP,
	BACKEND_DRAINING,
	BACKEND_WARMTH,
	BACKEND_FLOWS,
	BACKEND_PLACED,
	BACKEND_RETRIED,
	BACKEND_REFUSED,
	BACKEND_UNANSWERED,
	BACKEND_UNSENT,
	BACKEND_PACKETS,
	BACKEND_BYTES,
	BACKEND_REPLY_PACKETS,
	BACKEND_REPLY_BYTES,
};

static const struct metric backend_metrics[] = {
	[BACKEND_WEIGHT] = { "backend_weight", "Configured weight" },
	[BACKEND_UP] = { "backend_up", "0 if the backend failed its check" },
	[BACKEND_CHECKING] = { "backend_checking", "1 if the backend awaits its first verdict" },
	[BACKEND_BACKUP] = { "backend_backup", "1 if the backend is a backup" },
	[BACKEND_DRAINING] = { "backend_draining", "1 if the backend is draining" },
	[BACKEND_WARMTH] = { "backend_warmth_ratio", "Progress through slow start" },
	[BACKEND_FLOWS] = { "backend_flows", "Open flows" },
	[BACKEND_PLACED] = { "backend_placed_total", "Flows ever opened" },
	[BACKEND_RETRIED] = { "backend_retried_total",
			      "Connections that it did not take, and that went to another" },
	[BACKEND_REFUSED] = { "backend_refused_total", "New flows that the backend refused" },
	[BACKEND_UNANSWERED] = { "backend_unanswered_total",
				 "New flows that had no answer for a second" },
	[BACKEND_UNSENT] = { "backend_unsent_total", "New flows that never left this host" },
	[BACKEND_PACKETS] = { "backend_packets_total", "Packets to the backend" },
	[BACKEND_BYTES] = { "backend_bytes_total", "Bytes to the backend" },
	[BACKEND_REPLY_PACKETS] = { "backend_reply_packets_total", "Packets from the backend" },
	[BACKEND_REPLY_BYTES] = { "backend_reply_bytes_total", "Bytes from the backend" },
};

static double service_value(enum service_metric metric, const struct service *service,
			    const struct info *info)
{
	switch (metric) {
	case SERVICE_FLOWS:
		return service->status.flows;
	case SERVICE_OVERFLOWS:
		return (double)service->status.overflows;
	case SERVICE_VNODES:
		return (double)service_vnodes(service);
	case SERVICE_HEALTH_IGNORED:
		return service->status.health_ignored;
	case SERVICE_HEALTH_STALE:
		return health_is_stale(info, service);
	case SERVICE_HEALTHY:
		return (double)service_healthy_count(service);
	case SERVICE_USABLE:
		break;
	}
	return (double)service_usable_count(service);
}

static double backend_value(enum backend_metric metric, const struct backend *backend)
{
	const struct backend_status *status = &backend->status;
	const double values[] = {
		[BACKEND_WEIGHT] = backend->weight,
		[BACKEND_UP] = status->health != RINGLB_HEALTH_DOWN,
		[BACKEND_CHECKING] = status->health == RINGLB_HEALTH_CHECKING,
		[BACKEND_BACKUP] = backend->backup,
		[BACKEND_DRAINING] = backend->state == RINGLB_STATE_DRAINING,
		[BACKEND_WARMTH] = (double)status->warmth / RINGLB_WARM,
		[BACKEND_FLOWS] = status->flows,
		[BACKEND_PLACED] = (double)status->placed,
		[BACKEND_RETRIED] = (double)status->retried,
		[BACKEND_REFUSED] = (double)status->evidence.refused,
		[BACKEND_UNANSWERED] = (double)status->evidence.unanswered,
		[BACKEND_UNSENT] = (double)status->evidence.unsent,
		[BACKEND_PACKETS] = (double)status->packets,
		[BACKEND_BYTES] = (double)status->bytes,
		[BACKEND_REPLY_PACKETS] = (double)status->reply_packets,
		[BACKEND_REPLY_BYTES] = (double)status->reply_bytes,
	};

	return values[metric];
}

static void write_header(FILE *out, const char *name, const char *help)
{
	const char *suffix = strrchr(name, '_');

	fprintf(out, "# HELP ringlb_%s %s.\n# TYPE ringlb_%s %s\n", name, help, name,
		suffix && !strcmp(suffix, "_total") ? "counter" : "gauge");
}

static void write_plain(FILE *out, const char *name, const char *help, double value)
{
	write_header(out, name, help);
	fprintf(out, "ringlb_%s %.16g\n", name, value);
}

/* An older module may hold a name that is not UTF-8, which would spoil the whole scrape. */
static void write_label(FILE *out, char before, const char *name, const char *raw)
{
	char escaped[4 * RINGLB_NAME_SIZE];

	unicode_escape(escaped, sizeof(escaped), raw);
	fprintf(out, "%c%s=\"", before, name);
	for (const char *value = escaped; *value; value++) {
		if (strchr("\"\\", *value))
			fputc('\\', out);
		fputc(*value, out);
	}
	fputc('"', out);
}

static void start_sample(FILE *out, const char *name, const struct service *service)
{
	fprintf(out, "ringlb_%s", name);
	write_label(out, '{', "service", service->name);
}

static void start_backend_sample(FILE *out, const char *name, const struct service *service,
				 const struct backend *backend)
{
	start_sample(out, name, service);
	write_label(out, ',', "backend", endpoint_text(&backend->at).s);
	if (*backend->id)
		write_label(out, ',', "id", backend->id);
}

static void end_sample(FILE *out, double value)
{
	fprintf(out, "} %.16g\n", value);
}

static void write_totals(FILE *out, const struct snapshot *snapshot)
{
	const struct info *info = &snapshot->info;

	write_plain(out, "generation", "Number of the running configuration", info->generation);
	write_plain(out, "flows", "Open flows", (double)config_flows(&snapshot->config));
	write_plain(out, "table_entries", "Entries in the flow table", info->entries);
	write_plain(out, "shared_flows", "Flows of this host that peers have records of", info->shared);
	write_plain(out, "peer_flows", "Records of other hosts' flows in the table", info->hints);
	write_plain(out, "max_flows", "Cap on entries in the flow table", info->max_flows);
	write_plain(out, "ring_memory_bytes", "Size of all rings", (double)info->ring_memory);
	write_plain(out, "max_ring_memory_bytes", "Cap on the size of all rings",
		    (double)info->max_ring_memory);
	if (info->health_age != UINT64_MAX)
		write_plain(out, "health_age_seconds", "Time since ringd last reported",
			    (double)info->health_age / 1000);
	for (size_t i = 0; i < ARRAY_SIZE(counter_names); i++)
		write_plain(out, text_of("%s_total", counter_names[i].name).s,
			    text_of("Count of %s", counter_names[i].meaning).s,
			    (double)info->counters[i]);
}

static void write_service_info(FILE *out, const struct config *config)
{
	write_header(out, "service_info", "A service's address, mode and fingerprint");
	for_each_service(service, config) {
		start_sample(out, "service_info", service);
		write_label(out, ',', "protocol", match_kind_text(&service->match).s);
		write_label(out, ',', "address", service_address_text(service).s);
		write_label(out, ',', "mode", name_of(mode_names, service->options.mode));
		write_label(out, ',', "fingerprint", service_fingerprint(service).s);
		end_sample(out, 1);
	}
}

static void write_services(FILE *out, enum service_metric metric, const struct snapshot *snapshot)
{
	write_header(out, service_metrics[metric].name, service_metrics[metric].help);
	for_each_service(service, &snapshot->config) {
		start_sample(out, service_metrics[metric].name, service);
		end_sample(out, service_value(metric, service, &snapshot->info));
	}
}

static void write_backends(FILE *out, enum backend_metric metric, const struct config *config)
{
	write_header(out, backend_metrics[metric].name, backend_metrics[metric].help);
	for_each_service(service, config) {
		for_each_backend(backend, service) {
			start_backend_sample(out, backend_metrics[metric].name, service, backend);
			end_sample(out, backend_value(metric, backend));
		}
	}
}

static void write_histogram(FILE *out, const struct service *service, const struct backend *backend)
{
	const struct evidence *evidence = &backend->status.evidence;
	u64 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(evidence->handshakes); i++) {
		count += evidence->handshakes[i];
		start_backend_sample(out, HANDSHAKES "_bucket", service, backend);
		write_label(out, ',', "le", i < ARRAY_SIZE(handshake_bounds) ?
			    text_of("%g", handshake_bounds[i] / 1e6).s : "+Inf");
		end_sample(out, (double)count);
	}
	start_backend_sample(out, HANDSHAKES "_sum", service, backend);
	end_sample(out, (double)evidence->handshake_time / 1e6);
	start_backend_sample(out, HANDSHAKES "_count", service, backend);
	end_sample(out, (double)count);
}

/* A histogram is twelve series, so a backend gets one only with its first handshake. */
static void write_handshakes(FILE *out, const struct config *config)
{
	fputs("# HELP ringlb_" HANDSHAKES " Time from a client's first SYN to the backend's SYN-ACK.\n"
	      "# TYPE ringlb_" HANDSHAKES " histogram\n", out);
	for_each_service(service, config)
		for_each_backend(backend, service)
			if (evidence_handshakes(&backend->status.evidence))
				write_histogram(out, service, backend);
}

void metrics_write(FILE *out, const struct snapshot *snapshot)
{
	write_totals(out, snapshot);
	write_service_info(out, &snapshot->config);
	for (size_t i = 0; i < ARRAY_SIZE(service_metrics); i++)
		write_services(out, i, snapshot);
	for (size_t i = 0; i < ARRAY_SIZE(backend_metrics); i++)
		write_backends(out, i, &snapshot->config);
	write_handshakes(out, &snapshot->config);
}
