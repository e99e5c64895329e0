/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Addresses and tuples of either family. An address is an array of words, one
 * or four, so that most of the module need not know which family it serves.
 */
#ifndef _RINGLB_ADDR_H
#define _RINGLB_ADDR_H

#include "shared/ring.h"

#ifdef __KERNEL__
#include <linux/in6.h>
#endif

struct ringlb_addr {
	__be32 word[RINGLB_IPV6_WORDS];	/* unused words are zero */
	u32 words;
};

enum ringlb_side {
	RINGLB_SRC,
	RINGLB_DST,
};

/* In the flow table it is cut short after the addresses in use. */
struct ringlb_tuple {
	u8 protocol;
	u8 words;
	u8 kind;	/* of a key in the flow table; not part of its value */
	union {
		struct {
			__be16 port[2];
			__be32 addr[2 * RINGLB_IPV6_WORDS]; /* source first */
		};
		u32 raw[1 + 2 * RINGLB_IPV6_WORDS];
	};
};

#define ringlb_tuple_addr(t, side) ({					\
	typeof(t) __t = (t);						\
	&__t->addr[(side) * __t->words];				\
})

static inline bool ringlb_is_ipv4(unsigned int words)
{
	return words == RINGLB_IPV4_WORDS;
}

static inline const struct in6_addr *ringlb_in6(const __be32 *addr)
{
	return (const struct in6_addr *)addr;
}

static __always_inline bool ringlb_words_equal(const __be32 *a, const __be32 *b,
					       unsigned int words)
{
	return a[0] == b[0] && (ringlb_is_ipv4(words) ||
				(a[3] == b[3] && a[2] == b[2] && a[1] == b[1]));
}

static __always_inline void ringlb_words_copy(__be32 *to, const __be32 *from,
					      unsigned int words)
{
	if (ringlb_is_ipv4(words))
		to[0] = from[0];
	else
		*(struct in6_addr *)to = *ringlb_in6(from);
}

static inline int ringlb_addr_cmp(const struct ringlb_addr *a,
				  const struct ringlb_addr *b)
{
	return memcmp(a, b, sizeof(*a));
}

static __always_inline void ringlb_tuple_make(struct ringlb_tuple *t, u8 protocol,
					      unsigned int words,
					      const __be32 *saddr, __be16 sport,
					      const __be32 *daddr, __be16 dport)
{
	t->protocol = protocol;
	t->words = words;
	t->port[RINGLB_SRC] = sport;
	t->port[RINGLB_DST] = dport;
	ringlb_words_copy(t->addr, saddr, words);
	ringlb_words_copy(t->addr + words, daddr, words);
}

/* @words is @a's. */
static __always_inline bool __ringlb_tuple_equal(const struct ringlb_tuple *a,
						 const struct ringlb_tuple *b, unsigned int words)
{
	if (a->raw[0] != b->raw[0] || a->raw[1] != b->raw[1] ||
	    a->raw[2] != b->raw[2] || a->protocol != b->protocol ||
	    words != b->words)
		return false;
	return ringlb_is_ipv4(words) ||
	       !((a->raw[3] ^ b->raw[3]) | (a->raw[4] ^ b->raw[4]) |
		 (a->raw[5] ^ b->raw[5]) | (a->raw[6] ^ b->raw[6]) |
		 (a->raw[7] ^ b->raw[7]) | (a->raw[8] ^ b->raw[8]));
}

static __always_inline bool ringlb_tuple_equal(const struct ringlb_tuple *a,
					       const struct ringlb_tuple *b)
{
	return __ringlb_tuple_equal(a, b, a->words);
}

#endif /* _RINGLB_ADDR_H */
