// SPDX-License-Identifier: GPL-2.0
#include "loop.h"

#include <stdarg.h>
#include <time.h>

#include "spool.h"
#include "util/unicode.h"

#define CALLBACKS_PER_POLL	16
#define QUIET_MS		10000
#define LINE_SIZE		1024

static struct event_base *base;

static void on_library_warning(int severity, const char *text)
{
	log_line("libevent: %s", text);
}

struct event_base *loop_init(void)
{
	struct event_config *config = must(event_config_new());

	event_set_log_callback(on_library_warning);
	event_config_set_flag(config, EVENT_BASE_FLAG_NO_CACHE_TIME);
	event_config_set_max_dispatch_interval(config, NULL, CALLBACKS_PER_POLL, PRIORITY_DEADLINE);
	base = must(event_base_new_with_config(config));
	event_config_free(config);
	event_base_priority_init(base, PRIORITY_COUNT);
	return base;
}

struct event *loop_event(int descriptor, int events, enum priority priority,
			 event_callback_fn handle, void *context)
{
	struct event *event = must(event_new(base, descriptor, (short)events, handle, context));

	event_priority_set(event, priority);
	return event;
}

u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (u64)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

void timer_set(struct event *timer, u64 when)
{
	u64 present = now();
	long wait = when > present ? (long)(when - present) : 0;

	event_add(timer, &(struct timeval){ .tv_sec = wait / 1000, .tv_usec = wait % 1000 * 1000 });
}

__attribute__((format(printf, 1, 0)))
static void write_line(const char *format, va_list args)
{
	char raw[LINE_SIZE], safe[LINE_SIZE], line[LINE_SIZE + sizeof("ringd: \n")];

	vsnprintf(raw, sizeof(raw), format, args);
	unicode_escape(safe, sizeof(safe), raw);
	snprintf(line, sizeof(line), "ringd: %s\n", safe);
	spool_write(line);
}

void log_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(format, args);
	va_end(args);
}

void log_seldom(u64 *quiet_until, const char *format, ...)
{
	va_list args;

	if (now() < *quiet_until)
		return;
	*quiet_until = now() + QUIET_MS;
	va_start(args, format);
	write_line(format, args);
	va_end(args);
}
