#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which backends take new flows, and which lose their old ones, as health changes.
# The actor stands in for ringd, so each verdict comes just when the case says.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

UP=0 DOWN=1 CHECKING=2

# web 'OPTION...' 'N [OPTION]...'...: the checked service, with those backends.
web() {
	local item backends=()

	for item in "${@:2}"; do
		backends+=(backend "${backend[${item:0:1}]}:8080${item:1}")
	done
	act put lb web "${protocol:-tcp}" "$vip:80" vnodes 64 fastpath "$fastpath" "$1" check "${backends[@]}"
}

# epoch_of N: backends are listed in order, from 1.
epoch_of() {
	local epochs

	act stats lb web epoch
	read -ra epochs <<<"$REPLY"
	REPLY=${epochs[$1 - 1]}
}

# verdict N HEALTH: of a check that has just begun and ended.
verdict() {
	epoch_of "$1"
	act report lb web "${backend[$1]}:8080" health "$2" epoch "$REPLY"
}

# takers N...: just those get the new flows of the set $set (new).
takers() {
	local n word reached list=()

	act open "${set:-new}" client "${protocol:-tcp}" "$vip:80" count 24
	act reached "${set:-new}"
	reached=" $REPLY"
	for n in {1..4}; do
		word=" ${backend[n]}:8080"
		[[ $reached != *"$word"* ]] || list+=("$n")
	done
	expect "the backends that took new flows" "${list[*]}" "$*"
}

backups_serve_only_while_no_primary_is_up() {
	web '' 1 2 '3 backup' '4 backup'
	takers 1 2
	verdict 1 $DOWN
	takers 2
	verdict 2 $DOWN
	set=kept takers 3 4
	verdict 3 $DOWN
	takers 4
	note "when all are down, the primaries' checks are not believed"
	verdict 4 $DOWN
	takers 1 2
	json '.services[0].health_ignored' show
	expect "health_ignored" "$REPLY" true
	web 'all-down 1' 1 2 '3 backup' '4 backup'
	fails_with ECONNREFUSED open none client tcp "$vip:80"
	note "under 'all-down backup', only the backups' are not"
	web 'all-down 2' 1 2 '3 backup' '4 backup'
	takers 3 4
	verdict 4 $UP
	verdict 1 $UP
	takers 1
	note "a drain brings the backups in too"
	web '' '1 state 1' 2 '3 backup' '4 backup'
	takers 4
	act echo kept
}

adoption_passes_over_a_backup_that_stands_by() {
	web '' 1 '2 backup weight 9'
	set=held takers 1
	act clear lb
	web '' 1 '2 backup weight 9'
	act echo held
	answers '24 0' stats lb web flows

	verdict 1 $DOWN
	set=held takers 2
	act clear lb
	web '' "1 weight 9 health $DOWN" '2 backup'
	act echo held
	answers '0 24' stats lb web flows
}

# established_on_server N
established_on_server() {
	inside server ss -Htn state established
	[[ $(grep -c . <<<"$REPLY") == "$1" ]]
}

on_down_reset_leaves_no_client_on_both() {
	web 'on-down 1' 1 '2 backup'
	set=first takers 1
	act echo first
	fast_path_was_used
	verdict 1 $DOWN
	note "both ends of the idle connections are told"
	eventually established_on_server 0
	fails_with ECONNRESET echo first
	set=second takers 2
	act echo second

	verdict 1 $UP
	fails_with ECONNRESET echo second
	set=third takers 1
	comes_to '24 0' stats lb web flows

	note "checks that are not believed cut nothing"
	verdict 2 $DOWN
	verdict 1 $DOWN
	act echo third
}

on_down_reset_moves_udp_sessions() {
	local protocol=udp

	web 'on-down 1' 1 '2 backup'
	takers 1
	verdict 1 $DOWN
	act echo new
	answers '0 24' stats lb web flows
	verdict 1 $UP
	act echo new
	answers '24 0' stats lb web flows
}

# Else it could never come up again.
a_backend_that_is_reset_still_gets_its_checks() {
	defer batch lb "route del $vip"
	defer batch server "address del $vip dev lo"
	batch lb "route add $vip dev back"
	batch server "address add $vip dev lo"
	act put lb web tcp "$vip:8080" mode 1 on-down 1 check backend "${backend[1]}" health $DOWN \
		backend "${backend[2]}"
	act pin lb web "${backend[1]}" "$back:20000"
	act open check lb tcp "$vip:8080" from "$back:20000"
	act echo check
	counted placed=0
}

a_leaving_backend_goes_when_it_is_empty() {
	local generation

	web '' 1
	set=held takers 1
	web '' '1 leaving' 2 '3 leaving'
	comes_to "web ${backend[1]}:8080?1,draining ${backend[2]}:8080?1" config lb
	takers 2
	note "listed again, it is active"
	web '' 1 2
	takers 1 2
	act close new

	web '' '1 leaving' 2
	act echo held
	act info lb generation
	generation=$REPLY
	act close held
	comes_to "web ${backend[2]}:8080?1" config lb
	answers $((generation + 1)) info lb generation
	ctl save
	expect "the file" "$REPLY" "service web *"$'\n'"    backend ${backend[2]}:8080"
	counted
}

a_leaving_service_goes_with_its_last_backend() {
	web '' 1
	set=held takers 1
	note "a backend that stays keeps it"
	web leaving '1 leaving' 2
	web '' '1 leaving'
	web leaving '1 leaving deadline 300'
	comes_to '' config lb
	fails_with ECONNRESET echo held
	ctl save
	expect "the file" "$REPLY" ''

	web leaving
	comes_to '' config lb
}

# part 'N [OPTION]...'...: fails as the actor does.
part() {
	local item backends=()

	for item; do
		backends+=(backend "${backend[${item:0:1}]}:8080${item:1}")
	done
	try put lb web tcp "$vip:80" vnodes "${vnodes:-64}" fastpath 0 check partial "${backends[@]}"
}

# refuses PATTERN COMMAND...
refuses() {
	remember
	! "${@:2}" || fail "${*:2}: worked"
	expect "${*:2}" "$REPLY" "$1"
	unchanged
}

a_partial_put_changes_only_what_it_names() {
	refuses 'EINVAL*needs a running service*' part 1
	web '' '1 state 1' '2 backup' '3 id three'
	verdict 3 $DOWN
	part '4 weight 3' '2 deleted' || fail "$REPLY"
	answers "web ${backend[1]}:8080?1,draining ${backend[4]}:8080?3 ${backend[3]}:8080?1" config lb
	answers '0 0 1' stats lb web health
	takers 4

	refuses 'ENOENT*no such backend' part '2 deleted'
	refuses 'EEXIST*twice' part '4 deleted' 4
	refuses 'EEXIST*one id' part '2 id three'
	vnodes=65 refuses 'EINVAL*same options' part 2
	refuses 'EINVAL*only a partial put*' try put lb web tcp "$vip:80" backend "${backend[1]}" deleted
	refuses 'EINVAL*cannot be active' part '1 state 0 leaving'
	vnodes=4096 && act put lb web tcp "$vip:80" vnodes 4096 fastpath 0 check backend "${backend[1]}:8080"
	refuses 'E2BIG*vnodes*' part '2 weight 4096'
}

reason_is() {
	json '.services[0].backends[0].health_reason' show
	expect "the reason" "$REPLY" "$1"
}

health_and_its_reason_go_with_the_check() {
	web '' 1 2
	act report lb web "${backend[1]}:8080" health $DOWN reason status-503
	fails_with 'EINVAL*one line' report lb web "${backend[1]}:8080" health $UP reason $'a\033b'
	web 'mark 1' 1 2
	reason_is status-503
	ctl service set web check external
	takers 2
	ctl backend set web "${backend[1]}:8080" health up
	ctl backend set web "${backend[2]}:8080" health down
	takers 1
	ctl service set web check none announce on
	takers 1 2
	reason_is null
}

# Each step renews the daemon's promise, which lasts five seconds.
checked() {
	act heartbeat lb
	"$@"
}

no_flow_is_sent_on_old_news() {
	local stale

	checked web '' 1 2
	note "with nothing better, those that are checking serve"
	checked takers 1 2
	checked verdict 1 $UP
	checked takers 1
	checked verdict 2 $UP
	set=held checked takers 1 2

	checked web '' 1 '2 state 1' 3
	checked takers 1
	checked web '' 1 '2 state 0' 3
	epoch_of 2
	stale=$REPLY
	checked web '' 1 '2 state 1' 3
	checked web '' 1 '2 state 0' 3
	note "checks that began before the restart say nothing"
	act report lb web "${backend[2]}:8080" health $UP
	act report lb web "${backend[2]}:8080" health $UP epoch "$stale"
	checked verdict 2 $CHECKING
	checked takers 1
	checked act echo held
	checked verdict 2 $UP
	checked verdict 3 $DOWN
	checked takers 1 2
}

a_backup_takes_over_only_after_every_verdict() {
	checked web 'on-down 1' 1 '2 backup'
	checked verdict 2 $UP
	checked takers 1
	checked verdict 1 $DOWN
	set=held checked takers 2
	note "and then holds on until a primary has passed"
	checked web 'on-down 1' 1 '2 backup' 3
	checked takers 2
	checked act echo held
	checked verdict 3 $UP
	checked takers 3
}

checking_lapses_when_the_daemon_falls_silent() {
	checked web '' "1 health $UP" 2
	answers '0 !(0)' stats lb web epoch
	act put lb plain tcp "$vip2:80" backend "${backend[1]}"
	answers 0 stats lb plain epoch
	comes_to '0 0' stats lb web epoch
	web '' 1 2 3
	takers 1 2 3
}

socket_rig
each_family backups_serve_only_while_no_primary_is_up
once adoption_passes_over_a_backup_that_stands_by
once on_down_reset_leaves_no_client_on_both
add_case 6 1 'IPv6, fast path' on_down_reset_leaves_no_client_on_both
add_case 4 1 'IPv4, fast path' on_down_reset_moves_udp_sessions
once a_backend_that_is_reset_still_gets_its_checks
once a_leaving_backend_goes_when_it_is_empty
once a_leaving_service_goes_with_its_last_backend
once a_partial_put_changes_only_what_it_names
once health_and_its_reason_go_with_the_check
# Last, since a heartbeat outlives its case.
once no_flow_is_sent_on_old_news
once a_backup_takes_over_only_after_every_verdict
once checking_lapses_when_the_daemon_falls_silent
run_cases
