// SPDX-License-Identifier: GPL-2.0
/* Runs every TEST(), or those that match the pattern in the first argument. */
#include <math.h>

#include "model/grammar.h"
#include "unit.h"

struct kept {
	void *pointer;
	bool is_config;
};

static struct CMUnitTest *tests;
static size_t test_count;
static struct kept *kept;
static size_t kept_count;
static u64 random_state;

static int start_test(void **state)
{
	const char *seed = getenv("RINGLB_SEED");

	random_state = seed ? strtoull(seed, NULL, 0) : 1;
	return 0;
}

static int end_test(void **state)
{
	while (kept_count) {
		struct kept *last = &kept[--kept_count];

		if (last->is_config)
			config_free(last->pointer);
		free(last->pointer);
	}
	return 0;
}

void unit_add(const char *name, CMUnitTestFunction function)
{
	tests = grow(tests, test_count, sizeof(*tests));
	tests[test_count++] = (struct CMUnitTest){ name, function, start_test, end_test };
}

void unit_contains(const char *text, const char *part, const char *file, int line)
{
	if (!strstr(text, part))
		_assert_true(0, format("\"%.400s\" lacks \"%s\"", text, part), file, line);
}

void unit_near(double value, double wanted, double by, const char *file, int line)
{
	if (!(fabs(value - wanted) <= by))
		_assert_true(0, format("%.12g is not within %g of %.12g", value, by, wanted), file,
			     line);
}

/* The high half of a linear congruential generator, the same on every machine. */
u32 random_word(void)
{
	random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return random_state >> 32;
}

u32 random_below(u32 limit)
{
	return (u64)random_word() * limit >> 32;
}

void *keep(void *allocated)
{
	kept = grow(kept, kept_count, sizeof(*kept));
	kept[kept_count++] = (struct kept){ must(allocated) };
	return allocated;
}

char *format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return keep(text);
}

char *slurp(const char *path)
{
	FILE *in = fopen(path, "r");
	char *text = NULL;
	size_t size = 0;

	assert_non_null(in);
	if (getdelim(&text, &size, '\0', in) < 0) {
		free(text);
		text = strdup("");
	}
	fclose(in);
	return keep(text);
}

char *fixture_path(const char *name)
{
	return format("%s/%s", getenv("RINGLB_FIXTURES") ?: ".", name);
}

FILE *open_bytes(const void *bytes, size_t size)
{
	return must(fmemopen((void *)bytes, size, "r"));
}

struct config *config_of(const char *text)
{
	struct config *config = keep(allocate(1, sizeof(*config)));
	FILE *in = open_bytes(text, strlen(text));
	struct error err = {};

	kept[kept_count - 1].is_config = true;
	config_read(in, config, &err);
	fclose(in);
	assert_string_equal(err.text, "");
	return config;
}

char *text_of_config(const struct config *config)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	config_write(out, config);
	fclose(out);
	return keep(text);
}

struct service *service_of(const char *text)
{
	return config_of(text)->services;
}

struct endpoint endpoint_of(const char *text)
{
	struct error err;
	struct words words = { .word = (char **)&text, .count = 1, .err = &err };
	struct endpoint endpoint;

	assert_int_equal(parse_endpoint(&words, PORT_OPTIONAL, &endpoint), 0);
	return endpoint;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return _cmocka_run_group_tests("unit", tests, test_count, NULL, NULL) != 0;
}
