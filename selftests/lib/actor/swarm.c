// SPDX-License-Identifier: GPL-2.0
/*
 * Many packets from one PACKET. For each new flow, its source steps through the
 * ports up to 65535 and then on to the next address.
 *
 * spray WIRE COUNT STEP PACKET
 *	Sends COUNT packets of one flow, with sequence numbers STEP apart.
 * dial IN OUT COUNT [one-way] PACKET
 *	Opens COUNT flows in turn. Each sends PACKET into IN, is answered from OUT
 *	unless "one-way" is given, and speaks again. For TCP that is a handshake, in
 *	which the backend starts from 5000. Answers with how many got through.
 * flood WIRE COUNT [onward] PACKET
 *	Sends one packet for each of COUNT flows. With "onward", a job's next round
 *	goes on where the last one ended, so that every flow is new.
 * survey IN OUT COUNT FILE PACKET
 *	Sends each flow's packet into IN, and writes "SOURCE DESTINATION" to FILE as
 *	it comes out of OUT. A SYN is followed by a reset, so that the next survey
 *	finds every flow closed.
 * race IN OUT COUNT PACKET
 *	Sends each flow's packet from two CPUs at once. Answers "PACKETS FLOWS": how
 *	many came out, and with how many different pairs of ends.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "packet.h"

#define FLAG_SYN	2
#define FLAG_RST	4
#define FLAG_ACK	16

#define BACKEND_SEQ	5000

/* Flows between two meetings of the racers; a tap must hold twice as many packets. */
#define LAP		100
#define MAX_RACE	10000

static struct recipe nth_flow(const struct recipe *first, unsigned long n)
{
	unsigned long ports = 65536 - first->from.port;
	struct recipe recipe = *first;
	__u8 *host = recipe.from.addr.s6_addr + 14;

	recipe.from.port += n % ports;
	put16(host, get16(host) + n / ports);
	return recipe;
}

COMMAND(flood)
{
	static __thread unsigned long sent;
	const struct wire *wire = wire_word();
	unsigned long count = number();
	struct recipe first;

	if (!keyword("onward"))
		sent = 0;
	recipe_words(&first);
	while (count--) {
		struct recipe recipe = nth_flow(&first, sent++);

		wire_send(wire, &recipe);
	}
}

COMMAND(spray)
{
	const struct wire *wire = wire_word();
	unsigned long count = number();
	__u32 step = number();
	struct recipe recipe;

	for (recipe_words(&recipe); count--; recipe.seq += step)
		wire_send(wire, &recipe);
}

static struct headers pass(const struct wire *in, struct wire *out, const struct recipe *recipe)
{
	struct packet packet;

	wire_send(in, recipe);
	if (!wire_read(out, &packet, patience))
		fail("the packet from %s did not come out", TEXT(&recipe->from));
	return parse_headers(packet.bytes, packet.size);
}

/* False if the flow's first packet did not come out. */
static bool dial(struct wire *in, struct wire *out, struct recipe request, bool one_way)
{
	struct packet packet;

	wire_send(in, &request);
	if (!wire_read(out, &packet, 0))
		return false;

	if (!one_way) {
		struct headers seen = parse_headers(packet.bytes, packet.size);
		struct recipe answer = request;

		answer.from = seen.to;
		answer.to = seen.from;
		answer.flags = FLAG_SYN | FLAG_ACK;
		answer.seq = BACKEND_SEQ;
		answer.ack = request.seq + 1;
		pass(out, in, &answer);
	}
	request.flags = FLAG_ACK;
	request.seq++;
	request.ack = BACKEND_SEQ + 1;
	pass(in, out, &request);
	return true;
}

COMMAND(dial)
{
	struct wire *in = wire_word();
	struct wire *out = wire_word();
	unsigned long count = number(), through = 0;
	bool one_way = keyword("one-way");
	struct recipe first;

	recipe_words(&first);
	for (unsigned long i = 0; i < count; i++)
		through += dial(in, out, nth_flow(&first, i), one_way);
	say("%lu", through);
}

COMMAND(survey)
{
	const struct wire *in = wire_word();
	struct wire *out = wire_word();
	unsigned long count = number();
	const char *path = word();
	struct recipe first;
	FILE *file;

	recipe_words(&first);
	file = fopen(path, "w");
	if (!file)
		fail("cannot write %s", path);
	for (unsigned long i = 0; i < count; i++) {
		struct recipe recipe = nth_flow(&first, i);
		struct headers seen = pass(in, out, &recipe);

		fprintf(file, "%s %s\n", TEXT(&seen.from), TEXT(&seen.to));
		if (recipe.flags == FLAG_SYN) {
			recipe.flags = FLAG_RST;
			recipe.seq++;
			pass(in, out, &recipe);
		}
	}
	must(fclose(file), path);
}

struct race {
	const struct wire *wire;
	struct recipe first;
	unsigned long start;
	atomic_int ready, lost;
};

/* The one behind only looks flows up, so it soon draws level with the one that makes them. */
static void *run_lap(void *argument)
{
	struct race *race = argument;
	struct packet packet;

	race->ready++;
	while (race->ready < 2)
		;
	for (unsigned long i = race->start; i < race->start + LAP; i++) {
		struct recipe recipe = nth_flow(&race->first, i);

		craft(&packet, &recipe);
		if (wire_write(race->wire, &packet, &recipe) < 0)
			race->lost++;
	}
	return NULL;
}

static pthread_t start_racer(struct race *race, int cpu)
{
	pthread_attr_t attributes;
	pthread_t thread;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(cpus), &cpus);
	if (pthread_create(&thread, &attributes, run_lap, race))
		abort();
	pthread_attr_destroy(&attributes);
	return thread;
}

struct ends {
	struct endpoint from, to;
};

static int compare_ends(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct ends));
}

COMMAND(race)
{
	static struct ends seen[2 * MAX_RACE];
	struct race race = { .wire = wire_word() };
	struct wire *out = wire_word();
	unsigned long count = number();
	size_t packets = 0, flows = 0;
	struct packet packet;
	cpu_set_t cpus;

	recipe_words(&race.first);
	if (count % LAP || count > MAX_RACE)
		fail("a race has whole laps of %d flows, and at most %d", LAP, MAX_RACE);
	if (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) < 2)
		fail("a race needs two CPUs");

	for (; race.start < count; race.start += LAP) {
		pthread_t first = start_racer(&race, 0), second = start_racer(&race, 1);

		pthread_join(first, NULL);
		pthread_join(second, NULL);
		race.ready = 0;
		while (packets < 2 * (race.start + LAP) && wire_read(out, &packet, patience)) {
			struct headers headers = parse_headers(packet.bytes, packet.size);

			seen[packets++] = (struct ends){ headers.from, headers.to };
		}
		if (race.lost || packets < 2 * (race.start + LAP))
			break;
	}

	qsort(seen, packets, sizeof(*seen), compare_ends);
	for (size_t i = 0; i < packets; i++)
		flows += !i || compare_ends(&seen[i - 1], &seen[i]) != 0;
	say("%zu %zu", packets, flows);
}
