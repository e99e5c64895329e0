// SPDX-License-Identifier: GPL-2.0
/* What goes to the kernel comes back the same, and what it reports becomes metrics. */
#include <linux/genetlink.h>

#include "client/attr.h"
#include "client/metrics.h"
#include "model/options.h"
#include "unit.h"

#define WEB	"service web tcp 192.0.2.1:80 "

static struct nlmsghdr *new_message(void)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(keep(allocate(1, NETLINK_BUFFER_SIZE)));

	mnl_nlmsg_put_extra_header(message, GENL_HDRLEN);
	return message;
}

static const struct nlattr *first_attribute(const struct nlmsghdr *message)
{
	return mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN);
}

TEST(an_option_that_the_module_is_too_old_for_is_named)
{
	struct service *plain = service_of("service web tcp 192.0.2.1:80 mark 1");
	struct service *capped = service_of("service web tcp 192.0.2.1:80 max-flows 1");
	struct error err;

	assert_int_equal(attr_check_revision(plain, 1, &err), 0);
	assert_int_equal(attr_check_revision(capped, 2, &err), 0);
	assert_int_equal(attr_check_revision(capped, 1, &err), -1);
	assert_contains(err.text, "'max-flows'");
}

TEST(every_option_survives_netlink)
{
	struct config *config = config_of(slurp(fixture_path("sample.conf")));
	const char *sent = text_of_config(config);

	for_each_service(service, config) {
		struct nlmsghdr *message = new_message();
		struct service received;

		attr_put_service(message, service, RINGLB_GENL_VERSION);
		attr_get_service(first_attribute(message), &received);
		received.backends = service->backends;
		received.count = service->count;
		*service = received;
		for_each_backend(backend, service) {
			message = new_message();
			attr_put_backend(message, backend);
			attr_get_backend(first_attribute(message), backend);
		}
	}
	assert_string_equal(text_of_config(config), sent);
}

TEST(a_running_state_and_deadline_are_not_sent_back)
{
	const struct nlattr *table[__RINGLB_A_BACKEND_COUNT] = {};
	struct nlmsghdr *message = new_message();

	attr_put_backend(message, &(struct backend){
		.at = endpoint_of("10.0.0.1"),
		.state = RINGLB_STATE_DRAINING,
		.has_deadline = true,
		.deadline = 5,
	});
	netlink_parse_nest(first_attribute(message), table, ARRAY_SIZE(table));
	assert_non_null(table[RINGLB_A_BACKEND_ADDR]);
	assert_null(table[RINGLB_A_BACKEND_STATE]);
	assert_null(table[RINGLB_A_BACKEND_DEADLINE]);
}

TEST(checks_are_stored_as_their_words)
{
	static const char *const rows[][2] = {
		{ WEB "fastpath on check none", "" },
		{ WEB "announce on", "announce on" },
		{ WEB "fall 1 mark 1 CHECK HTTP /Up",
		  "check http /Up interval 2s rise 2 fall 1 check-timeout 1s" },
		{ WEB "check udp send hex:6869 expect hex:6820",
		  "check udp send hi expect hex:6820 interval 2s rise 2 fall 3 check-timeout 1s" },
	};
	char words[RINGLB_MAX_CHECK + 1];

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		assert_int_equal(options_store(service_of(rows[i][0]), words), strlen(rows[i][1]));
		assert_string_equal(words, rows[i][1]);
	}
}

TEST(the_longest_check_fits_in_the_kernel)
{
	const struct service *service =
		service_of(format(WEB "check udp send hex:%0*d expect hex:%0*d interval 604799999ms check-timeout 604799999ms rise 100 fall 100 check-port 65535 announce on",
				  2 * CHECK_MAX_PAYLOAD, 0, 2 * CHECK_MAX_PAYLOAD, 0));
	struct options loaded = service_of(WEB)->options;
	char words[RINGLB_MAX_CHECK + 1];

	assert_true(options_load(&loaded, words, options_store(service, words)));
	assert_true(options_equal(&loaded, &service->options));
}

TEST(foreign_check_bytes_change_no_option)
{
	const struct options *plain = &service_of(WEB)->options;
	struct options loaded = *plain;

	assert_false(options_load(&loaded, "check tcp \xff\0\1", 13));
	options_load(&loaded, "seed 9", 6);
	assert_true(options_equal(&loaded, plain));
}

TEST(health_is_stale_after_five_seconds_without_ringd)
{
	const struct service *checked = service_of(WEB "check tcp");

	assert_false(health_is_stale(&(struct info){ .health_age = 5000 }, checked));
	assert_true(health_is_stale(&(struct info){ .health_age = 5001 }, checked));
	assert_true(health_is_stale(&(struct info){ .health_age = UINT64_MAX }, checked));
	assert_false(health_is_stale(&(struct info){ .health_age = UINT64_MAX },
				     service_of(WEB "announce on")));
}

TEST(metrics_have_exact_values_and_escaped_labels)
{
	struct snapshot snapshot = {
		.info = { .health_age = 1500, .counters[RINGLB_COUNT_DROP_TTL] = 7 },
		.config = *config_of("service a\"b\\ tcp 192.0.2.1:80\n"
				     "backend 10.0.0.1 id x}\nbackend 10.0.0.2 state draining"),
	};
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	snapshot.config.services->status.flows = 3;
	snapshot.config.services->backends->status.bytes = 1234567890123456;
	metrics_write(out, &snapshot);
	fclose(out);
	keep(text);
	assert_contains(text, "# TYPE ringlb_flows gauge\nringlb_flows 3\n");
	assert_contains(text, "# TYPE ringlb_drop_ttl_total counter\nringlb_drop_ttl_total 7\n");
	assert_contains(text, "\nringlb_health_age_seconds 1.5\n");
	assert_contains(text, "\nringlb_service_usable_backends{service=\"a\\\"b\\\\\"} 1\n");
	assert_contains(text, "\nringlb_backend_bytes_total{service=\"a\\\"b\\\\\",backend=\"10.0.0.1\",id=\"x}\"} 1234567890123456\n");
	assert_null(strstr(text, "(null)"));
}
