// SPDX-License-Identifier: GPL-2.0
#include "check/answer.h"

void answer_add(struct answer *answer, const void *data, size_t length)
{
	if (length > ANSWER_MAX - answer->length)
		length = ANSWER_MAX - answer->length;
	answer->data = must(realloc(answer->data, answer->length + length + 1));
	memcpy(answer->data + answer->length, data, length);
	answer->length += length;
}

bool answer_has(struct answer *answer, const struct payload *text)
{
	size_t from = answer->searched > text->length ? answer->searched - text->length : 0;

	answer->searched = answer->length;
	return memmem(answer->data + from, answer->length - from, text->data, text->length);
}

void answer_clear(struct answer *answer)
{
	free(answer->data);
	*answer = (struct answer){};
}
