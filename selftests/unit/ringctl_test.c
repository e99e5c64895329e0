// SPDX-License-Identifier: GPL-2.0
/*
 * The program itself, in what it does without a kernel. It is always given a
 * namespace that does not exist, so that no fault can make it load the module.
 */
#include <json-c/json.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

#define MOST_ARGUMENTS	24
#define WEB		"service web tcp 192.0.2.1:80 "
#define POOL		"\nbackend 10.0.0.1:80\nbackend 10.0.0.2:80\nbackend 10.0.0.3:80"

struct outcome {
	int status;
	char *out;
	char *err;
};

/* A file in memory that the program inherits. */
static const char *file_with(const char *text)
{
	int descriptor = memfd_create("unit", 0);

	assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
	return format("/proc/self/fd/%d", descriptor);
}

static struct outcome ringctl(const char *command)
{
	char *argv[MOST_ARGUMENTS + 1] = { getenv("RINGCTL") ?: "ringctl" };
	char *rest = format("-n ringlb-unit-none %s", command);
	const char *out = file_with(""), *err = file_with("");
	int status;
	pid_t child;

	for (int i = 1; rest && i < MOST_ARGUMENTS; i++)
		argv[i] = strsep(&rest, " ");
	fflush(stdout);
	child = fork();
	if (!child) {
		if (freopen(out, "w", stdout) && freopen(err, "w", stderr))
			execvp(argv[0], argv);
		_exit(127);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	return (struct outcome){ WEXITSTATUS(status), slurp(out), slurp(err) };
}

static const char *output_of(const char *command)
{
	struct outcome outcome = ringctl(command);

	assert_string_equal(outcome.err, "");
	assert_int_equal(outcome.status, 0);
	return outcome.out;
}

static const char *text_at(const char *json, const char *pointer)
{
	json_object *top = json_tokener_parse(json), *value = NULL;
	const char *text;

	assert_int_equal(json_pointer_get(top, pointer, &value), 0);
	text = format("%s", json_object_get_string(value) ?: "null");
	json_object_put(top);
	return text;
}

static double number_at(const char *json, const char *pointer)
{
	return strtod(text_at(json, pointer), NULL);
}

static const char *plan_command(const char *before, const char *after, const char *rest)
{
	return format("plan %s %s%s", file_with(before), file_with(after), rest);
}

TEST(there_is_help_at_each_level)
{
	static const char *const rows[][2] = {
		{ "help", "\n  backend drain NAME" },
		{ "--help", "\n  import ipvs FILE" },
		{ "service help", "or: ringctl service del NAME" },
		{ "service add help", "\n  slow-start DURATION" },
		{ "help backend drain", "'wait' shows" },
		{ "lookup -h", "Usage: ringctl lookup NAME" },
		{ "--version", "ringctl " VERSION "\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_contains(output_of(rows[i][0]), rows[i][1]);
}

TEST(a_wrong_command_gets_one_sentence_and_status_1)
{
	const char *const rows[][2] = {
		{ "shw", "did you mean 'show'?" },
		{ "--frob", "'--frob' is not an option" },
		{ "service", "add, set or del" },
		{ "service delete web", "did you mean 'del'?" },
		{ "service add web tcp 10.2.14:80", "'10.2.14:80' is not an address" },
		{ "service add a#b tcp 192.0.2.1:80", "'#'" },
		{ "service add a\tb tcp 192.0.2.1:80", "has a blank" },
		{ "service add web tcp 192.0.2.1:80 mode dr snat hairpin", "'snat' needs 'mode nat'" },
		{ "service set web", "'web' must be followed by vnodes" },
		{ "service set web bound 1,25", "comma" },
		{ "backend add web 10.0.0.1 weight -1", "'-1' is negative" },
		{ "backend set web 10.0.0.1", "nothing to change" },
		{ "backend drain web 10.0.0.1 deadline 5", "'5' is not a duration" },
		{ "backend del web 10.0.0.1 now", "'now' is one word too many" },
		{ "backend add web 10.0.0.1 timeot", "did you mean 'timeout'?" },
		{ "backend add web 10.0.0.1 wait timeout 0s", "give from 1ms" },
		{ "backend add web 10.0.0.1 weight 0 wait", "leave 'wait' and 'timeout' out" },
		{ "backend set web 10.0.0.1 wait backup", "'backup' must be followed by" },
		{ "backend set all 10.0.0.1 wait state draining", "use 'backend drain ... wait'" },
		{ "apply - max-moved 101", "such as 25, 25% or 0.5%" },
		{ "apply - max-moved nan", "is not a percentage" },
		{ "apply - max-moved 1,5%", "is not a percentage" },
		{ "apply - drain-removed 5", "'5' is not a duration" },
		{ "apply - group none", "leave 'group' out" },
		{ format("apply %s group a", file_with(WEB "group b")), ":1: service 'web' has 'group b'" },
		{ "set max-flows 0", "from 1 to 268435456" },
		{ "flush client 198.51.100.7", "needs a service's name" },
		{ "flush web client", "'client' must be followed by" },
		{ "flush web clinet 198.51.100.7", "did you mean 'client'?" },
		{ "flush web client 198.51.100.0/33", "from 0 to 32" },
		{ "flush web client 2001:db8::/", "from 0 to 128" },
		{ "flush web client 198.51.100/24", "is not a prefix" },
		{ "flush web client ::ffff:198.51.100.7", "write it as plain IPv4" },
		{ "flows backend 10.0.0.0/8", "no prefix length" },
		{ "flows state closd", "did you mean 'closed'?" },
		{ "flows state closed state closing", "twice" },
		{ "top interval 10ms", "give from 100ms" },
		{ "top web count 0", "from 1" },
		{ "show --exit-code", "belongs to 'plan'" },
		{ "show", "no network namespace 'ringlb-unit-none'" },
		{ "apply /nonexistent", "cannot read '/nonexistent'" },
		{ "import ipvs /", "Is a directory" },
		{ "apply /dev/zero", "/dev/zero:1: the line has a NUL byte" },
		{ format("apply %s", file_with("# nothing\n")), "--allow-empty" },
		{ format("apply %s", file_with(WEB "\n\nbackend x")), ":3: 'x' is not an address" },
		{ "import ipvs /dev/null", "there is no rule" },
		{ "simulate backends 1 del del", "no backend is left" },
		{ "simulate del 10.0.0.1", "did you mean '10.0.0.1:80'?" },
		{ "simulate backends 16384 add", "limit of 16384" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct outcome outcome = ringctl(rows[i][0]);

		assert_contains(outcome.err, rows[i][1]);
		assert_string_equal(strchrnul(outcome.err, '\n'), "\n");
		assert_string_equal(outcome.out, "");
		assert_int_equal(outcome.status, STATUS_MISTAKE);
	}
}

TEST(plan_prints_a_diff_and_from_whom_to_whom)
{
	const char *plan = output_of(plan_command(WEB POOL "\nservice old udp 192.0.2.1:53",
						  "max-flows 9\n" WEB "mark 1" POOL " weight 2\n"
						  "backend 10.0.0.4:80 id d", ""));

	assert_contains(plan, "~ max-flows auto -> 9\n"
			      "~ service web tcp 192.0.2.1:80\n"
			      "    ~ mark none -> 1\n"
			      "    ~ backend 10.0.0.3:80 weight 1 -> 2\n"
			      "    + backend 10.0.0.4:80 id d\n");
	assert_contains(plan, "would move, none of it between unchanged backends\n");
	assert_contains(plan, "from 10.0.0.1:80 to 10.0.0.4:80 (d)\n");
	assert_contains(plan, "\n- service old udp 192.0.2.1:53\n");
	assert_contains(output_of(plan_command(WEB POOL, WEB "seed 1" POOL, "")),
			"between unchanged backends, because the service's seed changes");
}

TEST(plan_gives_status_3_only_for_a_difference)
{
	assert_int_equal(ringctl(plan_command(WEB POOL, WEB, " --exit-code")).status, 3);
	assert_int_equal(ringctl(plan_command(WEB POOL, WEB, "")).status, 0);
	assert_string_equal(output_of(plan_command(WEB POOL, WEB POOL, " --exit-code")),
			    "There is nothing to change.\n");
}

TEST(plan_of_one_service_says_that_it_hides_others)
{
	const char *before = WEB POOL "\nservice dns udp 192.0.2.1:53";

	assert_string_equal(output_of(plan_command(before, WEB POOL, " service web")),
			    "There is nothing to change in this service.\n"
			    "This hides the changes to 1 other service, which 'apply' would make too.\n");
	assert_string_equal(text_at(output_of(plan_command(before, WEB POOL, " service dns -j")),
				    "/hidden"), "0");
}

TEST(plan_warns_of_a_service_that_is_left_without_backends)
{
	assert_contains(ringctl(plan_command(WEB POOL, WEB, "")).err, "leaves service 'web' with no");
	assert_contains(ringctl(plan_command("", WEB "\nbackend 10.0.0.1 weight 0", "")).err,
			"leaves service 'web' with no");
	output_of(plan_command(WEB, WEB, ""));
}

TEST(max_moved_is_a_limit_on_each_running_service)
{
	static const struct {
		const char *before, *after, *limit;
		int status;
	} rows[] = {
		{ WEB POOL, WEB POOL "\nbackend 10.0.0.4:80", "30", 0 },
		{ WEB POOL, WEB POOL "\nbackend 10.0.0.4:80", "20.5%", 2 },
		{ WEB POOL, WEB "mark 1" POOL, "0", 0 },
		{ WEB POOL, WEB "seed 1" POOL, "50", 2 },
		{ WEB POOL, "", "99.9", 2 },
		{ WEB POOL, "", "100", 0 },
		{ "", WEB POOL, "0", 0 },
		{ WEB, WEB POOL, "0", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_int_equal(ringctl(plan_command(rows[i].before, rows[i].after,
						      format(" max-moved %s", rows[i].limit))).status,
				 rows[i].status);
}

TEST(drain_removed_keeps_only_what_can_still_serve_its_flows)
{
	static const char *const rows[][2] = {
		{ WEB "\nbackend 10.0.0.1:80", "~ backend 10.0.0.3:80 state active -> leaving\n" },
		{ WEB "\nbackend 10.0.0.9 id 10.0.0.1:80", "id (no id) -> leaving:10.0.0.1:80\n" },
		{ WEB "\nbackend 10.0.0.1", "~ backend 10.0.0.1:80 -> 10.0.0.1\n" },
		{ "", "~ is deleted with its last backend\n" },
		{ "service web tcp 192.0.2.2:80\nbackend 10.0.0.1:80", "- backend 10.0.0.3:80\n" },
		{ "service web tcp 192.0.2.1:81 mode dr\nbackend 10.0.0.9", "- backend 10.0.0.3:80\n" },
		{ "service wide tcp 192.0.2.1:1-99" POOL, "\n- service web" },
		{ "service wide tcp 192.0.2.0/24:80" POOL, "\n- service web" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_contains(output_of(plan_command(WEB POOL, rows[i][0], " drain-removed 1m")),
				rows[i][1]);
}

/* Plans from nothing to a folder of two files, beside two that must not be read. */
static struct outcome plan_folder(const char *first, const char *second)
{
	const char *const files[][2] = {
		{ "a.conf", first }, { "b.conf", second }, { ".a.conf", "?" }, { "a.conf~", "?" }
	};
	char folder[] = "/tmp/ringlb-unit-XXXXXX";
	struct outcome outcome;

	assert_non_null(mkdtemp(folder));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		assert_int_equal(symlink(file_with(files[i][1]), format("%s/%s", folder, files[i][0])), 0);
	outcome = ringctl(format("plan /dev/null %s", folder));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		unlink(format("%s/%s", folder, files[i][0]));
	rmdir(folder);
	return outcome;
}

TEST(a_folder_is_its_conf_files_and_an_error_names_the_right_one)
{
	static const char *const rows[][2] = {
		{ "backend 10.0.0.9", "/b.conf:1: 'backend' comes before any service" },
		{ "\n\nservice web udp 192.0.2.1:53", "/b.conf:3: there is already a service 'web', on line 2 of /" },
		{ "\n\nservice b tcp 192.0.2.1:80", "/b.conf:3: service 'b' (tcp 192.0.2.1:80, b.conf:3) overlaps service 'web' (tcp 192.0.2.1:80, a.conf:2)" },
		{ "service b tcp 10.0.0.2:80", "/a.conf:4: backend '10.0.0.2:80' is itself" },
		{ "max-flows 7", "/b.conf: an earlier file of the folder sets 'max-flows' too" },
	};
	const char *first = "max-flows 9\n" WEB POOL;

	assert_string_equal(plan_folder(first, "\xef\xbb\xbfservice dns udp 192.0.2.1:53\r\n").out,
			    ringctl(plan_command("", format("%s\nservice dns udp 192.0.2.1:53", first),
						 "")).out);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_contains(plan_folder(first, rows[i][0]).err, rows[i][1]);
}

TEST(names_stay_text_in_json_and_svg)
{
	const char *picture = file_with(""), *json, *svg;
	const char *service = "service </text>&\"\\%s\xc3\xa9 tcp 192.0.2.1:80" POOL;

	json = output_of(plan_command(service, format("%s id <script>", service),
				      format(" -j svg %s", picture)));
	assert_string_equal(text_at(json, "/services/0/name"), "</text>&\"\\%s\xc3\xa9");
	assert_string_equal(text_at(json, "/services/0/backends/0/after/id"), "<script>");
	assert_string_equal(text_at(json, "/services/0/backends/0/before/id"), "null");
	svg = slurp(picture);
	assert_contains(svg, ">&#60;/text&#62;&#38;&#34;\\%s\xc3\xa9</text>");
	assert_contains(svg, "(&#60;script&#62;)");
}

TEST(simulate_sets_the_ring_beside_modulo_and_the_ideal)
{
	const char *json = output_of("-j simulate backends 10 keys 200000 add");

	assert_near(number_at(json, "/ideal/moved"), 1.0 / 11, 1e-9);
	assert_near(number_at(json, "/modulo/moved"), 10.0 / 11, 0.005);
	assert_near(number_at(json, "/ring/moved"), number_at(json, "/moved"), 0.004);
	assert_near(number_at(json, "/moved"), 1.0 / 11, 0.015);
	assert_near(number_at(json, "/ring/after/busiest"), 1.07, 0.07);
}

TEST(simulate_and_plan_agree_on_a_file)
{
	const char *json = output_of(format("-j simulate weight 10.0.0.3:80 4 file %s",
					    file_with(WEB POOL)));
	const char *plan = output_of(plan_command(WEB POOL, WEB POOL " weight 4", " -j"));

	assert_string_equal(text_at(json, "/moved"), text_at(plan, "/services/0/moved"));
	assert_near(number_at(json, "/ideal/moved"), 1.0 / 3, 1e-9);
}

static const char *picture_of(const char *command)
{
	const char *path = file_with("");

	output_of(format("%s svg %s", command, path));
	return slurp(path);
}

/* The texts of one part of a picture, each followed by a blank. */
static const char *part_of(const char *svg, const char *title)
{
	const char *at = strstr(svg, format("class=\"h\">%s<", title)), *texts = "";

	assert_non_null(at);
	while ((at = strstr(at + 1, "<text "))) {
		at = strchr(at, '>') + 1;
		if (!strncmp(at - 4, "\"h\"", 3))
			break;
		texts = format("%s%.*s ", texts, (int)strcspn(at, "<"), at);
	}
	return texts;
}

TEST(pictures_stay_small_for_any_ring)
{
	static const char *const scenarios[] = {
		"backends 1 vnodes 1", "backends 1 del", "backends 3 add", "backends 1000 drain",
		"backends 11 vnodes 20 drain drain drain drain drain add",
	};

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
		const char *svg = picture_of(format("simulate keys 1 %s", scenarios[i]));

		assert_contains(svg, "<path ");
		assert_contains(svg, "</svg>\n");
		assert_null(strstr(svg, "nan"));
		assert_true(strlen(svg) < 65536);
	}
	assert_int_equal(ringctl("simulate svg /dev/full").status, STATUS_FAILED);
}

/* The picture sums the moves by itself, so the plan's are a second opinion. */
TEST(a_picture_says_who_gives_what_to_whom_as_the_plan_does)
{
	static const char *const changes[] = {
		WEB "\nbackend 10.0.0.1\nbackend 10.0.0.2 weight 2",
		"service web tcp 192.0.2.1:80 seed 1\nbackend 10.0.0.1\nbackend 10.0.0.2",
	};

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		const char *plan = plan_command(WEB "\nbackend 10.0.0.1\nbackend 10.0.0.2", changes[i], "");
		const char *json = output_of(format("%s -j", plan));
		const char *moves = part_of(picture_of(plan), "What moves");
		double share = 100 * number_at(json, "/services/0/moves/0/share");

		assert_contains(moves, format("%.2f%% %s ", share,
					      text_at(json, "/services/0/moves/0/from/address")));
		assert_contains(moves, format("%.2f%% %s ", share,
					      text_at(json, "/services/0/moves/0/to/address")));
	}
}

TEST(a_picture_of_many_backends_names_those_that_change)
{
	const char *moves = part_of(picture_of("simulate keys 1 backends 100 add"), "What moves");

	assert_contains(moves, "from to 1.00% the other 100 1.00% 10.0.0.101:80 ");
	moves = part_of(picture_of("simulate keys 1 backends 1 del"), "What moves");
	assert_contains(moves, "from to 100% 10.0.0.1:80 100% no backend ");
}

TEST(a_picture_has_only_as_many_arcs_as_can_be_told_apart)
{
	const char *svg = picture_of("simulate keys 1 backends 4");
	size_t arcs = 0;

	assert_contains(part_of(svg, "Arcs"), "of a ring of 4,096 vnodes");
	for (const char *at = svg; (at = strchr(at + 1, 'H'));)
		arcs++;
	assert_in_range(arcs, 15, 60);
	assert_contains(part_of(picture_of("simulate keys 1 backends 4 vnodes 16"), "Arcs"),
			"the whole ring");
}

TEST(the_spread_of_shares_is_one_over_the_root_of_vnodes)
{
	const char *json = output_of("-j simulate balance backends 50 seeds 8");

	assert_near(number_at(json, "/rows/1/deviation"), 1.0 / 4, 0.15 / 4);
	assert_near(number_at(json, "/rows/3/deviation"), 1.0 / 32, 0.15 / 32);
	assert_near(number_at(json, "/rows/4/deviation"), 1.0 / 64, 0.15 / 64);
}

TEST(jhash_is_as_even_as_chance_on_sequences)
{
	const char *json = output_of("-j simulate hashes keys 100000 seeds 4");

	for (int row = 0; row < 8; row++) {
		assert_near(number_at(json, format("/rows/%d/jhash", row)), 1, 0.1);
		assert_near(number_at(json, format("/rows/%d/xxh3", row)), 1, 0.1);
	}
}

TEST(import_prints_a_file_that_plan_reads_and_warns_by_line)
{
	struct outcome import = ringctl(format("import ipvs %s", fixture_path("sample.ipvs")));

	assert_int_equal(import.status, 0);
	assert_contains(import.err, "sample.ipvs:15: left out: real server");
	assert_contains(import.out, "\n# line 15: left out: real server");
	assert_contains(output_of(plan_command("", import.out, "")), "+ service tcp-203.0.113.1-80");
}

TEST(import_keepalived_reads_the_file_as_the_host_that_is_named)
{
	const char *json = output_of(format("-j import keepalived %s id other",
					    fixture_path("sample.keepalived")));

	assert_contains(text_at(json, "/config"), " weight 9");
	assert_contains(text_at(json, "/config"), "\n# line 6: keep: 'vrrp_instance' front");
	assert_string_equal(text_at(json, "/notes/0/keep"), "true");
	assert_contains(text_at(json, "/notes/0/file"), "sample.keepalived");
}

TEST(an_import_that_yields_no_service_fails_and_says_why)
{
	static const char *const rows[][3] = {
		{ "keepalived", "vrrp_instance one {\n}", ":1: keep: 'vrrp_instance'" },
		{ "ipvs", "-A -t 224.0.0.1:80", ":1: left out: the virtual address" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct outcome import = ringctl(format("import %s %s", rows[i][0], file_with(rows[i][1])));

		assert_int_equal(import.status, 1);
		assert_string_equal(import.out, "");
		assert_contains(import.err, rows[i][2]);
		assert_contains(import.err, "no service was imported");
	}
}
