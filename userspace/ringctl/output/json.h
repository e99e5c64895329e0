/* SPDX-License-Identifier: GPL-2.0 */
/* Short spellings of json-c's calls, and the objects that several commands print. */
#ifndef RINGCTL_JSON_H
#define RINGCTL_JSON_H

#include <json-c/json.h>

#include "client/client.h"

json_object *new_object(void);
/* Returns @value, which @object now owns. NULL is null. */
json_object *put(json_object *object, const char *key, json_object *value);
json_object *put_array(json_object *object, const char *key);
json_object *append(json_object *array, json_object *value);
/* An empty or NULL @text is null. */
void put_text(json_object *object, const char *key, const char *text);
void put_count(json_object *object, const char *key, u64 count);
void put_optional(json_object *object, const char *key, bool present, u64 count);
void put_real(json_object *object, const char *key, double real);
void put_flag(json_object *object, const char *key, bool flag);

/* These give NULL for no address, or no backend. */
json_object *endpoint_json(const struct endpoint *endpoint);
json_object *backend_name_json(const struct backend *backend);
json_object *backend_json(const struct backend *backend);
json_object *service_json(const struct service *service);
json_object *flow_json(const struct flow *flow);

/* Prints @value on one line, followed by @end, and frees it. */
void print_json(json_object *value, const char *end);

#endif
