// SPDX-License-Identifier: GPL-2.0
#include "peer/tally.h"

#include <inttypes.h>

static const struct {
	const char *name;
	const char *help;
} names[TALLY_COUNT] = {
	[TALLY_SENT] = { "records_sent", "Records and withdrawals sent, once for each peer" },
	[TALLY_RECEIVED] = { "records_received", "Records and withdrawals received" },
	[TALLY_SKIPPED] = { "records_skipped", "Records that do not fit this host's services" },
	[TALLY_NO_ROOM] = { "records_dropped", "Records that found the flow table full" },
	[TALLY_COPIES] = { "copies", "Full copies begun" },
	[TALLY_OVERRUNS] = { "overruns", "Times that a peer fell too far behind" },
	[TALLY_BAD_HANDSHAKES] = { "bad_handshakes", "Handshakes that failed, as with a wrong key" },
	[TALLY_BAD_MESSAGES] = { "bad_messages", "Messages that were damaged or too long" },
};

static _Atomic u64 tallies[TALLY_COUNT];

void tally_add(enum tally tally, u64 amount)
{
	tallies[tally] += amount;
}

static void write_header(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP ringlb_peer_%s %s.\n# TYPE ringlb_peer_%s %s\n", name, help, name, type);
}

static void write_gauge(FILE *out, const char *name, const struct standing *peer, bool value)
{
	if (!peer->is_self)
		fprintf(out, "ringlb_peer_%s{peer=\"%s\"} %d\n", name, endpoint_text(&peer->at).s,
			value);
}

void tally_write(FILE *out, const struct standing *peers, size_t count)
{
	write_header(out, "up", "gauge", "1 if records are being sent to the peer");
	for (size_t i = 0; i < count; i++)
		write_gauge(out, "up", &peers[i], peers[i].up);
	write_header(out, "agrees", "gauge",
		     "1 if the peer is up, and has this host's services with the same fingerprints");
	for (size_t i = 0; i < count; i++)
		write_gauge(out, "agrees", &peers[i], peers[i].agrees);

	for (size_t i = 0; i < TALLY_COUNT; i++) {
		struct text name = text_of("%s_total", names[i].name);

		write_header(out, name.s, "counter", names[i].help);
		fprintf(out, "ringlb_peer_%s %" PRIu64 "\n", name.s, (u64)tallies[i]);
	}
}
