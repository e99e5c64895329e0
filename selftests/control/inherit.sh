#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a change keeps of the running services, whichever ringctl sends it.
#
#	client ---------- lb ---------- server
#	             front  back

# shellcheck source=../lib/test.sh
source "$(dirname "$0")/../lib/test.sh"

# by new|old WORD...: today's ringctl, or the first release's.
by() {
	local program=ringctl

	[[ $1 == new ]] || program=$OLD_RINGCTL
	run "$program" -n lb "${@:2}"
}

# apply_by new|old LINE...
apply_by() {
	printf '%s\n' "${@:2}" >"$SCRATCH/file"
	by "$1" apply "$SCRATCH/file"
}

# RINGLB_SEED=N tries other changes.
the_plan_predicts_the_module() {
	local net to=(10.2.0.8/29 192.0.2.0/24 fd00:2::10/124 2001:db8::/64)

	# Its flows must get no answer, so they go to a neighbour that is not there.
	plan_neighbours lb back 2 99
	for net in "${to[@]:0:2}"; do
		plan lb "route add $net via 10.2.0.99"
	done
	for net in "${to[@]:2}"; do
		plan lb "route add $net via fd00:2::99"
	done
	build lb
	defer batch lb "${to[@]/#/route del }"
	inside lb "$HERE/predict" "${RINGLB_SEED:-1}" "${RINGLB_STEPS:-400}"
	note "$REPLY"
	[[ " $REPLY " != *=0\ * ]] || fail "some case was never met"
}

# figures SERVICE: all that its backends have to lose.
figures() {
	local figure all=

	for figure in flows placed health; do
		act stats lb "$1" $figure
		all+="$figure $REPLY, "
	done
	REPLY=$all
}

a_backend_can_be_respelled_by() {
	local line="service web tcp $vip:8080 vnodes 64 check tcp" port before

	apply_by "$1" "$line" "backend ${backend[1]}" "backend ${backend[2]}"
	act open held client tcp "$vip:8080" count 12
	act mark_down lb web "${backend[2]}"
	act put lb web tcp "$vip:8080" vnodes 64 check backend "${backend[1]}" state 1 deadline 3600000 \
		backend "${backend[2]}"
	figures web
	before=$REPLY

	for port in :8080 ''; do
		apply_by "$1" "$line" "backend ${backend[1]}$port" "backend ${backend[2]}$port"
		act echo held
		figures web
		expect "with '$port'" "$REPLY" "$before"
		json '[.. | objects | select(.weight) | "\(.port) \(.state) \(.health) \(.deadline_ms > 0)"] | join(",")' show web
		port=${port#:}
		expect "the backends" "$REPLY" "${port:-null} draining up true,${port:-null} active down false"
	done
	counted placed=12 adopted=0
}

both_spellings_can_stand_together() {
	act put lb web tcp "$vip:8080" backend "${backend[1]}"
	act open held client tcp "$vip:8080" count 3
	act put lb web tcp "$vip:8080" backend "${backend[1]}:8080" id a backend "${backend[1]}" id b
	answers '0 3' stats lb web flows
	act put lb web tcp "$vip:8080" backend "${backend[1]}"
	act echo held
	fails_with 'EEXIST*twice' put lb web tcp "$vip:8080" \
		backend "${backend[1]}:8080" id a backend "${backend[1]}:8080" id b
	act echo held
}

# The two share backend 1, which drains in only one of them.
names_can_be_swapped_by() {
	local second=$vip2:80 before after

	[[ $2 == two-addresses ]] || second=$vip:81
	local left=("tcp $vip:80 check tcp" "backend ${backend[1]}:8080" "backend ${backend[2]}:8080")
	local right=("tcp $second check tcp" "backend ${backend[1]}:8080" "backend ${backend[3]}:8080")

	apply_by new "service a ${left[0]} max-flows 50" "${left[@]:1}" "service b ${right[0]}" "${right[@]:1}"
	act open left client tcp "$vip:80" count 12
	act open right client tcp "$second" count 7
	act mark_down lb b "${backend[3]}:8080"
	ctl backend drain a "${backend[1]}:8080"
	figures a
	before=$REPLY
	figures b
	before+=$REPLY

	[[ $1 == old ]] || left[0]+=' max-flows 50'
	apply_by "$1" "service b ${left[0]}" "${left[@]:1}" "service a ${right[0]}" "${right[@]:1}"
	act echo left
	act echo right
	figures b
	after=$REPLY
	figures a
	expect "the figures" "$after$REPLY" "$before"
	answers "a ${backend[1]}:8080\*1 ${backend[3]}:8080\*1 b ${backend[1]}:8080\*1,draining ${backend[2]}:8080\*1" config lb
	json '[.services[].max_flows]' show
	expect "max-flows" "$REPLY" '[null,50]'
	counted placed=19 adopted=0
}

# drained_service PORTS: 'a', with the set 'held' on port 85 of a draining backend.
drained_service() {
	name=a address=$vip:$1 pool=1 service tcp
	act open held client tcp "$vip:85" count 3
	ctl backend drain a "${backend[1]}:8080" deadline 1h
}

a_drain_moves_with_its_service_and_the_flows_stay() {
	local line="backend ${backend[1]}:8080"

	drained_service 85
	apply_by "$1" "service a tcp $vip2:85" "$line" "service b tcp $vip:85" "$line"
	answers "a ${backend[1]}:8080\*1,draining b ${backend[1]}:8080\*1" config lb
	json '[.services[].backends[] | .deadline_ms > 0]' show
	expect "the deadlines" "$REPLY" '[true,false]'
	act echo held
	answers 3 stats lb b flows
}

a_new_service_inside_a_range_gets_the_flows_and_no_drain() {
	drained_service 80-90
	apply_by "$1" "service b tcp $vip:85" "backend ${backend[1]}:8080"
	answers "b ${backend[1]}:8080\*1" config lb
	act echo held
	answers 3 stats lb b flows
}

max_flows_is() {
	json '.. | objects | select(.vnodes) | .max_flows' show web
	expect "max-flows" "$REPLY" "$1"
}

an_old_ringctl_moves_a_drain_onto_a_deleted_services_address() {
	drained_service 85
	name=c address=$vip2:85 pool=1 service tcp
	apply_by old "service a tcp $vip2:85" "backend ${backend[1]}:8080"
	answers "a ${backend[1]}:8080\*1,draining" config lb
}

an_old_ringctl_keeps_the_options_that_it_does_not_know() {
	service tcp max-flows 70 mark 5
	by old backend drain web "${backend[1]}:8080"
	max_flows_is 70
	# What it does know goes back to the default.
	apply_by old "service web tcp $vip2:80"
	ctl save
	expect "the file" "$REPLY" "service web tcp $vip2:80 fastpath off max-flows 70"
	ctl service set web max-flows none
	max_flows_is null
}

use_release
socket_rig
once the_plan_predicts_the_module
add_case 4 0 IPv4 a_backend_can_be_respelled_by new
add_case 6 0 IPv6 a_backend_can_be_respelled_by old
once both_spellings_can_stand_together
add_case 6 0 IPv6 names_can_be_swapped_by new one-address
add_case 4 0 IPv4 names_can_be_swapped_by new two-addresses
add_case 4 0 IPv4 names_can_be_swapped_by old one-address
add_case 6 0 IPv6 names_can_be_swapped_by old two-addresses
add_case 4 0 IPv4 a_drain_moves_with_its_service_and_the_flows_stay new
add_case 6 0 IPv6 a_drain_moves_with_its_service_and_the_flows_stay old
add_case 4 0 IPv4 a_new_service_inside_a_range_gets_the_flows_and_no_drain old
once an_old_ringctl_moves_a_drain_onto_a_deleted_services_address
once an_old_ringctl_keeps_the_options_that_it_does_not_know
run_cases
