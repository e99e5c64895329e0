// SPDX-License-Identifier: GPL-2.0
/* A short run of the fuzz targets on seeded mutations, which needs no libFuzzer. */
#include <sys/param.h>

#include "fuzz/targets.h"
#include "unit.h"

#define RUNS		10000
#define MOST_EDITS	3
#define LONGEST_PIECE	40
#define MOST_BYTES	4096

/* Replaces a piece with a random byte, or with another piece of the sample. */
static size_t mutate(u8 *data, size_t size, const char *sample)
{
	size_t at = random_below(size + 1), from = random_below(strlen(sample));
	size_t removed = random_below(LONGEST_PIECE), added = random_below(LONGEST_PIECE);
	u8 byte = random_below(2) ? random_word() : '0' + random_below(10);
	const void *piece = sample + from;

	if (random_below(2)) {
		piece = &byte;
		added = 1;
		removed %= 2;
	}
	removed = MIN(removed, size - at);
	added = MIN(MIN(added, strlen(sample) - from), MOST_BYTES - size);
	memmove(data + at + added, data + at + removed, size - at - removed);
	memcpy(data + at, piece, added);
	return size + added - removed;
}

static void run_target(bool (*target)(const u8 *, size_t), const char *fixture)
{
	const char *sample = slurp(fixture_path(fixture));
	int accepted = 0;

	assert_true(target((const u8 *)sample, strlen(sample)));
	for (int run = 0; run < RUNS; run++) {
		u8 data[MOST_BYTES];
		size_t size = strlen(sample);

		memcpy(data, sample, size + 1);
		for (u32 edits = 1 + random_below(MOST_EDITS); edits; edits--)
			size = mutate(data, size, sample);
		accepted += target(data, size);
	}
	/* Both outcomes must be well tried. */
	assert_in_range(accepted, RUNS / 50, RUNS - RUNS / 50);
}

TEST(mutated_files_are_refused_or_survive_a_save)
{
	run_target(fuzz_config, "sample.conf");
}

TEST(mutated_commands_are_refused_or_survive_a_save)
{
	run_target(fuzz_command, "sample.command");
}

TEST(mutated_ipvs_rules_are_refused_or_all_accounted_for)
{
	run_target(fuzz_ipvs, "sample.ipvs");
}

TEST(mutated_keepalived_files_are_refused_or_all_accounted_for)
{
	run_target(fuzz_keepalived, "sample.keepalived");
}

TEST(mutated_records_are_refused_or_survive_a_save)
{
	run_target(fuzz_flows, "sample.flows");
}

TEST(mutated_messages_about_records_are_refused_or_sent_on_whole)
{
	run_target(fuzz_messages, "sample.messages");
}
