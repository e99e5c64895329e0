// SPDX-License-Identifier: GPL-2.0
/* Importing a keepalived.conf. */
#include <sys/stat.h>
#include <unistd.h>

#include "import/keepalived.h"
#include "imported.h"

#define VIRTUAL		"virtual_server 192.0.2.1 80 {\n"
#define REAL(n, body)	"real_server 10.0.0." #n " 80 {\n" body "\n}\n"
#define URL(body)	"HTTP_GET {\nurl {\n" body "\n}\n}"
#define PLAIN		"service tcp-192.0.2.1-80 tcp 192.0.2.1:80 bound 1\n    backend 10.0.0.1:80\n"
#define TIMING		" interval 1m rise 1 fall 2 check-timeout 5s"

static struct imported import_at(const char *path, const char *text)
{
	struct keepalived_file file = { open_bytes(text, strlen(text)), path, "this" };
	struct error err = {};
	struct import import;

	keepalived_import(&file, &import, &err);
	fclose(file.in);
	return imported_of(&import, &err);
}

static struct imported import_of(const char *text)
{
	return import_at(NULL, text);
}

/* The words from 'check' on, of the first service. */
static const char *check_of(struct imported imported)
{
	const char *words = strstr(imported.config, " check ") ?: " ";

	assert_string_equal(imported.err.text, "");
	return format("%.*s", (int)strcspn(words + 1, "\n"), words + 1);
}

TEST(a_keepalived_file_becomes_services)
{
	assert_string_equal(import_of(slurp(fixture_path("sample.keepalived"))).config,
			    "service fwmark-7-ipv6 fwmark 7 vnodes 256 hash source mode gue gue-port 5555 all-down "
			    "refuse check dns example.org interval 1m rise 1 fall 4 check-port 53 check-timeout 5s\n"
			    "    backend 2001:db8:e::1 weight 4\n\n"
			    "service tcp-203.0.113.1-443 tcp 203.0.113.1:443 bound 1 mode dr all-down backup on-down "
			    "reset persist 10m source-prefix 24 check https /up interval 2500ms rise 1 fall 3 "
			    "check-timeout 5s check-host shop.example check-status 200,204-206 check-expect "
			    "hex:616c6c2069732077656c6c2e\n"
			    "    backend 10.1.0.1:443 max-flows 500\n"
			    "    backend 10.1.0.2:443 max-flows 500\n"
			    "    backend 10.1.0.9:443 backup on\n\n"
			    "service udp-2001:db8:f::2_127-53 udp [2001:db8:f::2]/127:53 vnodes 256 hash source "
			    "idle-timeout 20s mode gue gue-port 5555 all-down refuse check dns example.org interval "
			    "1m rise 1 fall 4 check-timeout 5s\n"
			    "    backend [2001:db8:e::1]:53 weight 4 id 2001:db8:e::1\n\n"
			    "service udp-2001:db8:f::4-53 udp [2001:db8:f::4]:53 vnodes 256 hash source idle-timeout "
			    "20s mode gue gue-port 5555 all-down refuse check dns example.org interval 1m rise 1 fall"
			    " 4 check-timeout 5s\n"
			    "    backend [2001:db8:e::1]:53 weight 4 id 2001:db8:e::1\n");
}

TEST(keepalived_directives_that_are_not_carried_over_are_named_by_line)
{
	static const char *const notes[] = {
		"\n2: keep: 'global_defs'",
		"\n4: left out: 'lvs_sync_daemon'",
		"\n6: keep: 'vrrp_instance' front",
		"\n10: differs: an idle tcp flow",
		"\n12: differs: scheduler 'wlc' becomes 'bound 1'",
		"\n17: left out: 'quorum'",
		"\n36: differs: an idle udp flow is forgotten after 1m, where IPVS's timeout is 20s",
		"\n41: differs: scheduler 'mh'",
		"\n44: differs: the port of '[2001:db8:e::1]:53' is dropped",
		"\n46: left out: '@other'",
		"\n47: differs: 'DNS_CHECK' becomes a query for an A record",
		"\n48: left out: 'PING_CHECK' is one too many",
	};
	const char *rest = import_of(slurp(fixture_path("sample.keepalived"))).notes;

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		assert_string_equal(format("%.*s", (int)strlen(notes[i]), rest), notes[i]);
		rest = strchrnul(rest + 1, '\n');
	}
	assert_string_equal(rest, "");
}

TEST(keepalived_files_are_read_as_people_write_them)
{
	static const char *const files[] = {
		"\xef\xbb\xbfvirtual_server 192.0.2.1 80 {\r\n real_server 10.0.0.1 80 {\r\n }\r\n}",
		"virtual_server 192.0.2.1 80\n\n{\nreal_server 10.0.0.1 80\n{\n}\n}\n",
		"virtual_server\xc2\xa0" "192.0.2.1\t80{ real_server 10.0.0.1 80{}}",
		VIRTUAL "! it's \xb8\xba\xd4\xd8 {\nprotocol tcp#}\n" REAL(1, "weight 1! 5") "} # }",
		VIRTUAL REAL(1, "weight 7\nweight \"1\"") "persistence_timeout 0\n}\n}\n",
		"$A=1\n$B=10.0.0.${A}\n$V=virtual_server\n$V 192.0.2.${A} 80 {\nreal_server $B 80 {\n}\n}",
		VIRTUAL "@this real_server 10.0.0.1 80 {\n@^this real_server 10.0.0.2 80 {\n}\n}",
		"@thi $N=2\n@^that $N=1\n@thistle $N=3\n" VIRTUAL "real_server 10.0.0.$N 80\n}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		assert_string_equal(import_of(files[i]).config, PLAIN);
}

static const char *backends_of(const char *loop)
{
	struct imported imported = import_of(format("$LAST=3\n" VIRTUAL "%s\n}", loop));
	const char *list = "";
	struct service *service;

	assert_string_equal(imported.err.text, "");
	service = service_of(imported.config);
	for_each_backend(backend, service)
		list = format("%s %s", list, endpoint_text(&backend->at).s + strlen("10.0."));
	return list;
}

TEST(keepalived_loops_repeat_their_line)
{
	assert_string_equal(backends_of("~SEQ(N, ${LAST}) real_server 10.0.0.$N"), " 0.1 0.2 0.3");
	assert_string_equal(backends_of("~SEQ(N, 9, -4, 2) real_server 10.0.0.$N"), " 0.5 0.9");
	assert_string_equal(backends_of("~SEQx(N, 0x11, 0x10) real_server 10.0.0.$N"), " 0.10 0.11");
	assert_string_equal(backends_of("~LST({A, P}, {1,81},{2,82}) ~LST(B, 5, 7) real_server 10.0.${A}.$B $P"),
			    " 1.5:81 1.7:81 2.5:82 2.7:82");
}

TEST(a_groups_ranges_become_the_prefixes_that_cover_them)
{
	const char *config = import_of("virtual_server group all { protocol SCTP }\n"
				       "virtual_server_group all {\n192.0.2.255-192.0.3.4 80\n"
				       "198.51.100.9/29\n2001:db8::e-11 80\nfwmark 3 inet6\n}").config;
	const struct config *parsed = config_of(config);
	const char *list = "";

	for_each_service(service, parsed)
		list = format("%s %s", list, service->name);
	assert_string_equal(list, " fwmark-3-ipv6 sctp-192.0.2.255-80 sctp-192.0.3.0_30-80 sctp-192.0.3.4-80"
			    " sctp-198.51.100.8_29-all sctp-2001:db8::10_127-80 sctp-2001:db8::e_127-80");
	assert_contains(config, " sctp 198.51.100.8/29:1-65535");
}

TEST(each_checker_becomes_the_nearest_check)
{
	static const struct {
		const char *checker, *check, *note;
	} rows[] = {
		{ "TCP_CHECK {\nconnect_port 81\nretry 4\nconnect_timeout 0.5\ndelay_loop 3\n}",
		  "check tcp interval 3s rise 1 fall 5 check-port 81 check-timeout 500ms", "waited 1s to retry" },
		{ "TCP_CHECK {\nconnect_ip 10.0.0.1\nconnect_port 80\nnb_get_retry 9\n}",
		  "check tcp" TIMING, "6: left out: 'nb_get_retry'" },
		{ "TCP_CHECK {\nconnect_ip 10.9.9.9\n}", "", "3: left out: 'TCP_CHECK' tests another address" },
		{ URL("path /a\ndigest 00ff"), "check http /a" TIMING " check-status 200-299",
		  "6: left out: 'digest'" },
		{ URL("path /a\nregex ^ok\nstatus_code 200\nstatus_code 302"),
		  "check http /a" TIMING " check-status 200,302", "6: left out: 'regex'" },
		{ URL("path /a\nregex down\nregex_no_match\nstatus_code 100-399"),
		  "check http /a" TIMING " check-status 200-599", "any status passes" },
		{ URL("path /a\nregex \"#1\\x21\"\nstatus_code 200-399\n}\nurl {\npath /b"),
		  "check http /a" TIMING " check-expect hex:233121", "9: left out: 'url'" },
		{ URL("path \"/a b\""), "check tcp" TIMING, "'HTTP_GET' becomes 'check tcp'" },
		{ "SMTP_CHECK { helo_name me }", "check tcp" TIMING " check-expect 220", "no HELO" },
		{ "DNS_CHECK { type MX }", "check dns . interval 1m rise 1 fall 4 check-timeout 5s",
		  "'type' becomes a query for an A record" },
		{ "UDP_CHECK {\npayload Ab12f 3\nrequire_reply 6f6bxx21\n}",
		  "check udp send hex:ab120f03 expect ok" TIMING, "first 2 bytes" },
		{ "UDP_CHECK { payload 00 }", "check ping" TIMING, "a closed port passes" },
		{ "MISC_CHECK {\nmisc_path \"/opt/is-up.sh -v /x\"\nmisc_timeout 7\nmisc_dynamic\n}",
		  "check exec is-up.sh interval 1m rise 1 fall 1 check-timeout 7s", "6: left out: 'misc_dynamic'" },
		{ "BFD_CHECK { name link }", "check external", "health up|down" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct imported imported = import_of(format(VIRTUAL REAL(1, "%s") "}", rows[i].checker));

		assert_string_equal(check_of(imported), rows[i].check);
		assert_contains(imported.notes, rows[i].note);
	}
}

TEST(servers_with_different_checkers_get_the_check_that_all_pass)
{
	static const struct {
		const char *servers, *check, *note;
	} rows[] = {
		{ REAL(1, URL("path /a")) REAL(2, URL("path /b")), "check tcp" TIMING, "10: differs: 'HTTP_GET' is not like the one on line 3" },
		{ REAL(1, URL("path /a\nregex one\nstatus_code 200")) REAL(2, URL("path /a\nregex two")),
		  "check http /a" TIMING " check-status 200-599", "is not like" },
		{ REAL(1, "TCP_CHECK { connect_port 81 }") REAL(2, "TCP_CHECK { connect_port 82 }"),
		  "check tcp" TIMING, "is not like" },
		{ REAL(1, "TCP_CHECK {}") "real_server 10.0.0.2 81 { TCP_CHECK { connect_port 80 } }\n",
		  "check tcp interval 1m rise 1 fall 2 check-port 80 check-timeout 5s", "" },
		{ REAL(1, URL("path /a")) "real_server 10.0.0.2 81 {\n" URL("path /a") "}\n",
		  "check http /a" TIMING " check-status 200-299", "" },
		{ "protocol UDP\n" REAL(1, "PING_CHECK {}") REAL(2, "DNS_CHECK {}"), "check ping" TIMING, "is not like" },
		{ REAL(1, "") REAL(2, "TCP_CHECK {}"), "check tcp" TIMING, "2: differs: 'real_server' has no checker" },
		/* The packets keep port 80, but the check went to the server's. */
		{ "lb_kind DR\nreal_server 10.0.0.2 81 { TCP_CHECK {} }\n",
		  "check tcp interval 1m rise 1 fall 2 check-port 81 check-timeout 5s", "the port of '10.0.0.2:81' is dropped" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct imported imported = import_of(format(VIRTUAL "%s}", rows[i].servers));

		assert_string_equal(check_of(imported), rows[i].check);
		assert_contains(imported.notes, rows[i].note);
		assert_true(*rows[i].note || !strstr(imported.notes, "is not like"));
	}
}

TEST(a_mark_is_checked_on_a_port_or_else_pinged)
{
	assert_contains(check_of(import_of("virtual_server fwmark 1 {\nlb_kind DR\n" REAL(1, "TCP_CHECK") "}")),
			"check tcp interval 1m rise 1 fall 2 check-port 80");
	assert_string_equal(check_of(import_of("virtual_server fwmark 1 { real_server 10.0.0.1 { TCP_CHECK } }")),
			    "check ping" TIMING);
}

TEST(a_sorry_server_does_not_join_the_standbys_of_fo)
{
	struct imported imported = import_of(VIRTUAL "lb_algo fo\nsorry_server 10.0.0.9 80\n"
					     REAL(1, "TCP_CHECK") REAL(2, "TCP_CHECK") "}");

	assert_contains(imported.notes, "3: left out: the sorry server");
	assert_contains(imported.config, "all-down refuse");
	assert_null(strstr(imported.config, "10.0.0.9"));
}

TEST(what_keepalived_would_pass_over_is_left_out_by_line)
{
	static const char *const rows[][2] = {
		{ VIRTUAL REAL(1, "") "}\n" VIRTUAL REAL(2, "") "}", "6: left out: line 1 has this service already" },
		{ VIRTUAL REAL(1, "") REAL(1, "weight 5") "}", "5: left out: server '10.0.0.1:80' is in the service already" },
		{ VIRTUAL REAL(1, "") "}\n" REAL(2, ""), "6: left out: 'real_server' is not directly in" },
		{ VIRTUAL REAL(1, "weight 1 uthreshold 5") "}", "3: differs: 'weight' takes one value" },
		{ VIRTUAL REAL(1, "wieght 5") "}", "3: left out: 'wieght' is not a keyword" },
		{ VIRTUAL REAL(1, "\"a\\nservice\"") "}", "3: left out: 'a\\x0aservice'" },
		{ VIRTUAL REAL(1, "") "}\nvirtual_server group none {\n}", "'none' is missing or empty" },
		{ VIRTUAL REAL(1, "") "real_server 192.0.2.1 80\n}", "5: left out: backend '192.0.2.1:80' is itself" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		assert_string_equal(import_of(rows[i][0]).config, PLAIN);
		assert_contains(import_of(rows[i][0]).notes, rows[i][1]);
	}
}

TEST(a_broken_keepalived_file_is_refused_by_line)
{
	static const struct {
		const char *text;
		unsigned int line;
		const char *sentence;
	} rows[] = {
		{ "\n" VIRTUAL REAL(1, ""), 2, "'virtual_server' is never closed" },
		{ VIRTUAL "{\n}", 2, "follows no keyword" },
		{ "virtual_server vip 80 {\n}", 1, "'vip' is not an address" },
		{ "virtual_server 192.0.2.1 65536 {\n}", 1, "'65536' is not a port" },
		{ "virtual_server 192.0.2.9-3 80 {\n}", 1, "does not end a range" },
		{ VIRTUAL REAL(1, "weight heavy") "}", 3, "weight 'heavy'" },
		{ VIRTUAL "lb_kind FULLNAT\n}", 2, "'FULLNAT'" },
		{ VIRTUAL "delay_loop 1,5\n" REAL(1, "TCP_CHECK") "}", 2, "'1,5' is not a time" },
		{ "$A=x${A}\n$A", 2, "refer to itself" },
		{ "include {a,b,c,d,e,f,g}{a,b,c,d,e,f,g,h}", 1, "more commas" },
		{ "~SEQ(N, 1, 0, 5) x", 1, "is not a loop" },
		{ "~SEQ(A, 99999) ~SEQ(B, 99999)", 1, "past the limit" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct imported imported = import_of(rows[i].text);

		assert_contains(imported.err.text, rows[i].sentence);
		assert_int_equal(imported.err.line, rows[i].line);
	}
}

static const char *write_file(const char *folder, const char *name, const char *text)
{
	const char *path = format("%s/%s", folder, name);
	FILE *out = must(fopen(path, "w"));

	fputs(text, out);
	fclose(out);
	return path;
}

TEST(includes_are_found_beside_the_file_that_names_them)
{
	const char *top = mkdtemp(format("/tmp/ringlb-[unit]-XXXXXX")), *sub = format("%s/conf.d", top);
	const char *path = format("%s/keepalived.conf", top), *web, *pool;
	struct imported good, bad, endless, missing;

	assert_int_equal(mkdir(sub, 0700), 0);
	web = write_file(sub, "web.conf", VIRTUAL "include \"my pool\"\n}");
	pool = write_file(sub, "my pool", REAL(1, "\nwarmup 1"));
	good = import_at(path, "include {conf.d,other}/*.conf ! all\ninclude gone.conf");
	missing = import_at(path, "includea gone.conf");
	write_file(sub, "my pool", REAL(1, "weight x"));
	bad = import_at(path, "include conf.d/web.conf");
	write_file(sub, "my pool", "\ninclude my*");
	endless = import_at(path, "include conf.d/web.conf");
	assert_int_equal(unlink(web) | unlink(pool) | rmdir(sub) | rmdir(top), 0);

	assert_string_equal(good.config, PLAIN);
	assert_contains(good.notes, format("\n%s:3: left out: 'warmup'", pool));
	assert_contains(good.notes, "\n2: left out: 'include': no file matches");
	assert_contains(missing.err.text, "no file matches");
	assert_string_equal(format("%s:%u", bad.err.file, bad.err.line), format("%s:2", pool));
	assert_string_equal(format("%s:%u", endless.err.file, endless.err.line), format("%s:2", pool));
	assert_contains(endless.err.text, "refer to itself");
}
