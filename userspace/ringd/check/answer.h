/* SPDX-License-Identifier: GPL-2.0 */
/* What a backend has sent so far. */
#ifndef RINGD_ANSWER_H
#define RINGD_ANSWER_H

#include "model/check.h"

#define ANSWER_MAX	65536
#define ANSWER_LACKS	"the answer lacks the expected text"

/* All zero is an empty one. */
struct answer {
	u8 *data;
	size_t length;
	size_t searched;
};

/* What goes past ANSWER_MAX is left out. */
void answer_add(struct answer *answer, const void *data, size_t length);
/* Looks only at what is new, so @text must be the same each time. */
bool answer_has(struct answer *answer, const struct payload *text);
void answer_clear(struct answer *answer);

#endif
