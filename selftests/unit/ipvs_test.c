// SPDX-License-Identifier: GPL-2.0
/* Importing the rules of ipvsadm. */
#include "import/ipvs.h"
#include "import/weights.h"
#include "unit.h"

#define SERVICE	"-A -t 192.0.2.1:80 "
#define SERVER	"\n-a -t 192.0.2.1:80 -r "

struct imported {
	const char *config;
	const char *notes;	/* "LINE: left out: TEXT", a line each */
	struct error err;
};

static struct imported import_of(const char *rules)
{
	struct imported result = { .config = "", .notes = "" };
	FILE *in = open_bytes(rules, strlen(rules));
	struct import import;

	ipvs_import(in, &import, &result.err);
	fclose(in);
	result.config = text_of_config(&import.config);
	for (size_t i = 0; i < import.count; i++)
		result.notes = format("%s\n%u: %s: %s", result.notes, import.notes[i].line,
				      import.notes[i].loss == LOSS_LEFT_OUT ? "left out" : "differs",
				      import.notes[i].text);
	import_free(&import);
	return result;
}

TEST(ipvs_rules_become_services_in_each_mode)
{
	assert_string_equal(import_of(slurp(fixture_path("sample.ipvs"))).config,
			    "service tcp-203.0.113.1-80 tcp 203.0.113.1:80 vnodes 21\n"
			    "    backend 10.1.0.1:8080 weight 50\n"
			    "    backend 10.1.0.2:8080 weight 150\n\n"
			    "service tcp-203.0.113.1-all tcp 203.0.113.1:1-65535 hash source\n"
			    "    backend 10.1.0.4\n\n"
			    "service tcp-203.0.113.2-443 tcp 203.0.113.2:443 hash source mode dr\n"
			    "    backend 10.1.1.1:443\n"
			    "    backend 10.1.1.2:443 weight 0\n\n"
			    "service udp-2001:db8:f::1-4433 udp [2001:db8:f::1]:4433 mode gue gue-port 5555\n"
			    "    backend 10.1.2.1:4433\n\n"
			    "service udp-203.0.113.3-all udp 203.0.113.3:1-65535 vnodes 512 hash source mode ipip\n"
			    "    backend 2001:db8:e::1 weight 2\n");
}

TEST(ipvs_rules_that_differ_or_are_left_out_are_named_by_line)
{
	static const char *const notes[] = {
		"\n2: differs: scheduler 'mh'",
		"\n4: differs: the connection thresholds (-x 1000 -y 800)",
		"\n5: left out: real server '10.1.0.3:80' uses dr",
		"\n6: left out: backend '203.0.113.2:443' is itself the address",
		"\n7: differs: port 0 becomes the range 1-65535",
		"\n9: differs: persistence (-p 900)",
		"\n9: differs: the persistence netmask (-M 255.255.0.0)",
		"\n12: differs: scheduler 'rr'",
		"\n12: differs: one-packet",
		"\n13: differs: '--tun-remcsum'",
		"\n14: left out: real server '10.1.2.2:4433' uses gue on port 5556",
		"\n15: left out: real server '10.1.2.3:4433' is behind a gre",
		"\n16: differs: port 0",
		"\n16: differs: the persistence engine (--pe sip)",
		"\n18: left out: the fwmark service '7'",
		"\n19: left out: real server '2001:db8:e::2'",
		"\n20: left out: the SCTP service",
	};
	struct imported imported = import_of(slurp(fixture_path("sample.ipvs")));

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++)
		assert_contains(imported.notes, notes[i]);
	assert_null(strstr(imported.notes, "\n3:"));
}

TEST(ipvs_hashes_the_port_only_when_told_to)
{
	assert_contains(import_of(SERVICE "-s mh").config, "hash source");
	assert_contains(import_of(SERVICE "-s sh -b sh-fallback").config, "hash source");
	assert_null(strstr(import_of(SERVICE "-s sh -b flag-2").config, "hash source"));
	assert_null(strstr(import_of(SERVICE "-s wrr").config, "hash source"));
}

TEST(ipvs_rules_may_come_from_a_script)
{
	assert_string_equal(import_of("ipvsadm --add-server -t 192.0.2.1:80 --real-server 10.0.0.1 -m\r\n"
				      "ipvsadm --add-service --tcp-service 192.0.2.1:80 -p -s rr").config,
			    "service tcp-192.0.2.1-80 tcp 192.0.2.1:80 hash source\n"
			    "    backend 10.0.0.1\n");
}

TEST(what_ipvsadm_could_not_have_saved_is_refused)
{
	static const struct {
		const char *rules;
		unsigned int line;
		const char *sentence;
	} rows[] = {
		{ "IP Virtual Server version 1.2.1", 1, "'IP' does not start a rule" },
		{ "-A -t www.example.com:http", 1, "'ipvsadm -Sn'" },
		{ "-A -t 192.0.2.1:http", 1, "'ipvsadm -Sn'" },
		{ "-A -s rr", 1, "names no service" },
		{ SERVICE "-u 192.0.2.1:80", 1, "two services" },
		{ SERVICE "-w 1", 1, "'-w' is not an option" },
		{ SERVICE "--frobnicate", 1, "'--frobnicate'" },
		{ SERVICE "\n" SERVICE, 2, "line 1 already adds" },
		{ SERVER "10.0.0.1:80", 2, "no '-A' rule" },
		{ SERVICE "\n-a -t 192.0.2.1:80", 2, "no real server" },
		{ SERVICE SERVER "10.0.0.1:80 -w heavy", 2, "'heavy'" },
		{ SERVICE SERVER "10.0.0.1:80" SERVER "10.0.0.1:80", 3, "already has backend" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct imported imported = import_of(rows[i].rules);

		assert_contains(imported.err.text, rows[i].sentence);
		assert_int_equal(imported.err.line, rows[i].line);
		assert_string_equal(imported.config, "");
	}
}

TEST(large_weights_are_divided_and_say_so)
{
	struct imported imported = import_of(SERVICE SERVER "10.0.0.1 -w 30000"
					     SERVER "10.0.0.2 -w 90000");

	assert_contains(imported.config, "backend 10.0.0.1\n    backend 10.0.0.2 weight 3\n");
	assert_contains(imported.notes, "their ratios are the same");
}

static void check_fit(const u32 *given, size_t count)
{
	u32 *fitted = memcpy(keep(allocate(count, sizeof(u32))), given, count * sizeof(u32));
	double sum_given = 0, sum_fitted = 0;
	u32 vnodes;
	enum fit fit = weights_fit(fitted, count, &vnodes);

	for (size_t i = 0; i < count; i++) {
		assert_int_equal(!fitted[i], !given[i]);
		assert_true(fitted[i] <= RINGLB_MAX_WEIGHT);
		sum_given += given[i];
		sum_fitted += fitted[i];
	}
	assert_true(vnodes >= 1);
	assert_true(sum_fitted * vnodes <= (1 << 18) || sum_fitted * vnodes <= 1024.0 * (double)count);
	for (size_t i = 0; sum_given && i < count; i++)
		assert_near(fitted[i] / sum_fitted, given[i] / sum_given,
			    fit == FIT_ROUNDED ? 1e-3 : 1e-12);
}

TEST(any_weights_keep_their_ratios_on_a_small_ring)
{
	for (int round = 0; round < 2000; round++) {
		u32 count = 1 + random_below(round % 10 ? 8 : 400), bits = 1 + random_below(24);
		u32 factor = random_below(2) ? 1 : 100, given[400];

		for (u32 i = 0; i < count; i++)
			given[i] = factor * random_below(1U << bits);
		check_fit(given, count);
	}
}
