// SPDX-License-Identifier: GPL-2.0
#include "targets.h"

#include "import/ipvs.h"
#include "import/keepalived.h"
#include "import/keepalived_tree.h"
#include "model/grammar.h"
#include "model/message.h"
#include "model/options.h"
#include "model/validate.h"
#include "ring/movement.h"
#include "syntax/lines.h"
#include "util/unicode.h"

#define MOST_VNODES	20000
#define MOST_WORDS	64

#define require(promise) \
	do { \
		if (!(promise)) { \
			fprintf(stderr, "%s:%d: broken: %s\n", __FILE__, __LINE__, #promise); \
			abort(); \
		} \
	} while (0)

static void require_printable(const char *text)
{
	require(*text);
	for (size_t length; *text; text += length)
		require(unicode_next(text, &length) == GLYPH_VISIBLE || *text == ' ');
}

static bool refused(const struct error *err)
{
	require(err->status == STATUS_MISTAKE);
	require_printable(err->text);
	return false;
}

static int read_bytes(const void *bytes, size_t size, struct config *config, struct error *err)
{
	FILE *in = must(fmemopen((void *)bytes, size, "r"));
	int result = config_read(in, config, err);

	fclose(in);
	return result;
}

static void require_stored_whole(const struct service *service)
{
	struct options loaded = service->options;
	char words[RINGLB_MAX_CHECK + 1];
	size_t length = options_store(service, words);

	loaded.check.method = (struct method){};
	loaded.announce = false;
	require(!length || options_load(&loaded, words, length));
	require(options_equal(&loaded, &service->options));
}

static void require_whole_space(const struct service *service)
{
	double *shares, sum = 0;

	if (service_vnodes(service) > MOST_VNODES)
		return;
	shares = service_shares(service);
	for (size_t i = 0; i < service->count; i++)
		sum += shares[i];
	require(sum == (service_taking_weight(service) ? 1 : 0));
	free(shares);
}

/* Saving and then applying changes nothing. */
static void require_round_trip(const struct config *config)
{
	struct config again;
	struct error err;
	struct plan plan;
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	config_write(out, config);
	fclose(out);
	require(!read_bytes(text, size, &again, &err));
	plan_make(&plan, config, &again);
	require(!plan.differs);
	for_each_service(service, config) {
		require_stored_whole(service);
		require_whole_space(service);
	}
	plan_free(&plan);
	config_free(&again);
	free(text);
}

bool fuzz_config(const u8 *data, size_t size)
{
	struct config config;
	struct error err;

	if (read_bytes(data, size, &config, &err)) {
		require(err.line);
		return refused(&err);
	}
	require_round_trip(&config);
	config_free(&config);
	return true;
}

/* Whether a note leaves out, or a service or a backend comes from, that line of the input. */
static bool accounts_for(const struct import *import, unsigned int line)
{
	for_each_of(const struct note, note, import->notes, import->count)
		if (import_origin(import, note->place).line == line && note->loss != LOSS_DIFFERS)
			return true;
	for_each_service(service, &import->config) {
		if (import_origin(import, service->line).line == line)
			return true;
		for_each_backend(backend, service)
			if (import_origin(import, backend->line).line == line)
				return true;
	}
	return false;
}

static int require_accounted(struct words *words, unsigned int line, void *import)
{
	require(accounts_for(import, line));
	return 0;
}

static void require_sound(const struct import *import)
{
	for_each_of(const struct note, note, import->notes, import->count) {
		require(import_origin(import, note->place).line);
		require_printable(note->text);
	}
	require_round_trip(&import->config);
}

bool fuzz_ipvs(const u8 *data, size_t size)
{
	FILE *in = must(fmemopen((void *)data, size, "r"));
	struct import import;
	struct error err;
	bool accepted = !ipvs_import(in, &import, &err) || refused(&err);

	if (accepted) {
		rewind(in);
		require(!lines_read(in, require_accounted, &import, &err));
		require_sound(&import);
	}
	import_free(&import);
	fclose(in);
	return accepted;
}

/* Each block at the top, and each server in a virtual_server of an address or a mark. */
static void require_blocks_accounted(const struct keepalived_file *file, const struct import *import)
{
	struct import again = {};
	struct error err;
	struct tree tree = { .import = &again, .err = &err };

	rewind(file->in);
	require(!tree_read(&tree, file));
	for_each_directive(block, &tree.root) {
		if (directive_is(block, "virtual_server_group") || !strcmp(directive_value(block), "group"))
			continue;
		require(accounts_for(import, import_origin(&again, block->place).line));
		for_each_directive(server, block)
			if (directive_is(block, "virtual_server") && directive_is(server, "real_server sorry_server"))
				require(accounts_for(import, import_origin(&again, server->place).line));
	}
	tree_free(&tree);
	import_free(&again);
}

bool fuzz_keepalived(const u8 *data, size_t size)
{
	struct keepalived_file file = { must(fmemopen((void *)data, size, "r")), NULL, "this" };
	struct import import;
	struct error err;
	bool accepted = !keepalived_import(&file, &import, &err) || refused(&err);

	if (accepted) {
		require_blocks_accounted(&file, &import);
		require_sound(&import);
	}
	import_free(&import);
	fclose(file.in);
	return accepted;
}

bool fuzz_command(const u8 *data, size_t size)
{
	char *text = must(strndup(size ? (const char *)data : "", size)), *rest = text;
	char *word[MOST_WORDS];
	struct service service;
	struct error err;
	struct words words = { .word = word, .err = &err };
	bool accepted;

	while (rest && words.count < MOST_WORDS)
		word[words.count++] = strsep(&rest, "\n");
	accepted = (!parse_service(&words, &service) && !service_validate(&service, &err)) ||
		   refused(&err);
	if (accepted)
		require_round_trip(&(struct config){ .services = &service, .count = 1 });
	free(text);
	return accepted;
}

static void require_same_record(const struct record *a, const struct record *b)
{
	require(!endpoint_compare(&a->client, &b->client) &&
		!endpoint_compare(&a->virtual, &b->virtual) &&
		!endpoint_compare(&a->backend, &b->backend) &&
		!endpoint_compare(&a->source, &b->source));
	require(a->protocol == b->protocol && a->state == b->state && a->idle == b->idle &&
		a->hint == b->hint);
}

static void require_sent_whole(const struct message *message)
{
	char line[MESSAGE_SIZE];
	size_t length = message_encode(message, line);
	struct message again;
	struct error err;

	require(length < MESSAGE_SIZE && strchr(line, '\n') == &line[length - 1]);
	require(!message_decode(line, length - 1, &again, &err));
	require(again.kind == message->kind && again.version == message->version &&
		again.instance == message->instance && !strcmp(again.name, message->name) &&
		!memcmp(&again.digest, &message->digest, sizeof(again.digest)));
	require_same_record(&again.record, &message->record);
}

bool fuzz_flows(const u8 *data, size_t size)
{
	FILE *in = must(fmemopen((void *)data, size, "r"));
	struct records records;
	struct error err;
	bool accepted = !records_read(in, &records, &err) || refused(&err);

	require(accepted || !records.count);
	for (size_t i = 0; i < records.count; i++)
		require_sent_whole(&(struct message){ MESSAGE_FLOW, .record = records.list[i] });
	free(records.list);
	fclose(in);
	return accepted;
}

bool fuzz_messages(const u8 *data, size_t size)
{
	bool accepted = true;

	for (size_t used = 0, length; used < size; used += length + 1) {
		const u8 *end = memchr(data + used, '\n', size - used) ?: data + size;
		struct message message;
		struct error err;

		length = end - data - used;
		if (message_decode(data + used, length, &message, &err))
			accepted = refused(&err);
		else if (message.kind != MESSAGE_UNKNOWN)
			require_sent_whole(&message);
	}
	return accepted;
}
