// SPDX-License-Identifier: GPL-2.0
#include "output/json.h"

#include "model/names.h"
#include "model/options.h"
#include "util/unicode.h"

json_object *new_object(void)
{
	return must(json_object_new_object());
}

json_object *put(json_object *object, const char *key, json_object *value)
{
	if (json_object_object_add(object, key, value))
		must(NULL);
	return value;
}

json_object *put_array(json_object *object, const char *key)
{
	return put(object, key, must(json_object_new_array()));
}

json_object *append(json_object *array, json_object *value)
{
	if (json_object_array_add(array, value))
		must(NULL);
	return value;
}

static bool is_safe(const char *text)
{
	for (size_t length; *text; text += length) {
		enum glyph glyph = unicode_next(text, &length);

		if (glyph == GLYPH_CONTROL || glyph == GLYPH_INVALID)
			return false;
	}
	return true;
}

/* The first release's module may hold a name that is not UTF-8, which JSON cannot carry. */
static json_object *new_string(const char *text)
{
	size_t size = sizeof("\\xff") * (strlen(text) + 1);
	json_object *string;
	char *escaped;

	if (is_safe(text))
		return must(json_object_new_string(text));
	escaped = allocate(size, 1);
	unicode_escape(escaped, size, text);
	string = must(json_object_new_string(escaped));
	free(escaped);
	return string;
}

void put_text(json_object *object, const char *key, const char *text)
{
	put(object, key, text && *text ? new_string(text) : NULL);
}

void put_count(json_object *object, const char *key, u64 count)
{
	put(object, key, must(json_object_new_uint64(count)));
}

void put_optional(json_object *object, const char *key, bool present, u64 count)
{
	put(object, key, present ? must(json_object_new_uint64(count)) : NULL);
}

void put_real(json_object *object, const char *key, double real)
{
	put(object, key, must(json_object_new_double(real)));
}

void put_flag(json_object *object, const char *key, bool flag)
{
	put(object, key, must(json_object_new_boolean(flag)));
}

static void put_endpoint(json_object *object, const struct endpoint *endpoint)
{
	put_text(object, "address", address_text(&endpoint->address).s);
	put_optional(object, "port", endpoint->port, endpoint->port);
}

json_object *endpoint_json(const struct endpoint *endpoint)
{
	json_object *object = endpoint->address.words ? new_object() : NULL;

	if (object)
		put_endpoint(object, endpoint);
	return object;
}

json_object *backend_name_json(const struct backend *backend)
{
	json_object *object = backend ? endpoint_json(&backend->at) : NULL;

	if (object)
		put_text(object, "id", backend->id);
	return object;
}

json_object *backend_json(const struct backend *backend)
{
	json_object *object = backend_name_json(backend);

	if (!object)
		return NULL;
	put_count(object, "weight", backend->weight);
	put_text(object, "state", name_of(state_names, backend->state));
	put_optional(object, "deadline_ms", backend->has_deadline, backend->deadline);
	put_optional(object, "max_flows", backend->max_flows, backend->max_flows);
	put_flag(object, "backup", backend->backup);
	put_flag(object, "leaving", backend->leaving);
	put_text(object, "health", name_of(health_names, backend->status.health));
	put_text(object, "health_reason", backend->status.reason);
	return object;
}

/* "idle-timeout" is "idle_timeout_ms". */
static struct text option_key(const struct service_option *option)
{
	struct text key = text_of("%s%s", option->word,
				  option->type == OPTION_DURATION ? "_ms" : "");

	for (char *dash = key.s; (dash = strchr(dash, '-'));)
		*dash = '_';
	return key;
}

static void put_option(json_object *object, const struct service_option *option,
		       const struct options *options)
{
	u32 value = option_get(option, options);
	struct text key = option_key(option);
	char words[RINGLB_MAX_CHECK];
	FILE *out;

	/* With several protocols, the default idle-timeout goes by each flow's. */
	if ((option->zero && !value) || (!value && option->attribute == RINGLB_A_SERVICE_IDLE_TIMEOUT) ||
	    !option_fits(option, options)) {
		put(object, key.s, NULL);
	} else if (option->attribute == RINGLB_A_SERVICE_FASTPATH_MODE) {
		put_flag(object, key.s, value == RINGLB_FASTPATH_ON);
		put_text(object, "fastpath_mode", name_of(option->choices, value));
	} else if (option->type == OPTION_SWITCH) {
		put_flag(object, key.s, value);
	} else if (option->type == OPTION_BOUND) {
		put_real(object, key.s, (double)value / RINGLB_BOUND_UNIT);
	} else if (option->choices || option->form || option->type == OPTION_METHOD) {
		out = must(fmemopen(words, sizeof(words), "w"));
		option_write(out, option, options);
		fclose(out);
		put_text(object, key.s, words);
	} else {
		put_count(object, key.s, value);
	}
}

static void put_ranges(json_object *array, const struct ringlb_match *match)
{
	for (unsigned int i = 0; i < match->range_count; i++) {
		json_object *range = append(array, new_object());

		put_count(range, "port", match->range[i].first);
		put_count(range, "port_end", match->range[i].last);
	}
}

/* 'port' and 'port_end' are those of the first range. */
static void put_match(json_object *object, const struct ringlb_match *match)
{
	struct address address = match_address(match);
	json_object *protocols;

	put_text(object, "protocol", match_kind_text(match).s);
	if (match->fwmark) {
		put(object, "address", NULL);
		put(object, "port", NULL);
		put(object, "port_end", NULL);
		put(object, "prefix_length", NULL);
		put_count(object, "fwmark", match->fwmark);
	} else {
		put_endpoint(object, &(struct endpoint){ address, match->range[0].first });
		put_count(object, "port_end", match->range[0].last);
		put_count(object, "prefix_length", match_prefix_length(match));
		put(object, "fwmark", NULL);
	}
	put_text(object, "family", ringlb_is_ipv4(address.words) ? "ipv4" : "ipv6");
	protocols = put_array(object, "protocols");
	for (unsigned int n = 0; ringlb_match_nth_protocol(match, n); n++)
		append(protocols, new_string(protocol_name(ringlb_match_nth_protocol(match, n))));
	put_ranges(put_array(object, "ports"), match);
}

json_object *service_json(const struct service *service)
{
	json_object *object = new_object();

	put_text(object, "name", service->name);
	put_match(object, &service->match);
	for_each_option(option)
		put_option(object, option, &service->options);
	return object;
}

json_object *flow_json(const struct flow *flow)
{
	const struct record *record = &flow->record;
	json_object *object = new_object();

	put_text(object, "service", flow->service);
	put_text(object, "protocol", protocol_name(record->protocol));
	put(object, "client", endpoint_json(&record->client));
	put(object, "virtual", endpoint_json(&record->virtual));
	put(object, "backend", endpoint_json(&record->backend));
	put(object, "source", endpoint_json(&record->source));
	put_text(object, "state", name_of(flow_state_names, record->state));
	put_count(object, "idle_ms", record->idle);
	put_count(object, "expires_ms", flow->expires);
	put_flag(object, "fastpath", flow->fast);
	if (record->state == RINGLB_FLOW_TIE)
		put_count(object, "client_prefix",
			  32 * record->client.address.words - record->host_bits);
	return object;
}

void print_json(json_object *value, const char *end)
{
	fputs(json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE), stdout);
	fputs(end, stdout);
	json_object_put(value);
}
