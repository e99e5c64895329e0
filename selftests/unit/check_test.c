// SPDX-License-Identifier: GPL-2.0
/* The words of a check. */
#include "model/options.h"
#include "unit.h"

#define WEB	"service web tcp 192.0.2.1:80 "

/* As 'service set' does. Returns the error's sentence. */
static const char *set(struct options *options, char *first, char *second)
{
	char *list[] = { first, second };
	struct error err = { .text = "accepted" };

	parse_options(&(struct words){ .word = list, .count = 2, .err = &err }, options);
	return format("%s", err.text);
}

TEST(a_bad_setting_of_a_check_is_named_with_its_mend)
{
	static char *const rows[][4] = {
		{ "https /", "check-host", "a\r\nX-Admin:1", "" },
		{ "https /", "check-host", "a/b", "app.example.com" },
		{ "https /", "check-host", "a..b", "app.example.com" },
		{ "https /", "check-host", "a:0", "app.example.com" },
		{ "https /", "check-host", "b\303\274cher.example", "ASCII" },
		{ "https /", "check-status", "2xx", "200-299,401" },
		{ "https /", "check-status", "299-200", "rising" },
		{ "https /", "check-status", "200,", "200-299,401" },
		{ "https /", "check-status", "600", "599" },
		{ "http /", "check-verify", "on", "'https'" },
		{ "http /", "check-send", "x", "'tcp'" },
		{ "udp send x", "check-expect", "y", "send TEXT expect TEXT" },
		{ "ping", "check-port", "7", "remove it" },
		{ "external", "interval", "1s", "remove it" },
		{ "none", "check-host", "a", "check http /healthz" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct service *service = service_of(format(WEB "check %s", rows[i][0]));
		const char *said = set(&service->options, rows[i][1], rows[i][2]);

		assert_string_not_equal(said, "accepted");
		assert_contains(said, rows[i][3]);
	}
}

TEST(no_path_adds_a_header_and_no_program_leaves_its_folder)
{
	static char *const rows[][2] = {
		{ "http", "/\r\nX-Admin:1" }, { "http", "/ HTTP/1.0" }, { "https", "@other/" },
		{ "exec", "../sh" }, { "exec", "/bin/sh" }, { "exec", ".." }, { "dns", "a b" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		char *list[] = { rows[i][0], rows[i][1] };
		struct method method;
		struct error err;

		assert_int_equal(parse_method(&(struct words){ .word = list, .count = 2, .err = &err },
					      &method), -1);
	}
}

TEST(another_kind_of_check_keeps_only_the_settings_that_fit_it)
{
	struct options *options =
		&service_of(WEB "check https / check-host a check-verify on check-expect ok fall 9")->options;

	assert_string_equal(set(options, "check", "tcp"), "accepted");
	assert_true(options_equal(options,
				  &service_of(WEB "check tcp check-expect ok fall 9")->options));
	assert_string_equal(set(options, "check", "none"), "accepted");
	assert_true(options_equal(options, &service_of(WEB)->options));
}

TEST(statuses_pass_just_where_the_list_says)
{
	const struct check *check = &service_of(WEB "check http / check-status 200-204,401")->options.check;

	for (unsigned int status = 0; status < 1000; status++)
		assert_int_equal(statuses_have(&check->statuses, status),
				 (status >= 200 && status <= 204) || status == 401);
}
