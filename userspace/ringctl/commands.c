// SPDX-License-Identifier: GPL-2.0
#include "commands.h"

#include "cli.h"
#include "model/options.h"

#define OPTION_COLUMN	30

#define WAITING		"[wait] [timeout DURATION]"
#define BACKEND_WORDS	"[weight N] [id TEXT] [state active|draining] [backup on|off]\n" \
			"        [max-flows N|none] [health up|down] " WAITING
#define TERMS		"[group NAME] [drain-removed DURATION] [max-moved PERCENT]"
#define FILTERS		"[client PREFIX] [backend ADDR] [state STATE]"
#define FILTER_VALUES	"PREFIX is a network such as 198.51.100.0/24, or an address. An address may have a\n" \
			"port. STATE is unanswered, answered, established, closing, closed or persist."
#define EVERY_SERVICE	"'all' means every service that has the address, and with no port any port."

const struct command commands[] = {
	{ "show", NULL, cmd_show, "[NAME]",
	  "services, with each backend's share and traffic",
	  "This is what a bare 'ringctl' does. SHARE is the exact part of the hash space\n"
	  "whose new flows go to the backend." },
	{ "doctor", NULL, cmd_doctor, "[NAME]",
	  "what is wrong, likeliest first, and the command that mends it",
	  "It reads what became of the last minute's new flows, and this host's settings. It\n"
	  "changes nothing. The status is 3 if it finds a fault; notes are not faults." },
	{ "service", "add", cmd_service_add, "NAME PROTOCOLS VIP[/LENGTH]:PORTS|fwmark N [OPTION VALUE]...",
	  "add a service",
	  "IPv6 with a port is written [2001:db8::1]:80.", true },
	{ "service", "set", cmd_service_set, "NAME OPTION VALUE...",
	  "change the options that are named",
	  "A new 'seed', 'hash' or 'vnodes' moves flows between unchanged backends.", true },
	{ "service", "del", cmd_service_del, "NAME",
	  "delete a service and its backends" },
	{ "backend", "add", cmd_backend_add,
	  "NAME ADDR[:PORT] " BACKEND_WORDS,
	  "add a backend to the service NAME",
	  "With no port, a backend keeps the port that the client used. The weight is 1\n"
	  "unless given. An id, rather than the address, fixes its place on the ring.\n"
	  "A backup takes flows only while no other backend is up. 'wait' returns when the\n"
	  "backend has passed its check; at the timeout, the status is 2." },
	{ "backend", "set", cmd_backend_set,
	  "NAME|all ADDR[:PORT] " BACKEND_WORDS,
	  "change what is named",
	  "Weight 0 takes no new flows. 'state active' ends a drain and its deadline.\n"
	  "'health' is for a service with 'check external'. 'wait' returns when the backend\n"
	  "has passed its check; at the timeout, the status is 2.\n" EVERY_SERVICE },
	{ "backend", "drain", cmd_backend_drain, "NAME|all ADDR[:PORT] [deadline DURATION] " WAITING,
	  "give a backend no new flows, and let the open ones finish",
	  "The kernel ends the flows that are left at the deadline, such as 30s or 5m.\n"
	  "'wait' shows the open flows falling, and returns when there are none; at the\n"
	  "timeout, the status is 2.\n" EVERY_SERVICE },
	{ "backend", "del", cmd_backend_del, "NAME ADDR[:PORT]",
	  "delete a backend, and end its flows" },
	{ "set", NULL, cmd_set, "[max-flows N|auto] [max-ring-memory SIZE|auto]",
	  "cap the flow table, or the memory of all rings",
	  "A SIZE is in bytes, or such as 512M. 'auto' goes by the size of RAM." },
	{ "xdp", NULL, cmd_xdp, "[on|off DEVICE]",
	  "forward in a device's driver, or list the devices that do",
	  "It serves the services that have 'fastpath on', and never replaces another XDP\n"
	  "program. For boot: systemctl enable ringlb-xdp@DEVICE" },
	{ "lookup", NULL, cmd_lookup, "NAME CLIENT[:PORT]|- [address VIP] [port N] [protocol P]",
	  "which backend, why, and who is next",
	  "'-' reads one client a line. 'port' picks one of a service's range of ports." },
	{ "flows", NULL, cmd_flows, "[NAME] " FILTERS,
	  "the flow table, or the flows that match",
	  FILTER_VALUES },
	{ "flush", NULL, cmd_flush, "NAME " FILTERS,
	  "end the flows that match, as deleting their backend would",
	  "With no filter it ends all of the service's. --dry-run only counts them.\n" FILTER_VALUES },
	{ "fingerprint", NULL, cmd_fingerprint, "[NAME]",
	  "a digest that is equal on hosts that map flows alike" },
	{ "save", NULL, cmd_save, "[flows [NAME] | state FOLDER]",
	  "the running configuration, as a file that apply reads; or more",
	  "'flows' prints the flow table for 'restore flows'. 'state' makes a folder with\n"
	  "the configuration, health, deadlines and flows, for 'restore state'." },
	{ "restore", "flows", cmd_restore_flows, "FILE",
	  "enter the flows that 'save flows' printed",
	  "FILE may be '-'. A flow whose service or backend is missing is counted and\n"
	  "skipped. Nothing is entered from a file that is damaged or cut short." },
	{ "restore", "state", cmd_restore_state, "FOLDER",
	  "put back all that 'save state' saved",
	  "This is how ringlb-reload does it. The status is 3 if a flow was lost." },
	{ "plan", NULL, cmd_plan,
	  "[--exit-code] [OLD-FILE] FILE|DIR [service NAME] [svg PICTURE]\n        " TERMS,
	  "what apply would change, and how much traffic would move",
	  "With two files it compares them, and needs no module. --exit-code gives status 3\n"
	  "if there is a difference. 'service' keeps to one service. 'apply help' has the rest." },
	{ "apply", NULL, cmd_apply, "[--allow-empty] FILE|DIR " TERMS,
	  "make the running configuration equal to FILE, all or nothing",
	  "FILE may be '-', and DIR means its *.conf files. No service at all needs --allow-empty.\n"
	  "  group          give the services this group; leave all others and the caps alone\n"
	  "  drain-removed  drain what is left out, and delete it when empty or after DURATION\n"
	  "  max-moved      apply nothing, with status 2, if more of a running service would move" },
	{ "import", "ipvs", cmd_import_ipvs, "FILE",
	  "turn the output of 'ipvsadm -Sn' into a configuration file",
	  "Whatever is left out or carried over differently is named, with its line." },
	{ "import", "keepalived", cmd_import_keepalived, "FILE [id NAME]",
	  "turn the virtual servers of a keepalived.conf into a configuration file",
	  "Whatever is left out or carried over differently is named, with its line, and so are\n"
	  "the blocks that keepalived still needs. NAME chooses the '@NAME' lines (this host's name)." },
	{ "ring", NULL, cmd_ring, "NAME [svg PICTURE]",
	  "shares against their ideals, as bars or as a picture" },
	{ "simulate", NULL, cmd_simulate, "[SETTING]... [CHANGE]... [svg PICTURE] | balance | hashes",
	  "try a change with no module and no root",
	  "Settings:  backends N (10), or file FILE [service NAME]; keys N (100000);\n"
	  "           vnodes N; seed N; hash flow|source\n"
	  "Changes:   add [ADDR]; del [ADDR]; drain [ADDR]; weight [ADDR] N\n"
	  "Tables:    balance [backends N] [seeds N]   balance against vnodes\n"
	  "           hashes [keys N] [seeds N]        jhash against xxHash" },
	{ "top", NULL, cmd_top, "[NAME] [interval DURATION] [count N]",
	  "live rates for each service and backend, and the clients with the most flows",
	  "Keys: q quits, s sorts, b hides the backends, and the arrows scroll. With 'count',\n"
	  "with -j, or when the output is no terminal, it prints a sample each interval (1s)." },
	{ "monitor", NULL, cmd_monitor, "",
	  "print changes, health and finished drains as they happen" },
	{ "metrics", NULL, cmd_metrics, "",
	  "counters in the Prometheus text format" },
	{}
};

static void print_options(void)
{
	puts("\nOptions, with their defaults:");
	for_each_option(option) {
		int used = printf("  %s %s", option->word, option->syntax);

		if (used >= OPTION_COLUMN) {
			putchar('\n');
			used = 0;
		}
		printf("%*s%s\n", OPTION_COLUMN - used, "", option->help);
	}
}

static void print_command(const char *prefix, const struct command *command)
{
	printf("%s%s", prefix, command->word);
	if (command->verb)
		printf(" %s", command->verb);
	printf("%s%s\n      %s\n", *command->syntax ? " " : "", command->syntax, command->summary);
}

static void print_overview(void)
{
	puts("Usage: ringctl [-j|--json] [-n|--netns NAME] [--dry-run] COMMAND\n"
	     "       ringctl [COMMAND] help | --version\n");
	for (const struct command *command = commands; command->word; command++)
		print_command("  ", command);
	puts("\nExit status: 0 done, 1 wrong command or file, 2 refused or failed.");
}

void print_help(const char *word, const char *verb)
{
	const char *prefix = "Usage: ringctl ";
	bool options = false;

	if (!word) {
		print_overview();
		return;
	}
	for (const struct command *command = commands; command->word; command++) {
		if (strcmp(command->word, word) != 0 || (verb && strcmp(command->verb, verb) != 0))
			continue;
		print_command(prefix, command);
		if (command->detail && (verb || !command->verb))
			printf("\n%s\n", command->detail);
		options |= command->takes_options;
		prefix = "   or: ringctl ";
	}
	if (options)
		print_options();
}
