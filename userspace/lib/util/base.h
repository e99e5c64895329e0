/* SPDX-License-Identifier: GPL-2.0 */
/* Errors, memory and short strings: what every other file needs. */
#ifndef RINGLB_BASE_H
#define RINGLB_BASE_H

#include <stdlib.h>

#include "uapi/ringlb.h"
#include "util/kernel_shim.h"

#define PRINTF(format_at)	__attribute__((format(printf, format_at, (format_at) + 1)))
#define COMPARE(a, b)		(((a) > (b)) - ((a) < (b)))

/* These are also the programs' exit statuses. */
enum status {
	STATUS_DONE,
	STATUS_MISTAKE,		/* in a command or a file */
	STATUS_FAILED,		/* refused by the kernel, or failed */
	STATUS_DIFFERENT,
};

/* A function that takes one returns 0, or fills it in and returns -1. */
struct error {
	enum status status;
	int number;		/* the errno behind a failure, or 0 */
	unsigned int line;	/* of the file at fault, or 0 */
	const char *file;	/* that file, if it is one of several */
	char text[768];		/* one sentence, safe to print */
};

PRINTF(4) void error_set(struct error *err, enum status status, int number,
			 const char *format, ...);
/* Puts "FILE:LINE: " before the sentence. */
void error_locate(struct error *err, const char *file);

#define mistake(err, ...)	  (error_set(err, STATUS_MISTAKE, 0, __VA_ARGS__), -1)
#define failure(err, number, ...) (error_set(err, STATUS_FAILED, number, __VA_ARGS__), -1)

/* Returned by value, so that f(x).s can be an argument of printf(). */
struct text {
	char s[512];
};

PRINTF(1) struct text text_of(const char *format, ...);

/* These end the program when memory runs out. */
__attribute__((returns_nonnull)) void *must(void *allocated);
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
/* Makes room for element @count of an array that only grow() has sized. */
__attribute__((returns_nonnull)) void *grow(void *array, size_t count, size_t size);

/* qsort() and bsearch() for arrays that may be empty, and so NULL. */
typedef int compare_fn(const void *a, const void *b);
void sort(void *array, size_t count, size_t size, compare_fn *compare);
void *search(const void *key, const void *array, size_t count, size_t size,
	     compare_fn *compare);

#endif
