// SPDX-License-Identifier: GPL-2.0
#include "import/keepalived_rest.h"

#include "import/keepalived_checker.h"

#define KEPT_BLOCKS \
	"global_defs vrrp_instance vrrp_sync_group vrrp_script vrrp_track_file vrrp_track_process " \
	"track_file track_group static_ipaddress static_routes static_rules garp_group bfd_instance " \
	"linkbeat_interfaces interface_up_down_delays net_namespace net_namespace_ipvs " \
	"namespace_with_ipsets instance use_pid_dir linkbeat_use_polling child_wait_time"

/* The keywords that are carried over and take more than one word. */
#define LONG_DIRECTIVES \
	"virtual_server real_server sorry_server lvs_method lb_kind sorry_server_lvs_method " \
	"status_code payload require_reply fwmark"

static const struct reason {
	const char *keywords;
	const char *text;
} reasons[] = {
	{ "quorum hysteresis",
	  "has no equivalent: the service runs, and its sorry server waits, while any real server is up" },
	{ "quorum_up quorum_down notify_up notify_down omega lvs_notify_fifo lvs_notify_fifo_script",
	  "has no equivalent: no script is run; follow 'ringctl -j monitor', or withdraw a route with 'announce on'" },
	{ "smtp_alert smtp_alert_checker", "has no equivalent: no mail is sent; alert on ringd's metrics" },
	{ "snmp_name", "has no equivalent: there is no SNMP; ringd serves metrics" },
	{ "alpha", "is nearly the rule: a new backend is 'checking' until it passes, and takes flows only while none is up" },
	{ "ha_suspend", "has no equivalent: ringd checks on the standby too, which is then ready" },
	{ "warmup", "is not needed: checks are spread over their interval" },
	{ "log_all_failures", "has no equivalent: only changes of health are logged" },
	{ "lvs_sync_daemon lvs_sync_daemon_interface", "serves only IPVS; share flows with 'ringd --peer'" },
	{ "sorry_server_inhibit", "has no equivalent: the sorry server's flows end as those of a failed real server do" },
	{ "nat_mask net_mask", "is ignored by keepalived too" },
	{ "nb_get_retry", "is ignored here by keepalived too; its word is 'retry'" },
	{ "digest", "has no equivalent, so the body is not compared; 'check-expect' looks for a text in it" },
	{ "url", "is not checked: a check has one path" },
	{ "regex_no_match regex_options regex_stack regex_min_offset regex_max_offset",
	  "has no equivalent: 'check-expect' looks for plain text in the first 64 KiB" },
	{ "http_protocol", "has no equivalent: checks speak HTTP/1.1" },
	{ "fast_recovery", "is not needed: a check has one path" },
	{ "bindto bind_if bind_port fwmark",
	  "has no equivalent: checks follow the route to the backend, with the service's 'mark'" },
	{ "helo_name host", "has no equivalent: only the real server's own greeting is read" },
	{ "misc_dynamic dynamic", "has no equivalent: a check sets no weight, and any status but 0 fails; use 'ringctl backend set'" },
	{ "user", "has no equivalent: programs run as ringd's user" },
	{ "payload min_reply_length max_reply_length name track_file", "has no place in the check that is made" },
	{ "delay_loop connect_timeout connect_port retry delay_before_retry virtualhost inhibit_on_failure",
	  "is for checks, and none that is carried over uses it" },
	{ "SSL", "has no equivalent: checks show no client certificate, and 'check-verify on' trusts the system's authorities" },
	{ "virtual_server_group", "is used by no virtual_server" },
	{ "real_server sorry_server", "is not directly in a virtual_server; see that the braces above it match" },
	{ "virtual_server", "is inside another block; see that the braces above it match" },
	{ NULL, "is not a keyword that the import knows in this place" },
};

static const char *reason_for(const struct directive *directive)
{
	const struct reason *row = reasons;

	if (directive->use == DIRECTIVE_OVERRIDDEN)
		return "is overridden by a later line";
	if (*directive->word[0] == '@')
		return "makes the line another host's; 'id NAME' imports the file as that host";
	if (checker_kind_of(directive))
		return "is not directly in a real_server; see that the braces above it match";
	while (row->keywords && !directive_is(directive, row->keywords))
		row++;
	return row->text;
}

static void note_left_out(struct tree *tree, struct directive *directive)
{
	tree_note(tree, directive, LOSS_LEFT_OUT, "%s", reason_for(directive));
}

/* Within a block that stays, only what concerns balancing is named. */
/* NOLINTNEXTLINE(misc-no-recursion): the nesting of blocks has a limit */
static void note_kept(struct tree *tree, struct directive *block)
{
	for_each_directive(directive, block) {
		if (directive_is(directive, "virtual_server lvs_sync_daemon lvs_sync_daemon_interface lvs_notify_fifo lvs_notify_fifo_script smtp_alert_checker"))
			note_left_out(tree, directive);
		else
			note_kept(tree, directive);
	}
}

static void note_extra_words(struct tree *tree, struct directive *directive)
{
	if (directive->count > 2 && !directive_is(directive, LONG_DIRECTIVES))
		tree_note(tree, directive, LOSS_DIFFERS,
			  "takes one value, so its line is dropped from " WORD " on; give each directive a line",
			  directive->word[2]);
}

/* NOLINTNEXTLINE(misc-no-recursion): the nesting of blocks has a limit */
static void note_unused(struct tree *tree, struct directive *block)
{
	for_each_directive(directive, block) {
		if (block == &tree->root && directive_is(directive, KEPT_BLOCKS)) {
			tree_note(tree, directive, LOSS_KEEP,
				  "%s%sstays in keepalived.conf: VRRP is still keepalived's job",
				  directive_value(directive), directive->count > 1 ? " " : "");
			note_kept(tree, directive);
		} else if (directive->use == DIRECTIVE_USED) {
			note_extra_words(tree, directive);
			note_unused(tree, directive);
		} else if (directive->use != DIRECTIVE_NOTED) {
			note_left_out(tree, directive);
		}
	}
}

void keepalived_note_rest(struct tree *tree)
{
	note_unused(tree, &tree->root);
}
