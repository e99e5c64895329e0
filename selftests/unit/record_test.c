// SPDX-License-Identifier: GPL-2.0
/* The file of flows, the drains, and the peers' messages. The samples pin their formats. */
#include <netinet/in.h>

#include "model/drains.h"
#include "model/message.h"
#include "unit.h"

#define FLOW	"tcp 198.51.100.7:40001 192.0.2.1:80 10.2.0.11:8080 established idle 1200"

static int read_text(const char *text, size_t size, struct records *records, struct error *err)
{
	FILE *in = open_bytes(text, size);
	int result = records_read(in, records, err);

	fclose(in);
	if (records->list)
		keep(records->list);
	return result;
}

static char *saved_again(const char *text)
{
	struct records records;
	struct error err = {};
	char *saved;
	size_t size;
	FILE *out;

	read_text(text, strlen(text), &records, &err);
	assert_string_equal(err.text, "");
	out = must(open_memstream(&saved, &size));
	records_write_start(out);
	for (size_t i = 0; i < records.count; i++)
		records_write(out, &records.list[i]);
	records_write_end(out);
	fclose(out);
	return keep(saved);
}

TEST(records_of_version_1_are_read_whole)
{
	const char *sample = slurp(fixture_path("sample.flows"));
	const struct record *record;
	struct records records;
	struct error err;

	assert_int_equal(read_text(sample, strlen(sample), &records, &err), 0);
	assert_int_equal(records.count, 5);
	record = &records.list[1];
	assert_int_equal(record->protocol, IPPROTO_TCP);
	assert_string_equal(endpoint_text(&record->client).s, "198.51.100.7:40002");
	assert_string_equal(endpoint_text(&record->virtual).s, "192.0.2.1:80");
	assert_string_equal(endpoint_text(&record->backend).s, "10.2.0.12:8080");
	assert_string_equal(endpoint_text(&record->source).s, "10.2.0.253:1024");
	assert_int_equal(record->state, RINGLB_FLOW_CLOSING);
	assert_false(record->hint);
	assert_int_equal(record[1].idle, 59000);
	assert_true(record[1].hint);
	assert_string_equal(saved_again(sample), format("ringlb flows 1%s", strstr(sample, "\ntcp")));
}

TEST(records_are_the_same_however_the_file_was_saved)
{
	assert_string_equal(saved_again("\xef\xbb\xbfringlb flows 1\r\n" FLOW " \r\n\r\nend"),
			    "ringlb flows 1\n" FLOW "\nend\n");
}

TEST(no_records_come_from_a_file_that_is_cut_anywhere)
{
	const char *sample = slurp(fixture_path("sample.flows"));
	struct records records;
	struct error err;

	for (size_t size = 1; size < strlen(sample) - 1; size++) {
		assert_int_equal(read_text(sample, size, &records, &err), -1);
		assert_int_equal(records.count, 0);
	}
}

TEST(damaged_records_are_named_by_their_line)
{
	static const struct {
		const char *text;
		unsigned int line;
		const char *fault;
	} rows[] = {
		{ "service web tcp 192.0.2.1:80\n", 1, "not a file of flows" },
		{ "ringlb flows 2\nend\n", 1, "version 2" },
		{ "ringlb flows 1\n" FLOW "\n" FLOW "x\nend\n", 3, "'1200x'" },
		{ "ringlb flows 1\n" FLOW " fast\nend\n", 2, "'fast' is one word too many" },
		{ "ringlb flows 1\n" FLOW " source [fd00::1]:9\nend\n", 2, "different families" },
		{ "ringlb flows 1\ntcp [fd00::1]:9 192.0.2.1:80 10.0.0.1:80\n", 2, "different families" },
		{ "ringlb flows 1\ntcp 10.1.0.2 192.0.2.1:80\n", 2, "has no port" },
		{ "ringlb flows 1\nend\n" FLOW "\n", 3, "goes on after 'end'" },
		{ "ringlb flows 1\n" FLOW "\n", 0, "cut short" },
	};
	struct records records;
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		assert_int_equal(read_text(rows[i].text, strlen(rows[i].text), &records, &err), -1);
		assert_contains(err.text, rows[i].fault);
		assert_int_equal(err.line, rows[i].line);
	}
}

TEST(ties_are_read_whole_and_have_no_port)
{
	static const char *const faults[][2] = {
		{ "tcp 198.51.100.7:1 192.0.2.1:80 10.2.0.11:80 persist idle 0", "has no port" },
		{ "tcp 198.51.100.7 192.0.2.1:80 10.2.0.11:80 answered idle 0", "has no port" },
		{ "tcp 198.51.100.0/24 192.0.2.1:80 10.2.0.11:80 answered idle 0", "0/24'" },
		{ "tcp 198.51.100.0/33 192.0.2.1:80 10.2.0.11:80 persist idle 0", "not a prefix" },
	};
	const char *sample = slurp(fixture_path("ties.flows"));
	struct records records;
	struct error err;

	assert_string_equal(saved_again(sample), format("ringlb flows 1%s", strstr(sample, "\ntcp")));
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		const char *text = format("ringlb flows 1\n%s\nend\n", faults[i][0]);

		assert_int_equal(read_text(text, strlen(text), &records, &err), -1);
		assert_contains(err.text, faults[i][1]);
	}
}

static int decode(const char *line, struct message *message)
{
	struct error err;

	return message_decode(line, strlen(line), message, &err);
}

TEST(messages_about_records_keep_their_text)
{
	char *rest = slurp(fixture_path("sample.messages")), encoded[MESSAGE_SIZE];
	struct message message;

	for (const char *line; *(line = strsep(&rest, "\n"));) {
		assert_int_equal(decode(line, &message), 0);
		assert_int_not_equal(message.kind, MESSAGE_UNKNOWN);
		message_encode(&message, encoded);
		assert_string_equal(encoded, format("%s\n", line));
	}
}

TEST(a_later_release_may_add_messages_and_words_to_records)
{
	struct message message;

	assert_int_equal(decode("affinity 198.51.100.7 10.2.0.11", &message), 0);
	assert_int_equal(message.kind, MESSAGE_UNKNOWN);
	assert_int_equal(decode("flow " FLOW " mark 7", &message), 0);
	assert_int_equal(message.record.idle, 1200);

	assert_int_equal(decode("\x16\x03\x01", &message), -1);
	assert_int_equal(decode("service web 5f1c 00000000000000ff", &message), -1);
	assert_int_equal(decode(format("ping%*s", MESSAGE_SIZE - 5, ""), &message), 0);
	assert_int_equal(decode(format("ping%*s", MESSAGE_SIZE - 4, ""), &message), -1);
}

TEST(records_of_drains_count_the_time_that_has_passed)
{
	const char *text = "service web tcp 192.0.2.1:80\nbackend 10.0.0.1 state draining\n"
			   "backend 10.0.0.2 state draining\nbackend 10.0.0.3 state draining\n";
	struct config *before = config_of(text), *after = config_of(text);
	struct backend *saved = before->services->backends, *read = after->services->backends;
	struct error err;
	char *drains;
	size_t size;
	FILE *file = must(open_memstream(&drains, &size));

	saved[0].has_deadline = saved[1].has_deadline = true;
	saved[0].deadline = 5000;
	saved[1].deadline = 1000;
	saved[2].leaving = before->services->leaving = true;
	drains_write(file, before, 1ULL << 40);
	fclose(file);
	file = open_bytes(keep(drains), size);
	assert_int_equal(drains_read(file, after, (1ULL << 40) + 2000, &err), 0);
	fclose(file);

	assert_true(read[0].sets_deadline && read[1].sets_deadline && !read[2].sets_deadline);
	assert_int_equal(read[0].deadline, 3000);
	assert_int_equal(read[1].deadline, 0);
	assert_true(!read[0].leaving && read[2].leaving && after->services->leaving);
}
