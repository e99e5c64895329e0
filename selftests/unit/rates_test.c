// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "client/rates.h"
#include "unit.h"

#define WEB	"service web tcp 192.0.2.1:80\nbackend 10.0.0.1\nbackend 10.0.0.2 weight 3\n"
#define ANY(name, port)	"service " name " tcp 192.0.2.1:" port "\nbackend 10.0.0.1\n"

/* The test frees the configuration that it shares. */
static struct snapshot reading(const char *text)
{
	return (struct snapshot){ .config = *config_of(text) };
}

static struct backend_status *status_of(const struct snapshot *snapshot, const char *name, size_t i)
{
	return &config_find(&snapshot->config, name)->backends[i].status;
}

TEST(a_rate_is_an_increase_over_the_time_between)
{
	struct snapshot before = reading(WEB), after = reading(WEB);
	struct rates rates;
	const double *rate;

	*status_of(&before, "web", 0) = (struct backend_status){
		.flows = 10, .placed = 100, .bytes = 1000,
		.evidence = { .refused = 5, .handshakes = { 50 }, .handshake_time = 9000 },
	};
	*status_of(&after, "web", 0) = (struct backend_status){
		.flows = 2, .placed = 120, .bytes = 7000,
		.evidence = { 6, 2, 4, .handshakes = { 54, 6 }, .handshake_time = 11000 },
	};
	*status_of(&after, "web", 1) = (struct backend_status){ .placed = 10, .reply_packets = 8 };
	after.info.counters[RINGLB_COUNT_PLACED] = 30;
	after.info.counters[RINGLB_COUNT_DROP_TTL] = 2;
	after.info.counters[RINGLB_COUNT_DROP_NO_PORT] = 4;

	rates_make(&rates, &before, &after, 2);
	rate = rates.services->rate;
	assert_near(rate[RATE_CONNECTIONS], 15, 1e-9);
	assert_near(rate[RATE_FAILURES], 3.5, 1e-9);
	assert_near(rate[RATE_BYTES], 3000, 1e-9);
	assert_near(rate[RATE_REPLY_PACKETS], 4, 1e-9);
	assert_near(rates_handshake(rate), 200e-6, 1e-9);
	assert_true(isnan(rates_handshake(rates.services->backends[1].rate)));
	assert_near(rates.services->backends[0].share, 0.75, 1e-9);
	assert_near(rates.services->backends[0].ideal, 0.25, 1e-9);
	assert_near(rates.drops, 3, 1e-9);
	assert_string_equal(rates.drop_cause, "drop_no_port");
	rates_free(&rates);
}

TEST(a_rate_does_not_leap_at_a_rename_or_a_reload)
{
	struct snapshot before = reading(ANY("old", "1") ANY("reloaded", "2"));
	struct snapshot after = reading(ANY("new", "1") ANY("reloaded", "2"));
	struct rates rates;

	status_of(&before, "old", 0)->placed = 1000000;
	status_of(&after, "new", 0)->placed = 1000001;
	status_of(&before, "reloaded", 0)->placed = 1000000;
	status_of(&after, "reloaded", 0)->placed = 7;
	rates_make(&rates, &before, &after, 1);
	assert_near(rates.services[0].rate[RATE_CONNECTIONS], 0, 1e-9);
	assert_near(rates.services[1].rate[RATE_CONNECTIONS], 7, 1e-9);
	rates_free(&rates);
}

TEST(rates_put_failing_services_before_busy_ones)
{
	const char *text = ANY("a-idle", "1") ANY("b-busy", "2") ANY("c-failing", "3");
	struct snapshot before = reading(text), after = reading(text);
	struct rates rates;

	status_of(&after, "b-busy", 0)->packets = 1000;
	status_of(&after, "c-failing", 0)->evidence.unsent = 1;
	rates_make(&rates, &before, &after, 1);
	rates_sort(&rates, ORDER_BUSIEST);
	assert_string_equal(rates.services[0].service->name, "c-failing");
	assert_string_equal(rates.services[1].service->name, "b-busy");
	rates_free(&rates);
}
