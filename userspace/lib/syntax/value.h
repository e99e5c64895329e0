/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers, durations, sizes and names: each is read here, and written back. */
#ifndef RINGLB_VALUE_H
#define RINGLB_VALUE_H

#include "syntax/words.h"

/* Reads decimal digits, stopping at UINT64_MAX. NULL if there are none. */
const char *scan_digits(const char *text, u64 *value);

int parse_number(struct words *words, u32 min, u32 max, u32 *value);
int parse_duration(struct words *words, u32 min, u32 *ms);
int parse_size(struct words *words, u64 *bytes);
int parse_bound(struct words *words, u32 *thousandths);
/* "12.5" or "12.5%" */
int parse_percent(struct words *words, double *percent);
int parse_name(struct words *words, const char *wanted, char name[RINGLB_NAME_SIZE]);

struct text duration_text(u64 ms);
struct text size_text(u64 bytes);
struct text bound_text(u32 thousandths);

#endif
