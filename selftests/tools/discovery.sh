#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What programs do with ringctl: apply by group, drain what is removed, act on an
# address in every service, give health, and wait.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# lines NAME PORT BACKEND-WORDS...: a service. Each backend starts with its number.
lines() {
	local words

	echo "service $1 tcp $vip:$2 vnodes 64"
	for words in "${@:3}"; do
		echo "backend ${backend[${words:0:1}]}:8080${words:1}"
	done
}

# refused STATUS PATTERN WORD...: and nothing changes.
refused() {
	local status=0

	remember
	REPLY=$(ringctl -n lb "${@:3}" 2>&1) || status=$?
	expect "${*:3}" "$status $REPLY" "$1 $2"
	unchanged
}

owners_are() {
	json '[.max_flows, (.services[] | "\(.name):\(.group)")] | join(" ")' show
	expect "the cap and the groups" "$REPLY" "$1"
}

groups_leave_each_other_alone() {
	limit_flows 5000
	service tcp
	name=spare address=$vip:79 service tcp
	ctl apply - group red < <(lines a 81 1; lines web 80 1)
	ctl apply - group blue < <(echo max-flows 9; lines b 82 2)
	expect "the warning" "$REPLY" '*caps*are ignored*'
	owners_are '5000 a:red b:blue spare:null web:red'

	refused 1 "*input:1: service 'b' belongs to group 'blue'*" apply - group red < <(lines b 83 1)
	refused 1 "*input:1: service 'c' *overlaps service 'b'*" apply - group red < <(lines c 82 1)
	ctl --allow-empty apply /dev/null group red
	owners_are '5000 b:blue spare:null'
}

two_groups_write_at_once() {
	local round pid

	for round in 1 2 3 4; do
		ringctl -n lb apply - group red < <(lines "a$round" "8$round" 1) >"$SCRATCH/red" 2>&1 &
		pid=$!
		ctl apply - group blue < <(lines "b$round" "9$round" 2)
		wait "$pid"
		answers "a$round ${backend[1]}:8080\*1 b$round ${backend[2]}:8080\*1" config lb
	done
}

a_removed_backend_drains_and_then_goes() {
	pool=1 service tcp
	act open held client tcp "$vip:80" count 5
	lines web 80 2 >"$SCRATCH/web.conf"
	json '.services[0].flows_ended' plan "$SCRATCH"
	expect "flows that a plain apply would end" "$REPLY" 5
	json '.services[0].flows_ended' apply "$SCRATCH" drain-removed 1h
	expect "flows ended" "$REPLY" 0
	json .changed apply "$SCRATCH" drain-removed 1h
	expect "a second apply" "$REPLY" false

	act open fresh client tcp "$vip:80" count 5
	each_answer "${backend[2]}:8080" reached fresh
	act echo held
	act close held
	comes_to "web ${backend[2]}:8080\*1" config lb

	ctl apply - < <(lines web 80 3)
	expect "the report" "$REPLY" '*; 5 open flows ended*'
	fails_with ECONNRESET echo fresh
}

a_removed_service_goes_at_its_deadline() {
	service tcp
	act open held client tcp "$vip:80"
	ctl apply - drain-removed 1h < <(lines other 81 1)
	ctl show web
	expect show "$REPLY" '*leaving, 59m*it is leaving*'
	act echo held
	fails_with ECONNREFUSED open late client tcp "$vip:80"
	ctl apply - drain-removed 500ms < <(lines other 81 1)
	comes_to "other ${backend[1]}:8080\*1" config lb
}

what_comes_back_stays() {
	pool=1 service tcp
	act open held client tcp "$vip:80"
	ctl apply - drain-removed 1h < <(lines other 81 1)
	ctl apply - drain-removed 1h < <(lines web 80 1)
	json '.services[] | select(.name == "web") | [.leaving, (.backends[] | .leaving, .state, .deadline_ms)]' show
	expect "the service" "$REPLY" '[false,false,"active",null]'
	act echo held
	counted placed=1 adopted=0
}

a_new_address_takes_over_an_id() {
	ctl apply - < <(lines web 80 '1 id a')
	act open held client tcp "$vip:80"
	ctl apply - drain-removed 1h < <(lines web 80 '2 id a')
	act echo held
	act open fresh client tcp "$vip:80"
	answers "${backend[2]}:8080" reached fresh
}

too_large_a_move_applies_nothing() {
	pool=4 service tcp
	refused 2 "*of service 'web' would move, past 'max-moved 50%'*" \
		apply - max-moved 50 < <(lines web 80 1; lines new 81 1)
	refused 2 "*100% of service 'web'*" apply - max-moved 99% drain-removed 1m < <(lines new 81 1)
	ctl apply - max-moved 50% < <(lines web 80 1 2 3; lines new 81 1)
}

an_address_drains_in_every_service() {
	pool=2 service tcp
	name=api address=$vip:81 port=8081 pool=2 service tcp
	name=other address=$vip:82 port=8082 pool=1 service tcp
	ctl backend drain all "${backend[2]}:8081"
	expect "the report" "$REPLY" 'api: !(*:*)'
	ctl backend drain all "${backend[2]}" wait
	expect "the wait" "$REPLY" "*api ${backend[2]}:8081: drained*web ${backend[2]}:8080: drained"
	answers 'api *,draining* other *\*1* web *,draining' config lb
	ctl backend set all "${backend[2]}" state active weight 2 wait
	answers '!(*draining*)' config lb
	refused 1 '*no service has backend*' backend drain all "${backend[5]}"

	name=all address=$vip:83 pool=2 service tcp
	ctl backend drain all "${backend[2]}:8080"
	answers 'all *,draining* api !(*draining*)' config lb
}

a_wait_ends_at_its_timeout() {
	local status=0

	pool=1 service tcp
	act open held client tcp "$vip:80"
	REPLY=$(ringctl -n lb backend drain web "${backend[1]}:8080" timeout 200ms 2>&1) || status=$?
	expect "the drain" "$status $REPLY" \
		"2 *leaves service 'web' with no backend that can take flows*not drained after 200ms (1 open flow)*"
	refused 1 "*would be draining; give 'state active'*" backend set web "${backend[1]}:8080" wait
}

external_health_chooses_between_primary_and_backup() {
	pool=1 service tcp
	refused 1 "*give it 'check external'*" backend set web "${backend[1]}:8080" health down
	ctl service set web check external
	ctl backend add web "${backend[2]}:8080" backup on health up wait
	expect "the wait" "$REPLY" 'web: 0% of*stands by as a backup'

	ctl backend set web "${backend[1]}:8080" health down
	expect "the report" "$REPLY" 'web: 100% of the hash space moved'
	act open some client tcp "$vip:80" count 4
	each_answer "${backend[2]}:8080" reached some
	ctl show
	expect show "$REPLY" '!(*stale*)'
	expect show "$REPLY" '*active +( )down +( )0%*backup, active +( )up +( )100%*'

	ctl backend set web "${backend[2]}:8080" health down
	expect "the warning" "$REPLY" '*no backend that passes its check*'
	ctl metrics
	expect metrics "$REPLY" '*usable_backends{service="web"} 0*healthy_backends{service="web"} 0*'
}

socket_rig
once groups_leave_each_other_alone
once two_groups_write_at_once
each_family a_removed_backend_drains_and_then_goes
once a_removed_service_goes_at_its_deadline
once what_comes_back_stays
once a_new_address_takes_over_an_id
once too_large_a_move_applies_nothing
each_family an_address_drains_in_every_service
once a_wait_ends_at_its_timeout
once external_health_chooses_between_primary_and_backup
run_cases
