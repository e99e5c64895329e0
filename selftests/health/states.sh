#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What ringd tells the kernel and the log: checking, reasons, and health that others set.

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"
# shellcheck source=../lib/fleet.sh
source "$HERE/lib/fleet.sh"
# shellcheck source=../lib/health.sh
source "$HERE/lib/health.sh"

CHECKS=$SCRATCH/checks

is_shown() {
	json '[.services[0].backends[] | "\(.health)/\(.health_reason // "")"] | join(" ")' show web
	matches "$REPLY" "$1"
}

# shown PATTERN: HEALTH/REASON for each backend of 'web'.
shown() {
	eventually is_shown "$1"
}

# No second check comes within the test, so only the first can have done it.
a_new_backend_is_checked_at_once_and_takes_no_flow_before_it_passes() {
	start_ringd
	apply "service web tcp $vip:80 check tcp interval 7d rise 9 check-timeout ${PATIENCE}s" \
		"backend ${backend[1]}:8080" "backend ${backend[2]}:9"
	shown 'up/ checking/Connection refused'
	act open clients client tcp "$vip:80" count 20
	each_answer "${backend[1]}:8080" reached clients
	ctl service set web interval 100ms
	shown 'up/ down/Connection refused'
	log_has ringd '*:9 is down after 3 tcp checks*'
}

has_runs() {
	local runs

	mapfile -t runs <"$SCRATCH/out/runs"
	((${#runs[@]} >= $1)) && REPLY=${runs[-1]}
}

# Each run of the program passes when it is sent a signal.
a_check_that_began_before_the_drain_ended_does_not_count() {
	local first

	install -m 666 /dev/null "$SCRATCH/out/runs"
	printf '%s\n' '#!/bin/sh' "trap 'exit 0' USR1" "echo \$\$ >>$SCRATCH/out/runs" 'sleep 600 & wait' \
		>"$CHECKS/gate"
	chmod 755 "$CHECKS/gate"
	start_ringd --checks "$CHECKS"
	apply "service web tcp $vip:80 check exec gate interval 7d check-timeout 1h" "backend ${backend[1]}"
	eventually has_runs 1
	first=$REPLY

	kill -STOP "${pids[ringd]}"
	kill -USR1 "$first"
	ctl backend drain web "${backend[1]}"
	ctl backend set web "${backend[1]}" state active
	kill -CONT "${pids[ringd]}"
	eventually has_runs 2
	first=$REPLY
	is_shown checking/
	kill -USR1 "$first"
	shown up/
}

a_check_that_cannot_run_says_so_and_changes_no_health() {
	start_ringd --checks "$CHECKS"
	apply "service web tcp $vip:80 check exec later $QUICK" "backend ${backend[1]}"
	shown "checking/not checked: cannot run $CHECKS/later: No such file*"
	note "a script with no #! line is not given to a shell"
	echo 'exit 1' >"$CHECKS/later"
	chmod 755 "$CHECKS/later"
	shown 'checking/not checked: *Exec format error'
	ln -sf /bin/true "$CHECKS/later"
	shown up/
	rm "$CHECKS/later"
	shown 'up/not checked: *'
}

the_log_says_when_checks_are_ignored() {
	apply "service web tcp $vip:80 check tcp $QUICK check-port 9" "backend ${backend[1]}:8080"
	start_ringd
	logs ringd '*service web has all its active backends down, so its checks are ignored'
	ctl service set web all-down refuse
	logs ringd '*service web has all*new flows are refused'
	ctl service set web check-port none
	logs ringd '*service web no longer has all*'
	shown up/
}

ringd_follows_health_that_others_set() {
	defer batch lb 'route flush table 82'
	apply "service web tcp $vip:80 check external announce on" "backend ${backend[1]}:8080" \
		"service checked tcp $vip2:80 check tcp $QUICK" "backend ${backend[2]}:8080"
	start_ringd
	logs ringd "*$vip is announced"
	ctl backend set web "${backend[1]}:8080" health down
	logs ringd "*$vip is withdrawn*"

	note "but a backend that passes its check does not stay down"
	act mark_down lb checked "${backend[2]}:8080"
	health_is 0 checked
	health_is 1 web
}

chmod 755 "$SCRATCH"
mkdir -m 755 "$CHECKS"
mkdir -m 777 "$SCRATCH/out"
health_rig
once a_new_backend_is_checked_at_once_and_takes_no_flow_before_it_passes
once a_check_that_began_before_the_drain_ended_does_not_count
once a_check_that_cannot_run_says_so_and_changes_no_health
once the_log_says_when_checks_are_ignored
once ringd_follows_health_that_others_set
run_cases
