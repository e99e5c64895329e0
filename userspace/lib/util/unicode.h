/* SPDX-License-Identifier: GPL-2.0 */
/* Printing text that may not be safe to print. */
#ifndef RINGLB_UNICODE_H
#define RINGLB_UNICODE_H

#include "shared/text.h"

/* Copies @text, writing what a terminal would hide or obey as \xNN. */
void unicode_escape(char *out, size_t size, const char *text);
size_t unicode_count(const char *text);
/* The bytes of its first @count characters. */
size_t unicode_prefix(const char *text, size_t count);

#endif
