/* SPDX-License-Identifier: GPL-2.0 */
/* What kmod/shared/ needs of the kernel, so that it compiles here unchanged. */
#ifndef RINGLB_KERNEL_SHIM_H
#define RINGLB_KERNEL_SHIM_H

#include <arpa/inet.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define U16_MAX		UINT16_MAX
#define U32_MAX		UINT32_MAX
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

#define LOOKUP3_START	0xdeadbeefU

static inline void cond_resched(void)
{
}

static inline void sort_r(void *array, size_t count, size_t size,
			  int (*compare)(const void *a, const void *b, const void *context),
			  const void *swap, void *context)
{
	qsort_r(array, count, size, (int (*)(const void *, const void *, void *))compare, context);
}

static inline u32 lookup3_rotate(u32 word, unsigned int bits)
{
	return word << bits | word >> (32 - bits);
}

static inline void lookup3_stir(u32 *x, u32 y, u32 *z, unsigned int bits)
{
	*x = (*x - *z) ^ lookup3_rotate(*z, bits);
	*z += y;
}

static inline u32 lookup3_fold(u32 x, u32 y, unsigned int bits)
{
	return (x ^ y) - lookup3_rotate(y, bits);
}

static inline u32 lookup3_finish(u32 a, u32 b, u32 c)
{
	c = lookup3_fold(c, b, 14);
	a = lookup3_fold(a, c, 11);
	b = lookup3_fold(b, a, 25);
	c = lookup3_fold(c, b, 16);
	a = lookup3_fold(a, c, 4);
	b = lookup3_fold(b, a, 14);
	return lookup3_fold(c, b, 24);
}

/* Bob Jenkins's lookup3 over 32-bit words, as docs/ring.md spells it out. */
static inline u32 jhash2(const u32 *key, u32 words, u32 seed)
{
	u32 a = LOOKUP3_START + 4 * words + seed, b = a, c = a;

	if (!words)
		return c;
	for (; words > 3; words -= 3, key += 3) {
		a += key[0];
		b += key[1];
		c += key[2];
		lookup3_stir(&a, b, &c, 4);
		lookup3_stir(&b, c, &a, 6);
		lookup3_stir(&c, a, &b, 8);
		lookup3_stir(&a, b, &c, 16);
		lookup3_stir(&b, c, &a, 19);
		lookup3_stir(&c, a, &b, 4);
	}
	return lookup3_finish(a + key[0], b + (words > 1 ? key[1] : 0),
			      c + (words > 2 ? key[2] : 0));
}

static inline u32 jhash_3words(u32 a, u32 b, u32 c, u32 seed)
{
	const u32 key[] = { a, b, c };

	return jhash2(key, 3, seed);
}

#endif
