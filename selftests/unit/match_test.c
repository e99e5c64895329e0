// SPDX-License-Identifier: GPL-2.0
/* What a service matches: its words, and which overlaps are allowed. */
#include "model/grammar.h"
#include "shared/nesting.h"
#include "unit.h"

#define PORTS	12

static const char *outcome(const char *text)
{
	struct config config;
	struct error err;
	FILE *in = open_bytes(text, strlen(text));
	const char *result = config_read(in, &config, &err) ? format("%s", err.text) :
							      text_of_config(&config);

	config_free(&config);
	return result;
}

TEST(a_match_is_saved_in_one_spelling)
{
	static const char *const rows[][2] = {
		{ "UDP,tcp 192.0.2.0/28:443,80,8000-8100", "tcp,udp 192.0.2.0/28:80,443,8000-8100" },
		{ "tcp 192.0.2.1/32:5-9,1,4,8-12,65535", "tcp 192.0.2.1:1,4-12,65535" },
		{ "tcp [2001:DB8::/64]:80", "tcp [2001:db8::]/64:80" },
		{ "udp 0.0.0.0/0:53 idle-timeout 60s", "udp 0.0.0.0/0:53" },
		{ "tcp,udp [::]/0:53 idle-timeout 3h", "tcp,udp [::]/0:53 idle-timeout 3h" },
		{ "fwmark 0x10c ipv4", "fwmark 268" },
		{ "fwmark 1 ipv6", "fwmark 1 ipv6" },
		{ "fwmark 1 ipv6\nbackend fd00::1", "fwmark 1\n    backend fd00::1" },
		{ "fwmark 1 ipv4 mode gue\nbackend fd00::1", "fwmark 1 ipv4 mode gue\n    backend fd00::1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const char *saved = format("service a %s\n", rows[i][1]);

		assert_string_equal(outcome(format("service a %s", rows[i][0])), saved);
		assert_string_equal(outcome(saved), saved);
	}
}

TEST(a_bad_match_is_named_with_its_mend)
{
	static const char *const rows[][2] = {
		{ "tcp, udp 192.0.2.1:53", "no spaces" },
		{ "tcp,upd 192.0.2.1:53", "'upd'" },
		{ "tcp 192.0.2.1:80,", "80,443" },
		{ "tcp 192.0.2.1:80;81", "bad port" },
		{ "tcp 192.0.2.0/33:80", "from 0 to 32" },
		{ "tcp 192.0.2.0/24", "ADDRESS/LENGTH:PORT" },
		{ "tcp 2001:db8::/64:80", "[ADDRESS]/LENGTH:PORT" },
		{ "tcp 192.0.2.1/24:80", "write 192.0.2.0/24" },
		{ "tcp 224.0.0.0/8:80", "multicast" },
		{ "fwmark 0", "from 1 to" },
		{ "fwmark 1 announce on", "announce off" },
		{ "fwmark 1 exclusive-backends on", "turn it off" },
		{ "fwmark 1 check tcp\nbackend 10.0.0.1", "check-port" },
		{ "fwmark 1\nbackend 10.0.0.1\nbackend fd00::1", "is IPv6" },
		{ "fwmark 1\nservice b fwmark 1", "'ipv6' after the mark" },
		{ "tcp 10.0.0.0/8:80,81\nbackend 10.1.2.3:81", "itself the address" },
		{ "tcp,udp 192.0.2.1:80,90 exclusive-backends on\nbackend 10.0.0.1\n"
		  "service b udp 192.0.2.2:90\nbackend 10.0.0.1", "shares a port" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_contains(outcome(format("service a %s", rows[i][0])), rows[i][1]);
}

TEST(the_longest_match_is_saved_whole)
{
	const char *line = "service a tcp,udp [2001:1111:2222:3333:4444:5555:6666:7770]/124:10000-10001";

	for (int i = 1; i < RINGLB_MAX_PORT_RANGES; i++)
		line = format("%s,%d-%d", line, 10000 + 3 * i, 10001 + 3 * i);
	assert_string_equal(outcome(line), format("%s\n", line));
	assert_contains(outcome(format("%s,5", line)), "more than 32");
}

/* Returns a bit for each protocol and port that it has. */
static u32 random_match(struct ringlb_match *match)
{
	u32 protocols = 1 + random_below(3), ports = 0;

	*match = (struct ringlb_match){ .protocols = protocols };
	for (u32 ranges = 1 + random_below(2); ranges--;) {
		u32 first = 1 + random_below(PORTS), last = first + random_below(PORTS + 1 - first);

		ringlb_match_add_ports(match, first, last);
		ports |= (2U << last) - (1U << first);
	}
	return (protocols & 1 ? ports : 0) | (protocols & 2 ? ports << 16 : 0);
}

TEST(services_may_overlap_just_if_one_is_inside_the_other)
{
	u32 nested = 0;

	for (int round = 0; round < 20000; round++) {
		struct ringlb_stake stakes[4 * 4];
		struct ringlb_match matches[4];
		u32 sets[4], services = 2 + random_below(3);
		bool clear = true, meet = false;
		size_t count = 0;

		for (u32 i = 0; i < services; i++) {
			sets[i] = random_match(&matches[i]);
			count += ringlb_stakes_of(&matches[i], NULL, stakes + count);
			for (u32 j = 0; j < i; j++) {
				u32 both = sets[i] & sets[j];

				clear &= !both || (both == sets[i]) != (both == sets[j]);
				meet |= both != 0;
			}
		}
		assert_int_equal(ringlb_stakes_nest(stakes, count), clear);
		nested += clear && meet;
	}
	assert_true(nested > 1000);
}
