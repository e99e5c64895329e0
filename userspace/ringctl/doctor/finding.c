// SPDX-License-Identifier: GPL-2.0
#include "doctor/finding.h"

#include <stdarg.h>

#include "util/unicode.h"

#define CAUSE_NAME(id, name)	#name,
#define PLAIN_IN_SHELL		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/=@"

const char *cause_name(enum cause cause)
{
	static const char *const names[] = { CAUSES(CAUSE_NAME) };

	return names[cause];
}

__attribute__((format(printf, 1, 0))) static char *sentence(const char *format, va_list args)
{
	char raw[2048], safe[sizeof(raw)];

	vsnprintf(raw, sizeof(raw), format, args);
	unicode_escape(safe, sizeof(safe), raw);
	return must(strdup(safe));
}

void found(struct findings *findings, enum cause cause, const struct service *service,
	   const struct backend *backend, const char *format, ...)
{
	va_list args;

	findings->list = grow(findings->list, findings->count, sizeof(struct finding));
	va_start(args, format);
	findings->list[findings->count] = (struct finding){
		cause, service, backend, sentence(format, args), NULL, findings->count
	};
	va_end(args);
	findings->count++;
}

void mend(struct findings *findings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	findings->list[findings->count - 1].mend = sentence(format, args);
	va_end(args);
}

bool has_found(const struct findings *findings, enum cause cause, const struct service *service)
{
	for (size_t i = findings->count; i-- && findings->list[i].service == service;)
		if (findings->list[i].cause == cause)
			return true;
	return false;
}

struct shell_word quoted(const char *text)
{
	struct shell_word word;
	char *end = word.s;

	if (!text[strspn(text, PLAIN_IN_SHELL)]) {
		snprintf(word.s, sizeof(word.s), "%s", text);
		return word;
	}
	for (*end++ = '\''; *text && end + sizeof("'\\'''") < word.s + sizeof(word.s); text++)
		end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
	stpcpy(end, "'");
	return word;
}

static int compare_findings(const void *first, const void *second)
{
	const struct finding *a = first, *b = second;

	return COMPARE(a->cause, b->cause) ?: COMPARE(a->order, b->order);
}

void findings_sort(struct findings *findings)
{
	sort(findings->list, findings->count, sizeof(struct finding), compare_findings);
}

size_t findings_alike(const struct findings *findings, const struct finding *first)
{
	const struct finding *next = first;

	while (next < findings->list + findings->count && next->cause == first->cause)
		next++;
	return next - first;
}

void findings_free(struct findings *findings)
{
	for_each_of(struct finding, finding, findings->list, findings->count) {
		free(finding->text);
		free(finding->mend);
	}
	free(findings->list);
	*findings = (struct findings){};
}
