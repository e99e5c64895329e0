// SPDX-License-Identifier: GPL-2.0
/* Importing the rules of ipvsadm. */
#include "import/ipvs.h"
#include "import/weights.h"
#include "imported.h"

#define SERVICE	"-A -t 192.0.2.1:80 "
#define SERVER	"\n-a -t 192.0.2.1:80 -r "

static struct imported import_of(const char *rules)
{
	FILE *in = open_bytes(rules, strlen(rules));
	struct error err = {};
	struct import import;

	ipvs_import(in, &import, &err);
	fclose(in);
	return imported_of(&import, &err);
}

TEST(ipvs_rules_become_services_in_each_mode)
{
	assert_string_equal(import_of(slurp(fixture_path("sample.ipvs"))).config,
			    "service fwmark-7-ipv6 fwmark 7 mode dr\n"
			    "    backend 2001:db8:e::2\n\n"
			    "service sctp-203.0.113.4-2905 sctp 203.0.113.4:2905\n"
			    "    backend 10.1.3.1:2905\n\n"
			    "service tcp-203.0.113.1-80 tcp 203.0.113.1:80 vnodes 21\n"
			    "    backend 10.1.0.1:8080 weight 50\n"
			    "    backend 10.1.0.2:8080 weight 150 max-flows 1000\n\n"
			    "service tcp-203.0.113.1-all tcp 203.0.113.1:1-65535 bound 1 persist 1m\n"
			    "    backend 10.1.0.4\n\n"
			    "service tcp-203.0.113.2-443 tcp 203.0.113.2:443 hash source mode dr persist 15m "
			    "source-prefix 16\n"
			    "    backend 10.1.1.1:443 id 10.1.1.1\n"
			    "    backend 10.1.1.2:443 weight 0 id 10.1.1.2\n\n"
			    "service udp-2001:db8:f::1-4433 udp [2001:db8:f::1]:4433 mode gue gue-port 5555 "
			    "one-packet on\n"
			    "    backend 10.1.2.1:4433\n\n"
			    "service udp-203.0.113.3-all udp 203.0.113.3:1-65535 vnodes 512 bound 1 mode ipip persist"
			    " 30s\n"
			    "    backend 2001:db8:e::1 weight 2\n");
}

TEST(ipvs_rules_that_differ_or_are_left_out_are_named_by_line)
{
	static const char *const notes[] = {
		"\n2: differs: scheduler 'mh'",
		"\n2: differs: an idle tcp flow is forgotten after 3h, where IPVS's timeout is 15m",
		"\n4: differs: the lower threshold of 800",
		"\n5: left out: real server '10.1.0.3:80' uses dr",
		"\n6: left out: backend '203.0.113.2:443' is itself the address",
		"\n12: differs: scheduler 'rr'",
		"\n12: differs: an idle udp flow is forgotten after 1m, where IPVS's timeout is 5m",
		"\n13: differs: the tunnel's checksum",
		"\n14: left out: real server '10.1.2.2:4433' uses gue on port 5556",
		"\n15: left out: real server '10.1.2.3:4433' is behind a gre",
		"\n16: differs: the persistence engine 'sip'",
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

TEST(ipvs_schedulers_become_a_bound_or_backups)
{
	static const char *const least[] = { "lc", "wlc", "sed", "nq" };

	for (size_t i = 0; i < ARRAY_SIZE(least); i++)
		assert_contains(import_of(format(SERVICE "-s %s", least[i])).config, " bound 1\n");
	assert_contains(import_of(SERVICE "-s fo" SERVER "10.0.0.3 -w 2" SERVER "10.0.0.2 -w 2"
				  SERVER "10.0.0.1").config,
			"10.0.0.1 backup on\n    backend 10.0.0.2 weight 2\n    backend 10.0.0.3 weight 2 backup on\n");
}

TEST(ipvs_source_hashing_keeps_a_client_on_one_host_across_ports)
{
	const char *rules = "";
	struct config *config;

	for (int port = 80; port <= 81; port++) {
		rules = format("%s-A -t 192.0.2.1:%d -s sh\n", rules, port);
		for (int host = 1; host <= 3; host++)
			rules = format("%s-a -t 192.0.2.1:%d -r 10.0.0.%d:80%d -m\n", rules, port, host, port);
	}
	config = config_of(import_of(rules).config);
	assert_int_equal(config->services[1].count, 3);
	for (size_t i = 0; i < 3; i++)
		assert_string_equal(backend_identity(&config->services[0].backends[i]).s,
				    backend_identity(&config->services[1].backends[i]).s);
}

TEST(ipvs_masks_names_helpers_and_local_nodes_are_carried_or_noted)
{
	static const char *const rows[][3] = {
		{ "-A -t [2001:db8::1]:https -p 90 -M 56", "[2001:db8::1]:443 ", "" },
		{ "-A -t [2001:db8::1]:443 -p 90 -M 56", " source-prefix 32,56", "" },
		{ SERVICE "-s rr -p 90 -M 255.0.255.0", ":80 persist 90s\n", "is not a prefix" },
		{ SERVICE "-s rr -p 2678400", ":80 persist 7d\n", "is cut to the limit" },
		{ SERVICE "-s rr -o", ":80\n", "one-packet scheduling is dropped" },
		{ "-A -u 192.0.2.1:53 -s wlc -o", ":53 one-packet on\n", "spread by weight" },
		{ "-A -f 1 -p\n-a -f 1 -r 10.0.0.1:80 -m", "backend 10.0.0.1\n", "the port of '10.0.0.1:80' is dropped" },
		{ "-A -f 1\n-a -f 1 -r 10.0.0.1:80 -m", "backend 10.0.0.1:80\n", "" },
		{ SERVICE "-s fo" SERVER "10.0.0.1 -x 5", "max-flows 5", "does not spill" },
		{ "-A -t 192.0.2.1:ftp", ":21 ", "there is no FTP helper" },
		{ SERVICE SERVER "127.0.0.1:http -g" SERVER "10.0.0.1:80 -m", "10.0.0.1:80\n    backend 127.0.0.1:80\n", "other hosts reach it too" },
		{ SERVICE SERVER "127.0.0.1:80 -m" SERVER "10.0.0.1:80 -g", "dr\n    backend 10.0.0.1:80\n    backend 127.0.0.1:80\n", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		assert_contains(import_of(rows[i][0]).config, rows[i][1]);
		assert_contains(import_of(rows[i][0]).notes, rows[i][2]);
	}
}

TEST(ipvs_rules_may_come_from_a_script)
{
	assert_string_equal(import_of("ipvsadm --add-server -t 192.0.2.1:80 --real-server 10.0.0.1 -m\r\n"
				      "ipvsadm --add-service --tcp-service 192.0.2.1:80 -p -s rr").config,
			    "service tcp-192.0.2.1-80 tcp 192.0.2.1:80 persist 5m\n"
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
		{ "-A -t 192.0.2.1:no-such-port", 1, "not in /etc/services" },
		{ "-A -s rr", 1, "names no service" },
		{ SERVICE "-u 192.0.2.1:80", 1, "two services" },
		{ SERVICE "-w 1", 1, "'-w' is not an option" },
		{ SERVICE "--frobnicate", 1, "'--frobnicate'" },
		{ SERVICE "\n" SERVICE, 2, "line 1 already adds" },
		{ SERVER "10.0.0.1:80", 2, "no '-A' rule" },
		{ SERVICE "\n-a -t 192.0.2.1:80", 2, "no real server" },
		{ SERVICE SERVER "10.0.0.1:80 -w heavy", 2, "'heavy'" },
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
