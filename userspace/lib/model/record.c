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

struct text client_text(const struct endpoint *client, u8 host_bits)
{
	if (!host_bits)
		return endpoint_text(client);
	return text_of("%s/%u", address_text(&client->address).s,
		       32 * client->address.words - host_bits);
}

/* The state says which form the client has, and comes three words after it. */
static bool is_tie(const struct words *words)
{
	return words->next + 3 < words->count &&
	       !strcmp(words->word[words->next + 3], flow_state_names[RINGLB_FLOW_TIE]);
}

static int parse_client(struct words *words, struct record *record)
{
	const char *word = words_peek(words), *slash = word ? strchr(word, '/') : NULL, *end;
	struct address *address = &record->client.address;
	u64 length;

	if (!is_tie(words))
		return parse_endpoint(words, PORT_REQUIRED, &record->client);
	if (!slash)
		return parse_endpoint(words, PORT_OPTIONAL, &record->client);
	words->next++;
	end = scan_digits(slash + 1, &length);
	if (!address_scan(word, slash - word, address) || !end || *end ||
	    length > 32ULL * address->words)
		return mistake(words->err, "client " WORD " is not a prefix, such as 198.51.100.0/24", word);
	record->host_bits = 32ULL * address->words - length;
	return 0;
}

static int parse_ends(struct words *words, struct record *record)
{
	if (parse_client(words, record) ||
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
	if (state == RINGLB_FLOW_TIE && record->client.port)
		return mistake(words->err, "the client of a 'persist' entry has no port; leave it out");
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
		 protocol_name(record->protocol), client_text(&record->client, record->host_bits).s,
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
