/* SPDX-License-Identifier: GPL-2.0 */
/* The words for the protocol's enums. Each list ends with NULL. */
#ifndef RINGLB_NAMES_H
#define RINGLB_NAMES_H

#include "util/base.h"

extern const char *const adopt_names[];
extern const char *const all_down_names[];
extern const char *const event_names[];
extern const char *const failure_names[];
extern const char *const fastpath_names[];
extern const char *const obstacle_names[];
extern const char *const flow_state_names[];
extern const char *const hash_names[];
extern const char *const health_names[];
extern const char *const mode_names[];
extern const char *const on_down_names[];
extern const char *const snat_names[];
extern const char *const state_names[];
extern const char *const switch_names[];
extern const char *const verdict_names[];

struct counter_name {
	const char *name;
	const char *meaning;
};

extern const struct counter_name counter_names[__RINGLB_COUNT_MAX];

/* A newer module may send a value that has no word here. */
const char *name_of(const char *const *names, unsigned int value);
const char *protocol_name(u8 protocol);

#endif
