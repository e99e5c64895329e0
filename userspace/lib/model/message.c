// SPDX-License-Identifier: GPL-2.0
#include "model/message.h"

#include <inttypes.h>

#include "model/grammar.h"
#include "syntax/value.h"

#define HEX_DIGITS	16
/* Goes before a message about a tie, so that a peer that could not read one ignores it. */
#define TIE_WORD	"persist"

static const char *const kind_names[MESSAGE_UNKNOWN] = {
	[MESSAGE_HELLO] = "hello",
	[MESSAGE_PING] = "ping",
	[MESSAGE_FLOW] = "flow",
	[MESSAGE_ENDED] = "ended",
	[MESSAGE_SERVICE] = "service",
	[MESSAGE_DELETED] = "deleted",
	[MESSAGE_LISTED] = "listed",
	[MESSAGE_COPY] = "copy",
};

static int parse_hex(struct words *words, u64 *value)
{
	const char *word = words_take(words, "16 hexadecimal digits");

	if (!word)
		return -1;
	if (strspn(word, "0123456789abcdef") != HEX_DIGITS || word[HEX_DIGITS])
		return mistake(words->err, WORD " is not 16 hexadecimal digits", word);
	*value = strtoull(word, NULL, 16);
	return 0;
}

/* Words that are left over are a later release's, and are ignored. */
static int parse_body(struct words *words, struct message *message)
{
	switch (message->kind) {
	case MESSAGE_HELLO:
		return parse_number(words, 1, U32_MAX, &message->version) ?:
		       parse_hex(words, &message->instance);
	case MESSAGE_FLOW:
	case MESSAGE_ENDED:
		return parse_record(words, &message->record);
	case MESSAGE_SERVICE:
		return parse_service_name(words, message->name) ?:
		       parse_hex(words, &message->digest.fingerprint) ?:
		       parse_hex(words, &message->digest.adoption);
	case MESSAGE_DELETED:
		return parse_service_name(words, message->name);
	default:
		return 0;
	}
}

int message_decode(const void *line, size_t length, struct message *message, struct error *err)
{
	char text[MESSAGE_SIZE], *word[MESSAGE_SIZE / 2], *rest;
	struct words words = { .word = word, .err = err };

	if (length >= MESSAGE_SIZE)
		return mistake(err, "it is longer than the limit of %d bytes", MESSAGE_SIZE);
	if (!length || memchr(line, '\0', length))
		return mistake(err, "it is not a line of text");
	memcpy(text, line, length);
	text[length] = '\0';
	for (char *next = strtok_r(text, " ", &rest); next; next = strtok_r(NULL, " ", &rest))
		word[words.count++] = next;
	if (!words.count || word[0][strspn(word[0], "abcdefghijklmnopqrstuvwxyz-")])
		return mistake(err, "it does not start with a keyword");

	*message = (struct message){};
	words_accept(&words, TIE_WORD);
	while (message->kind < MESSAGE_UNKNOWN && !words_accept(&words, kind_names[message->kind]))
		message->kind++;
	return parse_body(&words, message);
}

size_t message_encode(const struct message *message, char line[MESSAGE_SIZE])
{
	const char *kind = kind_names[message->kind];
	char record[RECORD_SIZE];

	switch (message->kind) {
	case MESSAGE_HELLO:
		return snprintf(line, MESSAGE_SIZE, "%s %u %016" PRIx64 "\n", kind, message->version,
				message->instance);
	case MESSAGE_FLOW:
	case MESSAGE_ENDED:
		return snprintf(line, MESSAGE_SIZE, "%s%s %s\n",
				message->record.state == RINGLB_FLOW_TIE ? TIE_WORD " " : "", kind,
				record_text(&message->record, record));
	case MESSAGE_SERVICE:
		return snprintf(line, MESSAGE_SIZE, "%s %s %016" PRIx64 " %016" PRIx64 "\n", kind,
				message->name, message->digest.fingerprint, message->digest.adoption);
	case MESSAGE_DELETED:
		return snprintf(line, MESSAGE_SIZE, "%s %s\n", kind, message->name);
	default:
		return snprintf(line, MESSAGE_SIZE, "%s\n", kind);
	}
}
