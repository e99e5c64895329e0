/* SPDX-License-Identifier: GPL-2.0 */
/* What the unit tests share. TEST() adds a case to the one cmocka group. */
#ifndef RINGLB_UNIT_H
#define RINGLB_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/config.h"

#define TEST(name)							\
	static void name(void **state);					\
	__attribute__((constructor)) static void add_##name(void)	\
	{								\
		unit_add(#name, name);					\
	}								\
	static void name(void **state)

/* These fail the test with both values in the message. */
#define assert_contains(text, part)	unit_contains(text, part, __FILE__, __LINE__)
#define assert_near(value, wanted, by)	unit_near(value, wanted, by, __FILE__, __LINE__)

void unit_add(const char *name, CMUnitTestFunction function);
void unit_contains(const char *text, const char *part, const char *file, int line);
void unit_near(double value, double wanted, double by, const char *file, int line);

/* Each test starts from the same seed: RINGLB_SEED, or 1. */
u32 random_word(void);
u32 random_below(u32 limit);

/* What these return is freed when the test ends. */
void *keep(void *allocated);
PRINTF(1) char *format(const char *format, ...);
char *slurp(const char *path);
/* Of a file beside the tests. */
char *fixture_path(const char *name);
struct config *config_of(const char *text);
char *text_of_config(const struct config *config);
/* The first service of a configuration. */
struct service *service_of(const char *text);

FILE *open_bytes(const void *bytes, size_t size);
struct endpoint endpoint_of(const char *text);

#endif
