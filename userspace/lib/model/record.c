// SPDX-License-Identifier: GPL-2.0
#include "model/record.h"

#include "model/grammar.h"
#include "model/names.h"
#include "syntax/lines.h"
#include "syntax/value.h"

#define FILE_VERSION	1
#define FILE_LIMIT_MIB	4096

struct reading {
	struct records *records;
	bool started;
	bool ended;
};

static int parse_ends(struct words *words, struct record *record)
{
	if (parse_endpoint(words, PORT_REQUIRED, &record->client) ||
	    parse_endpoint(words, PORT_REQUIRED, &record->virtual) ||
	    parse_endpoint(words, PORT_REQUIRED, &record->backend))
		return -1;
	if (record->client.address.words != record->virtual.address.words)
		return mistake(words->err, "the client and the virtual address are of different families");
	return 0;
}

static int parse_source(struct words *words, struct record *record)
{
	if (parse_endpoint(words, PORT_REQUIRED, &record->source))
		return -1;
	if (record->source.address.words != record->client.address.words)
		return mistake(words->err, "the client and the source are of different families");
	return 0;
}

int parse_record(struct words *words, struct record *record)
{
	static const char *const idle[] = { "idle", NULL };
	int state;

	*record = (struct record){};
	if (parse_protocol(words, &record->protocol) || parse_ends(words, record))
		return -1;
	state = words_choose(words, "a flow's state", flow_state_names);
	if (state < 0 || words_choose(words, "the word after the state", idle) < 0 ||
	    parse_number(words, 0, U32_MAX, &record->idle))
		return -1;
	record->state = (u8)state;
	if (words_accept(words, "source") && parse_source(words, record))
		return -1;
	if (words_accept(words, "fwmark") && parse_number(words, 1, U32_MAX, &record->fwmark))
		return -1;
	record->hint = words_accept(words, "hint");
	return 0;
}

char *record_text(const struct record *record, char text[RECORD_SIZE])
{
	bool rewritten = record->source.address.words;

	snprintf(text, RECORD_SIZE, "%s %.47s %.47s %.47s %s idle %u%s%.47s%.18s%s",
		 protocol_name(record->protocol), endpoint_text(&record->client).s,
		 endpoint_text(&record->virtual).s, endpoint_text(&record->backend).s,
		 name_of(flow_state_names, record->state), record->idle, rewritten ? " source " : "",
		 rewritten ? endpoint_text(&record->source).s : "",
		 record->fwmark ? text_of(" fwmark %u", record->fwmark).s : "", record->hint ? " hint" : "");
	return text;
}

static int read_version(struct words *words)
{
	u32 version;

	if (!words_accept(words, "ringlb") || !words_accept(words, "flows"))
		return mistake(words->err, "this is not a file of flows, which starts with 'ringlb flows %d'; make one with 'ringctl save flows'",
			       FILE_VERSION);
	if (parse_number(words, 1, U32_MAX, &version))
		return -1;
	if (version > FILE_VERSION)
		return mistake(words->err, "the file is of version %u, and this ringctl reads up to %d; use the release that saved it",
			       version, FILE_VERSION);
	return words_end(words);
}

static int read_statement(struct words *words, unsigned int line, void *context)
{
	struct reading *reading = context;
	struct records *records = reading->records;
	struct record record;

	if (reading->ended)
		return mistake(words->err, "the file goes on after 'end'; restore each saved file by itself");
	if (!reading->started) {
		reading->started = true;
		return read_version(words);
	}
	reading->ended = words_accept(words, "end");
	if (reading->ended)
		return words_end(words);

	if (parse_record(words, &record) || words_end(words))
		return -1;
	record.line = line;
	records->list = grow(records->list, records->count, sizeof(record));
	records->list[records->count++] = record;
	return 0;
}

int records_read(FILE *in, struct records *records, struct error *err)
{
	struct reading reading = { .records = records };
	int result;

	*records = (struct records){};
	result = lines_read_within(in, FILE_LIMIT_MIB, read_statement, &reading, err);
	if (!result && !reading.ended)
		result = mistake(err, "the file is %s; save the flows again",
				 reading.started ? "cut short: its last line is not 'end'" : "empty");
	if (result) {
		free(records->list);
		*records = (struct records){};
	}
	return result;
}

void records_write_start(FILE *out)
{
	fprintf(out, "ringlb flows %d\n", FILE_VERSION);
}

void records_write(FILE *out, const struct record *record)
{
	char text[RECORD_SIZE];

	fprintf(out, "%s\n", record_text(record, text));
}

void records_write_end(FILE *out)
{
	fputs("end\n", out);
}
