// SPDX-License-Identifier: GPL-2.0
/* Reading and writing configuration files. */
#include "model/grammar.h"
#include "syntax/lines.h"
#include "unit.h"

#define WEB	"service web tcp 192.0.2.1:80 "
#define BACKEND	WEB "\nbackend "

struct refusal {
	const char *text;
	unsigned int line;
	const char *fault;
	const char *mend;
};

static struct error error_of(const void *bytes, size_t size)
{
	FILE *in = open_bytes(bytes, size);
	struct error err = { .text = "accepted" };
	struct config config;

	if (config_read(in, &config, &err))
		assert_int_equal(config.count, 0);
	config_free(&config);
	fclose(in);
	return err;
}

static void assert_refused(const struct refusal *row, size_t count)
{
	for (; count--; row++) {
		struct error err = error_of(row->text, strlen(row->text));

		assert_contains(err.text, row->fault);
		assert_contains(err.text, row->mend);
		assert_int_equal(err.line, row->line);
		assert_int_equal(err.status, STATUS_MISTAKE);
	}
}

static const char *saved_sample(void)
{
	return strstr(slurp(fixture_path("sample.conf")), "max-flows");
}

TEST(a_saved_file_is_written_back_as_it_was)
{
	assert_string_equal(text_of_config(config_of(saved_sample())), saved_sample());
}

TEST(values_are_read_into_the_right_fields)
{
	const struct config *config = config_of(saved_sample());
	const struct options *web = &config_find(config, "web")->options;
	const struct check *udp = &config_find(config, "cache")->options.check;

	assert_int_equal(config->limits.max_ring_memory, 512 << 20);
	assert_int_equal(web->bound, 1250);
	assert_int_equal(web->slow_start_ms, 90000);
	assert_int_equal(web->idle_ms, 3 * 3600 * 1000);
	assert_int_equal(web->adopt, RINGLB_ADOPT_PROBE);
	assert_string_equal(web->check.method.request.data, "/healthz?full=1");
	assert_int_equal(udp->method.request.length, 3);
	assert_memory_equal(udp->method.request.data, "\0\xff#", 3);
	assert_true(udp->interval == 500 && udp->timeout == 250 && udp->rise == 1 && udp->fall == 5);
	assert_int_equal(config_find(config, "ftp")->match.range[0].last, 30099);
}

TEST(files_as_people_save_them_read_like_a_clean_one)
{
	static const char clean[] = "service Web tcp [2001:db8::a]:80 mark 16 slow-start 1m\n"
				    "    backend 2001:db8::b weight 2 id A\n";
	static const char *const files[] = {
		"service Web tcp [2001:db8::a]:80 mark 16 slow-start 1m\r\nbackend 2001:db8::b weight 2 id A\r\n",
		"# old Mac\rservice Web tcp [2001:db8::a]:80 mark 16 slow-start 1m\rbackend 2001:db8::b weight 2 id A",
		"\xef\xbb\xbfservice\tWeb tcp\xc2\xa0[2001:db8::a]:80 slow-start 60s mark 0x10 \t\n\n\n\tbackend [2001:db8::b] id A weight 2 ",
		"SERVICE Web TCP [2001:DB8::A]:80 Mark 16 SLOW-START 1M Bound OFF\nBackend 2001:db8:0::B WEIGHT 2 ID A",
		"# \xe8\xb2\xa0\xe8\x8d\xb7 caf\xe9\nservice Web tcp [2001:db8::a]:80 mark 16 slow-start 1m#x\nbackend 2001:db8::b weight 2 id A # weight 3",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		assert_string_equal(text_of_config(config_of(files[i])), clean);
}

TEST(a_bad_word_is_named_with_its_line_and_its_mend)
{
	static const struct refusal rows[] = {
		{ "\r\n\r\nservise a", 3, "'servise'", "did you mean 'service'?" },
		{ "backend 10.0.0.1", 1, "'backend'", "put a 'service' line" },
		{ "-A -t 192.0.2.1:80", 1, "'-A'", "import ipvs" },
		{ "virtual_server 192.0.2.1 80 {", 1, "keepalived's", "import keepalived" },
		{ "service", 1, "'service'", "a service's name" },
		{ "service tcp 192.0.2.1:80", 1, "no name", "before 'tcp'" },
		{ "service a dccp 192.0.2.1:80", 1, "'dccp'", "sctp or fwmark" },
		{ "service a tcp 192.0.2.1", 1, "'192.0.2.1'", "ADDRESS:PORT" },
		{ "service a tcp 2001:db8::1:80", 1, "'2001:db8::1:80'", "[ADDRESS]:PORT" },
		{ "service a tcp 192.0.2.1:0", 1, "'192.0.2.1:0'", "from 1 to 65535" },
		{ "service a tcp 192.0.2.1:65536", 1, "'192.0.2.1:65536'", "from 1 to 65535" },
		{ "service a tcp 192.0.2.1:90-80", 1, "backwards", "80-90" },
		{ "service a\x1b[0m tcp 192.0.2.1:80", 1, "'a\\x1b[0m'", "control character" },
		{ "service caf\xe9 tcp 192.0.2.1:80", 1, "'caf\\xe9'", "UTF-8" },
		{ "service \xc0\xaf tcp 192.0.2.1:80", 1, "'\\xc0\\xaf'", "UTF-8" },
		{ "service \xed\xa0\x80 tcp 192.0.2.1:80", 1, "'\\xed\\xa0\\x80'", "UTF-8" },
		{ WEB "bound 1,25", 1, "'1,25' has a comma", "1.25" },
		{ WEB "bound 0.9", 1, "'0.9'", "from 1 to 100" },
		{ WEB "bound 1.0005", 1, "'1.0005'", "three decimals" },
		{ WEB "vnode 5", 1, "'vnode'", "did you mean 'vnodes'?" },
		{ WEB "vnodes", 1, "'vnodes'", "a number" },
		{ WEB "vnodes 0", 1, "vnodes '0'", "from 1 to 16777216" },
		{ WEB "mark 1 mark 2", 1, "'mark' is given twice", "keep one" },
		{ WEB "mark 010", 1, "'010'", "leading zero" },
		{ WEB "seed 18446744073709551617", 1, "out of range", "4294967295" },
		{ WEB "seed random", 1, "'random'", "give a number" },
		{ WEB "fastpath yes", 1, "'yes'", "off, on or auto" },
		{ WEB "idle-timeout 30", 1, "'30'", "30s" },
		{ WEB "slow-start 1.5s", 1, "'1.5s'", "whole number" },
		{ WEB "slow-start 8d", 1, "'8d'", "to 7d" },
		{ WEB "snat 10.0.0.1-5", 1, "'10.0.0.1-5'", "10.0.0.8-10.0.0.15" },
		{ WEB "interval 2s", 1, "'interval'", "check tcp" },
		{ WEB "check http interval 2s", 1, "'interval' is not a path", "/healthz" },
		{ WEB "check udp", 1, "'check udp'", "send TEXT" },
		{ WEB "check udp send hex:abc", 1, "'hex:abc'", "two digits" },
		{ WEB "check udp send \"a b\"", 1, "quote", "hex:" },
		{ BACKEND "10.2.14", 2, "'10.2.14'", "four numbers" },
		{ BACKEND "10.2.0.014", 2, "'10.2.0.014'", "no leading zeros" },
		{ BACKEND "10.0.0.0/24", 2, "'10.0.0.0/24'", "no prefix length" },
		{ BACKEND "example.com:80", 2, "'example.com:80'", "not looked up" },
		{ BACKEND "[10.0.0.1]:80", 2, "'[10.0.0.1]:80'", "IPv6" },
		{ BACKEND "10.0.0.1:80-81", 2, "range of ports", "give one port" },
		{ BACKEND "10.0.0.1 weight -1", 2, "'-1' is negative", "from 0 to 65535" },
		{ BACKEND "10.0.0.1 weight 65536", 2, "'65536'", "from 0 to 65535" },
		{ BACKEND "10.0.0.1 id web#1", 2, "'web' runs into a '#'", "a blank" },
		{ "max-flows 2,000", 1, "'2,000' has a comma", "give a number" },
		{ "max-flows 5 6", 1, "'6'", "remove it" },
		{ "max-flows 5\nmax-flows 6", 2, "'max-flows' is given twice", "keep one" },
		{ "max-ring-memory 1.5G", 1, "'1.5G'", "512M" },
	};

	assert_refused(rows, ARRAY_SIZE(rows));
}

TEST(a_broken_rule_is_named_with_its_line_and_its_mend)
{
	static const struct refusal rows[] = {
		{ WEB "\nservice web udp 192.0.2.1:80", 2, "'web', on line 1", "another name" },
		{ WEB "\nservice a tcp 192.0.2.1:80", 2, "overlaps service 'web'", "other ports" },
		{ "service a tcp 192.0.2.1:1-99\nservice b tcp 192.0.2.1:99-100", 2, "overlaps service 'a'", "line 1" },
		{ BACKEND "10.0.0.1\n\nbackend 10.0.0.1", 4, "'10.0.0.1', on line 2", "keep one" },
		{ BACKEND "10.0.0.2 id a\nbackend 10.0.0.1 id a", 3, "identity 'a'", "another id" },
		{ BACKEND "10.0.0.1\nbackend 10.0.0.2 id 10.0.0.1", 3, "identity '10.0.0.1'", "id" },
		{ BACKEND "2001:db8::1", 2, "'2001:db8::1' is IPv6", "give an IPv4" },
		{ WEB "mode dr\nbackend 2001:db8::1", 2, "is IPv6", "give an IPv4" },
		{ WEB "mode dr\nbackend 10.0.0.1:81", 2, "'10.0.0.1:81'", "leave the port out" },
		{ "service a tcp 192.0.2.1:1-2 mode gue\nbackend 10.0.0.1:1", 2, "gue", "port out" },
		{ WEB "mode ipip snat hairpin", 1, "'snat' needs", "mode nat" },
		{ WEB "mode dr exclusive-backends on", 1, "'exclusive-backends' needs", "mode nat" },
		{ WEB "mode dr adopt probe", 1, "'adopt probe' needs", "mode nat" },
		{ "service a udp 192.0.2.1:1 adopt probe", 1, "only for tcp", "adopt hash" },
		{ WEB "adopt probe snat masquerade", 1, "'adopt probe'", "snat off" },
		{ WEB "exclusive-backends on snat hairpin", 1, "'snat'", "turn one of them off" },
		{ "service a tcp 0.0.0.0:80", 1, "'0.0.0.0' is the unspecified", "own address" },
		{ "service a tcp [ff02::1]:80", 1, "multicast", "unicast" },
		{ "service a tcp [fe80::1]:80", 1, "link-local", "global" },
		{ "service a tcp [::ffff:10.0.0.1]:80", 1, "IPv4-mapped", "plain IPv4" },
		{ BACKEND "224.0.0.1", 2, "multicast", "unicast" },
		{ BACKEND "255.255.255.255", 2, "broadcast", "unicast" },
		{ "service a tcp [::1]:80\nbackend 2001:db8::1", 2, "loopback", "both" },
		{ BACKEND "192.0.2.1", 2, "address of service 'web'", "real server" },
		{ BACKEND "192.0.2.2:5\nservice a tcp 192.0.2.2:1-9", 2, "of service 'a'", "real" },
		{ WEB "mode gue\nbackend 192.0.2.2\nservice a udp 192.0.2.2:6080", 2, "of service 'a'", "real" },
		{ WEB "snat 2001:db8::1", 1, "snat '2001:db8::1' is IPv6", "give an IPv4" },
		{ WEB "snat 10.0.0.0-10.0.1.0", 1, "256 addresses", "narrow" },
		{ WEB "snat 10.0.0.2-10.0.0.1", 1, "'10.0.0.2-10.0.0.1'", "lower address first" },
		{ "service a tcp 192.0.2.1:1-2 exclusive-backends on\nbackend 10.0.0.1:1", 2,
		  "range of ports", "leave the port out" },
		{ WEB "exclusive-backends on\nbackend 10.0.0.1:5\nservice a tcp 192.0.2.2:1-9\nbackend 10.0.0.1",
		  2, "service 'a'", "exclusive-backends" },
		{ WEB "\nbackend 10.0.0.1:5\nservice a tcp 192.0.2.2:1-9 exclusive-backends on\nbackend 10.0.0.1",
		  2, "service 'a'", "exclusive-backends" },
		{ BACKEND "10.0.0.1 weight 16385", 1, "limit of 16777216", "at most 1023" },
	};

	assert_refused(rows, ARRAY_SIZE(rows));
}

TEST(what_only_comes_close_to_a_rule_is_accepted)
{
	static const char *const files[] = {
		WEB "\nservice a udp 192.0.2.1:80\nservice b tcp 192.0.2.1:81-90",
		WEB "snat 10.0.0.128-10.0.1.127 bound 100",
		WEB "mode dr\nbackend 192.0.2.1:80",
		BACKEND "192.0.2.1:8080",
		BACKEND "10.0.0.1 weight 16384",
		BACKEND "10.0.0.1:1\nbackend 10.0.0.1:2\nbackend 10.0.0.1",
		"service a tcp 127.0.0.1:80\nbackend 127.0.0.2",
		"service a tcp 192.0.2.1:80\nbackend 127.0.0.1:8080 backup on",
		WEB "exclusive-backends on\nbackend 10.0.0.1\nservice a udp 192.0.2.2:80\nbackend 10.0.0.1",
		"service 123456789012345678901234567890123456789012345678901234567890123 tcp 192.0.2.1:65535",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		assert_string_equal(error_of(files[i], strlen(files[i])).text, "accepted");
}

/* @head, then lines of @before, a distinct address and @after. */
static const char *numbered(const char *head, const char *before, const char *after, u32 count)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fputs(head, out);
	for (u32 i = 0; i < count; i++) {
		struct text address = text_of("10.%u.%u.%u", i >> 16, i >> 8 & 0xff, i & 0xff);

		fprintf(out, "%s %s", before, address.s);
		if (*after)
			fprintf(out, " tcp %s%s", address.s, after);
		fputc('\n', out);
	}
	fclose(out);
	return keep(text);
}

TEST(limits_are_reached_but_not_passed)
{
	const struct refusal rows[] = {
		{ numbered(WEB "\n", "backend", "", RINGLB_MAX_BACKENDS + 1), RINGLB_MAX_BACKENDS + 2,
		  "backends", "limit of 16384" },
		{ numbered("", "service", ":80", RINGLB_MAX_SERVICES + 1), RINGLB_MAX_SERVICES + 1,
		  "services", "limit of 65536" },
		{ format("\n%4097s", "#"), 2, "the line", "limit of 4096" },
		{ format("service %064d tcp 192.0.2.1:80", 0), 1, "a service's name", "63 bytes" },
		{ format(WEB "check http /%0448d", 0), 1, "449 bytes", "448" },
	};

	assert_refused(rows, ARRAY_SIZE(rows));
	assert_int_equal(service_of(numbered(WEB "\n", "backend", "", RINGLB_MAX_BACKENDS))->count,
			 RINGLB_MAX_BACKENDS);
	assert_int_equal(config_of(numbered("", "service", ":80", RINGLB_MAX_SERVICES))->count,
			 RINGLB_MAX_SERVICES);
	assert_int_equal(config_of(format("%-4096s\r\n", WEB))->count, 1);
}

TEST(an_endless_or_utf16_file_is_refused)
{
	char *blanks = memset(keep(malloc(MAX_FILE_SIZE + 1)), ' ', MAX_FILE_SIZE + 1);

	for (size_t i = 0; i < MAX_FILE_SIZE; i += MAX_LINE_SIZE) {
		blanks[i] = '\n';
		blanks[i + 1] = '#';
	}
	assert_contains(error_of(blanks, MAX_FILE_SIZE + 1).text, "limit of 64 MiB");
	assert_contains(error_of("\xff\xfes\0e\0", 6).text, "save the file as UTF-8");
}
